// Launches kernels/take.cuh.
#include "cuda/catalogue.h"
#include "ops/take/take.h"

static void name_take(int dtype, lc_text *name) {
    if (lc_bits_dtype(dtype) == (lc_dtype)dtype) {
        lc_text_format(name, "take<%s>", lc_dtype_symbol(dtype));
    }
}

static void name_alarm(int variant, lc_text *name) {
    (void)variant;
    lc_text_format(name, "sound_alarm");
}

LC_KERNEL_SET(take_kernels, "take.cuh", LC_DTYPE_COUNT, .name = name_take)
LC_KERNEL_SET(alarm_kernels, "take.cuh", 1, .name = name_alarm)

lc_status lc_cuda_gather(const lc_queue *queue, const void *work) {
    const lc_gather_job *job = work;
    lc_take_arguments arguments = {job->out, job->from, job->indexes, job->extent,
                                   .stride = job->stride};
    lc_gpu_layout_of(&arguments.layout, &job->layout);
    return lc_launch_builtin(
        queue, &take_kernels, (int)lc_bits_dtype(job->dtype),
        (lc_grid){.x = lc_ceil_div(job->layout.size, (int64_t)LC_BLOCK * LC_TAKEN_BY_THREAD)},
        (void *[]){&arguments});
}

lc_status lc_cuda_take(const lc_queue *queue, const void *work) {
    const lc_take_job *job = work;
    const int64_t outer = job->size / job->inner / job->count;
    lc_layout layout;
    lc_layout_start(&layout);
    lc_layout_add(&layout, &(lc_axis){job->inner, {1, 0}});
    lc_layout_add(&layout, &(lc_axis){job->count, {0, 1}});
    lc_layout_add(&layout, &(lc_axis){outer, {job->extent * job->inner, 0}});
    lc_layout_collapse(&layout);
    const lc_gather_job gather = {job->out,    job->from,  job->indexes, job->dtype,
                                  job->extent, job->inner, layout};
    return lc_cuda_gather(queue, &gather);
}

lc_status lc_cuda_alarm(const lc_queue *queue, const void *work) {
    lc_alarm_job job = *(const lc_alarm_job *)work;
    lc_stream *watched = NULL; // the one that will be waited for, which a graph's own is not
    LC_TRY(lc_context_stream(queue->context, queue->device, &watched));
    lc_fault *fault = lc_stream_fault(watched);
    return lc_launch_builtin(queue, &alarm_kernels, 0, (lc_grid){.x = 1, .threads = 1},
                             (void *[]){&job.count, &job.message, &fault});
}
