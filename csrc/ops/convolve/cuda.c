// Launches kernels/convolve.cuh.
#include "cuda/catalogue.h"
#include "ops/convolve/convolve.h"

// Integers wrap to the same bits whether or not they have a sign.
static lc_dtype kernel_dtype(lc_dtype dtype) {
    return lc_is_integer(dtype) ? lc_bits_dtype(dtype) : dtype;
}

static void name_convolve(int dtype, lc_text *name) {
    if (lc_is_complex(dtype) || lc_dtype_size(dtype) < 4) return;
    if (kernel_dtype(dtype) != (lc_dtype)dtype) return;
    lc_text_format(name, "convolve<%s>", lc_dtype_symbol(dtype));
}

LC_KERNEL_SET(convolve_kernels, "convolve.cuh", LC_DTYPE_COUNT, .name = name_convolve)

lc_status lc_cuda_convolve(const lc_queue *queue, const void *work) {
    enum { WARP = 32 };
    lc_convolution_job job = *(const lc_convolution_job *)work;
    // A block covers several rows where there are several, since they share what they read.
    const int64_t widest = lc_max(LC_BLOCK / job.out.rows, WARP);
    const int64_t needed = lc_ceil_div(job.out.columns, LC_SUMS_A_THREAD);
    int width_bits = lc_bits_to_cover(lc_min(needed, widest));
    const int64_t across = lc_ceil_div(needed, (int64_t)1 << width_bits);
    const lc_grid grid = {.x = across * lc_ceil_div(job.out.rows, LC_BLOCK >> width_bits)};
    unsigned tiles = (unsigned)across;
    return lc_launch_builtin(queue, &convolve_kernels, (int)kernel_dtype(job.dtype), grid,
                             (void *[]){&job, &width_bits, &tiles});
}
