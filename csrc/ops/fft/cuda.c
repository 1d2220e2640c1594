// Does around cuFFT what it does not: batches on both sides of the axes, scaling, and keeping the
// input of a real inverse.
#include "cuda/catalogue.h"
#include "ops/elementwise/map.h"
#include "ops/fft/cuda_plans.h"
#include "ops/fft/portable.h"

static void name_hermitian(int dtype, lc_text *name) {
    if (lc_is_complex(dtype)) lc_text_format(name, "make_hermitian<%s>", lc_dtype_symbol(dtype));
}

LC_KERNEL_SET(hermitian_kernels, "fft.cuh", LC_DTYPE_COUNT, .name = name_hermitian)

static lc_status take_room(const lc_queue *queue, const lc_fft_job *job, lc_fft_side side,
                           lc_buffer **room) {
    return lc_context_workspace(queue->context, queue->device, lc_fft_bytes(job, side), room);
}

static lc_status scale_result(const lc_queue *queue, const lc_fft_job *job) {
    const lc_dtype part = lc_part_dtype(job->dtype);
    const int64_t count = lc_fft_bytes(job, lc_fft_output(job)) / lc_dtype_size(part);
    const lc_operand result = {.data = job->to, .dtype = part};
    lc_map_job map = {.op = LC_MAP_MUL,
                      .dtype = part,
                      .operands = {result, result, {.dtype = part}},
                      .layout = {1, count, {{count, {1, 1}}}}};
    LC_TRY(lc_scalar_store(part, &map.operands[2].constant, lc_real(job->scale)));
    return lc_cuda_map(queue, &map);
}

// cuFFT is given a copy to overwrite, and making it does the scaling too.
static lc_status run_to_real(const lc_queue *queue, const lc_fft_job *job) {
    const lc_fft_side input = lc_fft_input(job);
    LC_SCOPED_BUFFER *copy = NULL;
    LC_TRY(take_room(queue, job, input, &copy));
    const int64_t length = job->lengths[job->rank - 1];
    lc_hermitian_arguments arguments = {.to = copy->data,
                                        .from = job->from,
                                        .size = job->outer * input.count,
                                        .planes = job->rank > 2 ? job->lengths[job->rank - 3] : 1,
                                        .rows = job->rank > 1 ? job->lengths[job->rank - 2] : 1,
                                        .columns = lc_divisor_of(length / 2 + 1, 64),
                                        .length = length,
                                        .scale = job->scale};
    const lc_grid grid = {.x = lc_ceil_div(arguments.size, LC_BLOCK)};
    LC_TRY(lc_launch_builtin(queue, &hermitian_kernels, job->dtype, grid, (void *[]){&arguments}));
    lc_fft_job of_copy = *job;
    of_copy.from = copy->data;
    return lc_cufft_run(queue, &of_copy);
}

static lc_status run(const lc_queue *queue, const lc_fft_job *job) {
    if (job->kind == LC_FFT_TO_REAL) return run_to_real(queue, job);
    LC_TRY(lc_cufft_run(queue, job));
    return job->scale == 1 ? LC_OK : scale_result(queue, job);
}

// A plan has one stride between transforms. Real ones are not given strides at all, with which
// cuFFT may overwrite their input, and long ones are quicker without.
static bool needs_transposing(const lc_fft_job *job) {
    enum { LONGEST_STRIDED = 4096 };
    if (job->inner == 1) return false;
    return job->outer > 1 || lc_fft_is_real(job->kind) || job->lengths[0] > LONGEST_STRIDED;
}

// The same transforms, with their axes last.
static lc_fft_job transposed(const lc_fft_job *job) {
    lc_fft_job packed = *job;
    packed.outer *= job->inner;
    packed.inner = 1;
    return packed;
}

// Copies `count` matrices of `rows` by `columns`, each to its transpose.
static lc_status transpose(const lc_queue *queue, lc_operand to, const char *from, int64_t count,
                           int64_t rows, int64_t columns) {
    lc_map_job map = {LC_MAP_COPY, to.dtype, .operands = {to, {(char *)from, .dtype = to.dtype}}};
    lc_layout_start(&map.layout);
    lc_layout_add(&map.layout, &(lc_axis){rows, {1, columns}});
    lc_layout_add(&map.layout, &(lc_axis){columns, {rows, 1}});
    lc_layout_add(&map.layout, &(lc_axis){count, {rows * columns, rows * columns}});
    lc_finish_map_job(&map);
    return lc_cuda_map(queue, &map);
}

static lc_status run_transposed(const lc_queue *queue, const lc_fft_job *job) {
    const lc_fft_side input = lc_fft_input(job);
    const lc_fft_side output = lc_fft_output(job);
    LC_SCOPED_BUFFER *before = NULL;
    LC_SCOPED_BUFFER *after = NULL;
    LC_TRY(take_room(queue, job, input, &before));
    if (lc_fft_is_real(job->kind)) LC_TRY(take_room(queue, job, output, &after));
    lc_fft_job packed = transposed(job);
    packed.from = before->data;
    packed.to = after ? after->data : before->data;
    LC_TRY(transpose(queue, (lc_operand){before->data, .dtype = input.dtype}, job->from, job->outer,
                     input.count, job->inner));
    LC_TRY(run(queue, &packed));
    return transpose(queue, (lc_operand){job->to, .dtype = output.dtype}, packed.to, job->outer,
                     job->inner, output.count);
}

lc_status lc_cuda_fft(const lc_queue *queue, const void *work) {
    return needs_transposing(work) ? run_transposed(queue, work) : run(queue, work);
}

lc_status lc_cuda_prepare_fft(const lc_queue *queue, const void *work) {
    const lc_fft_job *job = work;
    const lc_fft_job planned = needs_transposing(job) ? transposed(job) : *job;
    return lc_cufft_plan(queue, &planned);
}
