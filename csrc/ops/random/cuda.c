// Launches kernels/random.cuh.
#include "cuda/catalogue.h"
#include "ops/random/random.h"

static void name_draw(int variant, lc_text *name) {
    static const char *const distributions[] = {"LC_UNIFORM", "LC_NORMAL", "LC_INTEGERS"};
    const int distribution = variant / LC_DTYPE_COUNT;
    const lc_dtype dtype = variant % LC_DTYPE_COUNT;
    if (lc_dtype_kind(dtype) != (distribution == LC_INTEGERS ? LC_UNSIGNED : LC_FLOAT)) return;
    lc_text_format(name, "draw<%s, %s>", distributions[distribution], lc_dtype_symbol(dtype));
}

LC_KERNEL_SET(kernels, "random.cuh", 3 * LC_DTYPE_COUNT, .name = name_draw)

lc_status lc_cuda_random(const lc_queue *queue, const void *work) {
    const lc_random_job *job = work;
    lc_random_arguments arguments = {.out = job->out,
                                     .size = job->size,
                                     .seed = job->draw.seed,
                                     .draw = job->draw.number,
                                     .low = job->low,
                                     .span = job->span,
                                     .reject_below = job->reject_below,
                                     .digits = job->digits,
                                     .base = job->draw.base};
    const bool integers = job->distribution == LC_INTEGERS;
    const int64_t values = integers || job->dtype == LC_FLOAT64 ? 2 : 4; // of a Philox block
    const int64_t in_block = values * LC_BLOCK * LC_RANDOM_BLOCKS_A_THREAD;
    const lc_dtype dtype = integers ? lc_bits_dtype(job->dtype) : job->dtype;
    const int variant = (int)(job->distribution * LC_DTYPE_COUNT + dtype);
    const lc_grid grid = {.x = lc_ceil_div(job->size, in_block)};
    return lc_launch_builtin(queue, &kernels, variant, grid, (void *[]){&arguments});
}
