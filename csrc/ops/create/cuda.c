// Launches kernels/create.cuh.
#include "cuda/catalogue.h"
#include "ops/create/create.h"

static void name_sequence(int is_float, lc_text *name) {
    lc_text_format(name, is_float ? "real_sequence" : "integer_sequence");
}

LC_KERNEL_SET(kernels, "create.cuh", 2, .name = name_sequence)

lc_status lc_cuda_sequence(const lc_queue *queue, const void *work) {
    lc_sequence_job job = *(const lc_sequence_job *)work;
    const lc_grid grid = {.x = lc_ceil_div(job.size, LC_BLOCK)};
    return lc_launch_builtin(queue, &kernels, job.dtype == LC_FLOAT64, grid, (void *[]){&job});
}
