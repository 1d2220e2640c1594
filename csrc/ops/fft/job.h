// One step of a transform, as each device is given it.
#pragma once

#include "ops/fft/fft.h"

enum { LC_FFT_MOST_RANK = 3 }; // cuFFT's limit

// Transforms the middle axes of [outer][lengths...][inner]. Both arrays are contiguous, and aligned
// as `dtype` is. A complex transform may be in place; otherwise `from` is left as it is.
typedef struct {
    char *to;
    const char *from;
    lc_fft_kind kind;
    lc_dtype dtype; // complex
    int rank;       // 1 on the CPU
    int64_t outer;
    int64_t lengths[LC_FFT_MOST_RANK];
    int64_t inner;
    double scale; // multiplies the result
} lc_fft_job;

static inline bool lc_fft_is_real(lc_fft_kind kind) {
    return kind == LC_FFT_FROM_REAL || kind == LC_FFT_TO_REAL;
}

// What one transform reads or writes.
typedef struct {
    lc_dtype dtype;
    int64_t count;
} lc_fft_side;

lc_fft_side lc_fft_input(const lc_fft_job *job);
lc_fft_side lc_fft_output(const lc_fft_job *job);

static inline int64_t lc_fft_bytes(const lc_fft_job *job, lc_fft_side side) {
    return job->outer * side.count * job->inner * lc_dtype_size(side.dtype);
}

extern const lc_job_type lc_fft_type;
lc_cpu_runner lc_cpu_fft;
lc_gpu_runner lc_cuda_fft, lc_cuda_prepare_fft;
