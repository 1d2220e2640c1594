// Launches kernels/take.cuh.
#include "cuda/catalogue.h"
#include "ops/take/portable.h"
#include "ops/take/take.h"

static void name_take(int dtype, lc_text *name) {
    if (lc_bits_dtype(dtype) == (lc_dtype)dtype) {
        lc_text_format(name, "take<%s>", lc_dtype_symbol(dtype));
    }
}

LC_KERNEL_SET(take_kernels, "take.cuh", LC_DTYPE_COUNT, .name = name_take)

lc_status lc_cuda_take(const lc_queue *queue, const void *work) {
    const lc_take_job *job = work;
    // Two offsets an element: into the source, less its index's part, and into the indexes.
    const lc_layout layout = {
        3,
        job->size,
        {{job->inner, {1, 0}},
         {job->count, {0, 1}},
         {job->size / job->inner / job->count, {job->extent * job->inner, 0}}}};
    lc_take_arguments arguments = {job->out, job->from, job->indexes, job->extent,
                                   .inner = job->inner};
    lc_gpu_layout_of(&arguments.layout, &layout);
    return lc_launch_builtin(queue, &take_kernels, (int)lc_bits_dtype(job->dtype),
                             (lc_grid){.x = lc_ceil_div(job->size, LC_BLOCK)},
                             (void *[]){&arguments});
}
