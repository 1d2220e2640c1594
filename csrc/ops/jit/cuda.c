// Launches a generated kernel, whose one parameter is the start of an lc_jit_arguments.
#include "cuda/queue.h"
#include "ops/jit/jit.h"

// Granlund and Montgomery's (1994), for places and extents that are not huge.
static void set_divisor(lc_launch_head *head, int axis) {
    const uint64_t extent = (uint64_t)lc_min(head->extents[axis], LC_LARGEST_SMALL);
    const int shift = extent > 1 ? 64 - __builtin_clzll(extent - 1) : 0;
    head->shift[axis] = (uint8_t)shift;
    head->magic[axis] = (uint32_t)(((((uint64_t)1 << shift) - extent) << 32) / extent + 1);
}

lc_status lc_cuda_jit(const lc_queue *queue, const void *work) {
    const lc_jit_job *job = work;
    lc_jit_arguments arguments = job->arguments;
    lc_launch_head *head = &arguments.head;
    lc_stream *watched = NULL; // the one that will be waited for, which a graph's own is not
    LC_TRY(lc_context_stream(queue->context, queue->device, &watched));
    head->fault = lc_stream_fault(watched);
    head->seed = job->draw.seed;
    head->draw = job->draw.number;
    head->draw_base = job->draw.base;
    for (int axis = 1; axis < job->rank; axis++) set_divisor(head, axis);
    return lc_cuda_launch_plan(queue, job->variant.kernel, &job->plan, (void *[]){&arguments});
}
