// Launches kernels/mask.cuh and kernels/put.cuh.
#include "cuda/catalogue.h"
#include "ops/index/mask.h"
#include "ops/index/put.h"

enum { COUNT_MASK, FIND_POSITIONS, MASK_KERNEL_COUNT };

static void name_mask(int variant, lc_text *name) {
    lc_text_format(name, "%s", variant == COUNT_MASK ? "count_mask" : "find_positions");
}

static void name_compact(int dtype, lc_text *name) {
    if (lc_bits_dtype(dtype) != (lc_dtype)dtype) return;
    lc_text_format(name, "compact<%s>", lc_dtype_symbol(dtype));
}

static void name_put(int variant, lc_text *name) {
    const bool adds = variant / LC_DTYPE_COUNT;
    const lc_dtype dtype = variant % LC_DTYPE_COUNT;
    if (lc_put_dtype(dtype, adds) != dtype) return;
    lc_text_format(name, "%s<%s>", adds ? "put_sums" : "put_last", lc_dtype_symbol(dtype));
}

enum { MARK_POSITIONS, FIND_WINNERS, CONTEST_KERNEL_COUNT };

static void name_contest(int variant, lc_text *name) {
    lc_text_format(name, "%s", variant == MARK_POSITIONS ? "mark_positions" : "find_winners");
}

LC_KERNEL_SET(contest_kernels, "put.cuh", CONTEST_KERNEL_COUNT, .name = name_contest)
LC_KERNEL_SET(mask_kernels, "mask.cuh", MASK_KERNEL_COUNT, .name = name_mask)
LC_KERNEL_SET(compact_kernels, "mask.cuh", LC_DTYPE_COUNT, .name = name_compact)
LC_KERNEL_SET(put_kernels, "put.cuh", 2 * LC_DTYPE_COUNT, .name = name_put)

static lc_grid block_a_segment(const lc_counted_mask *mask) {
    return (lc_grid){.x = lc_ceil_div(mask->size, mask->segment_length)};
}

lc_status lc_cuda_count_mask(const lc_queue *queue, const void *work) {
    lc_counted_mask mask = *(const lc_counted_mask *)work;
    return lc_launch_builtin(queue, &mask_kernels, COUNT_MASK, block_a_segment(&mask),
                             (void *[]){&mask});
}

lc_status lc_cuda_compact(const lc_queue *queue, const void *work) {
    lc_compact_job job = *(const lc_compact_job *)work;
    const lc_grid grid = block_a_segment(&job.mask);
    if (job.from) {
        return lc_launch_builtin(queue, &compact_kernels, (int)lc_bits_dtype(job.dtype), grid,
                                 (void *[]){&job});
    }
    lc_divisor by_inner = lc_divisor_of(job.inner, 64);
    lc_divisor by_extent = lc_divisor_of(job.extent, 64);
    return lc_launch_builtin(queue, &mask_kernels, FIND_POSITIONS, grid,
                             (void *[]){&job, &by_inner, &by_extent});
}

// How many totals a level has, or at level 0 how many values there are.
static int64_t level_size(const lc_put_job *job, int level) {
    return lc_ceil_div(job->count, (int64_t)1 << (LC_PUT_FAN_BITS * level)) * job->rest.size;
}

static lc_status launch_put(const lc_queue *queue, const lc_put_job *job,
                            lc_put_arguments *arguments, int level) {
    arguments->level = level;
    return lc_launch_builtin(queue, &put_kernels, job->adds * LC_DTYPE_COUNT + (int)job->dtype,
                             (lc_grid){.x = lc_ceil_div(level_size(job, level), LC_BLOCK)},
                             (void *[]){arguments});
}

static lc_status put_by_contest(const lc_queue *queue, const lc_put_job *job,
                                lc_put_arguments *arguments) {
    const int64_t zeroed = 1 + lc_ceil_div(job->extent, 16);
    LC_SCOPED_BUFFER *table = NULL;
    LC_TRY(lc_context_workspace(queue->context, queue->device, 4 * (zeroed + job->extent), &table));
    uint32_t *words = (uint32_t *)table->data;
    arguments->contest = (lc_put_contest){words, words + 1, words + zeroed};
    LC_TRY(LC_DRIVER(queue->gpu, cuMemsetD8Async, (CUdeviceptr)words, 0, 4 * (size_t)zeroed,
                     queue->stream->handle));
    const lc_grid all = {.x = lc_ceil_div(job->count, LC_BLOCK)};
    const lc_grid few = {.x = lc_min(all.x, 8 * (int64_t)queue->gpu->hardware.cores)};
    LC_TRY(lc_launch_builtin(queue, &contest_kernels, MARK_POSITIONS, all, (void *[]){arguments}));
    LC_TRY(lc_launch_builtin(queue, &contest_kernels, FIND_WINNERS, few, (void *[]){arguments}));
    return launch_put(queue, job, arguments, 0);
}

lc_status lc_cuda_put(const lc_queue *queue, const void *work) {
    const lc_put_job *job = work;
    lc_put_arguments arguments = {
        .to = job->to,
        .values = job->values,
        .indexes = job->indexes,
        .order = job->order,
        .outside = job->outside,
        .count = job->count,
        .extent = job->extent,
        .stride = job->stride,
        .value_stride = job->value_stride,
        .by_rest = lc_divisor_of(job->rest.size, 64),
        .levels = job->adds ? (lc_bits_to_cover(job->count) - 1) / LC_PUT_FAN_BITS : 0,
    };
    lc_gpu_layout_of(&arguments.rest, &job->rest);
    if (job->competes) return put_by_contest(queue, job, &arguments);
    const int64_t total_size = lc_dtype_size(lc_dtypes[job->dtype].accumulator);
    int64_t bytes = 0;
    for (int level = 1; level <= arguments.levels; level++) {
        bytes += level_size(job, level) * total_size;
    }
    LC_SCOPED_BUFFER *totals = NULL;
    if (bytes > 0) LC_TRY(lc_context_workspace(queue->context, queue->device, bytes, &totals));
    for (int64_t level = 1, used = 0; totals && level <= arguments.levels; level++) {
        arguments.totals[level] = totals->data + used;
        used += level_size(job, (int)level) * total_size;
        LC_TRY(launch_put(queue, job, &arguments, (int)level));
    }
    return launch_put(queue, job, &arguments, 0);
}
