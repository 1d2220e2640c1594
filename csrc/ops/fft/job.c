#include "ops/fft/job.h"

static lc_fft_side side_of(const lc_fft_job *job, bool is_real) {
    const bool is_half = lc_fft_is_real(job->kind) && !is_real;
    const int64_t last = job->lengths[job->rank - 1];
    int64_t count = is_half ? last / 2 + 1 : last;
    for (int i = 0; i < job->rank - 1; i++) count *= job->lengths[i];
    return (lc_fft_side){is_real ? lc_part_dtype(job->dtype) : job->dtype, count};
}

lc_fft_side lc_fft_input(const lc_fft_job *job) {
    return side_of(job, job->kind == LC_FFT_FROM_REAL);
}

lc_fft_side lc_fft_output(const lc_fft_job *job) {
    return side_of(job, job->kind == LC_FFT_TO_REAL);
}

static void describe(const void *work, lc_cost *cost) {
    static const char *const names[] = {"fft", "ifft", "rfft", "irfft"};
    const lc_fft_job *job = work;
    lc_name_cost(cost, names[job->kind]);
    cost->bytes = (double)lc_fft_bytes(job, lc_fft_input(job));
    cost->bytes += (double)lc_fft_bytes(job, lc_fft_output(job));
}

const lc_job_type lc_fft_type = {
    .name = "fft",
    .size = sizeof(lc_fft_job),
    .outputs = 1,
    .cost = describe,
    .on_cpu = lc_cpu_fft,
    .on_gpu = LC_IF_CUDA(lc_cuda_fft),
    .before_capture = LC_IF_CUDA(lc_cuda_prepare_fft),
};
