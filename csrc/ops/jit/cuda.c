// Launches a generated kernel, whose one parameter is the start of an lc_jit_arguments.
#include "cuda/queue.h"
#include "ops/jit/jit.h"

// For places and extents that are not huge.
static void set_divisor(lc_launch_head *head, int axis) {
    const lc_divisor divisor = lc_divisor_of(lc_min(head->extents[axis], LC_LARGEST_SMALL), 32);
    head->shift[axis] = (uint8_t)divisor.shift;
    head->magic[axis] = (uint32_t)divisor.magic;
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
