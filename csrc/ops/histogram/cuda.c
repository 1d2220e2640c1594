// Launches kernels/histogram.cuh.
#include "cuda/catalogue.h"
#include "ops/histogram/histogram.h"
#include "ops/histogram/portable_arguments.h"

static void name_extremes(int dtype, lc_text *name) {
    if (dtype != LC_FLOAT32 && dtype != LC_FLOAT64) return;
    lc_text_format(name, "extremes<%s>", lc_dtype_symbol(dtype));
}

static void name_edges(int variant, lc_text *name) {
    (void)variant;
    lc_text_format(name, "even_edges");
}

static void name_histogram(int dtype, lc_text *name) {
    if (dtype != LC_FLOAT32 && dtype != LC_FLOAT64 && dtype != LC_INT64 && dtype != LC_UINT64) {
        return;
    }
    lc_text_format(name, "histogram<%s>", lc_dtype_symbol(dtype));
}

LC_KERNEL_SET(extremes_kernels, "histogram.cuh", LC_DTYPE_COUNT, .name = name_extremes)
LC_KERNEL_SET(edges_kernels, "histogram.cuh", 1, .name = name_edges)
LC_KERNEL_SET(histogram_kernels, "histogram.cuh", LC_DTYPE_COUNT, .name = name_histogram)

static lc_gpu_sample gpu_sample_of(const lc_sample *sample) {
    const lc_operand *operand = &sample->operand;
    const bool is_contiguous = sample->layout.ndim == 1 && sample->layout.axes[0].strides[0] == 1;
    lc_gpu_sample made = {operand->data, operand->dtype,
                          .packed = is_contiguous && operand->dtype == sample->compared &&
                                    (intptr_t)operand->data % 16 == 0};
    lc_gpu_layout_of(&made.layout, &sample->layout);
    return made;
}

// As many as the card runs at once, if each gets `least` elements.
static int64_t blocks_for(const lc_queue *queue, const lc_sample *sample, int64_t least) {
    enum { ON_A_CORE = 8, LEAST_SHARE = 16 * LC_BLOCK };
    const int64_t wanted = lc_ceil_div(sample->layout.size, lc_max(least, LEAST_SHARE));
    return lc_min(wanted, (int64_t)ON_A_CORE * queue->gpu->hardware.cores);
}

lc_status lc_cuda_extremes(const lc_queue *queue, const void *work) {
    const lc_extremes_job *job = work;
    lc_gpu_sample sample = gpu_sample_of(&job->sample);
    double *out = job->out;
    const lc_grid grid = {.x = blocks_for(queue, &job->sample, 0)};
    return lc_launch_builtin(queue, &extremes_kernels, (int)job->sample.compared, grid,
                             (void *[]){&sample, &queue->stream->scratch, &out});
}

lc_status lc_cuda_edges(const lc_queue *queue, const void *work) {
    lc_edges_job job = *(const lc_edges_job *)work;
    const lc_grid grid = {.x = lc_ceil_div(job.bins + 1, LC_BLOCK)};
    return lc_launch_builtin(queue, &edges_kernels, 0, grid, (void *[]){&job});
}

lc_status lc_cuda_histogram(const lc_queue *queue, const void *work) {
    const lc_histogram_job *job = work;
    lc_gpu_sample sample = gpu_sample_of(&job->sample);
    lc_bins bins = job->bins;
    int64_t *counts = job->counts;
    const int64_t shared_bins = bins.bins <= LC_MOST_SHARED_BINS ? bins.bins : 0;
    const int64_t fewest = lc_ceil_div(job->sample.layout.size, INT32_MAX); // a block's fit 32 bits
    const lc_grid grid = {.x = lc_max(blocks_for(queue, &job->sample, 8 * shared_bins), fewest),
                          .shared_bytes = (int)((shared_bins + 1) * sizeof(uint32_t))};
    LC_TRY(LC_DRIVER(queue->gpu, cuMemsetD8Async, (CUdeviceptr)counts, 0,
                     (size_t)bins.bins * sizeof *counts, queue->stream->handle));
    return lc_launch_builtin(queue, &histogram_kernels, (int)job->sample.compared, grid,
                             (void *[]){&sample, &bins, &counts});
}
