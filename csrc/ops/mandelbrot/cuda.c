// Launches kernels/mandelbrot.cuh.
#include "cuda/catalogue.h"
#include "ops/mandelbrot/mandelbrot.h"

static void name_mandelbrot(int variant, lc_text *name) {
    lc_text_format(name, "mandelbrot<%s, %s>", variant / 2 ? "float" : "double",
                   variant % 2 ? "true" : "false");
}

LC_KERNEL_SET(kernels, "mandelbrot.cuh", 4, .name = name_mandelbrot)

lc_status lc_cuda_mandelbrot(const lc_queue *queue, const void *work) {
    lc_mandelbrot_job job = *(const lc_mandelbrot_job *)work;
    const int64_t down = lc_ceil_div(job.rows, LC_PICTURE_TILE);
    const int64_t across = lc_ceil_div(job.columns, LC_PICTURE_TILE);
    const int variant = 2 * job.single_precision + job.fast;
    return lc_launch_builtin(queue, &kernels, variant, (lc_grid){.x = down * across},
                             (void *[]){&job});
}
