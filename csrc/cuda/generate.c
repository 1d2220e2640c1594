// Launches the kernels that make an array from a few numbers.
#include "cuda/jobs.h"

static void name_draw(int variant, lc_text *name) {
    static const char *const distributions[] = {"UNIFORM", "NORMAL", "INTEGERS"};
    const int distribution = variant / LC_DTYPE_COUNT, dtype = variant % LC_DTYPE_COUNT;
    if (lc_dtype_kind((lc_dtype)dtype) != (distribution == LC_INTEGERS ? LC_UNSIGNED : LC_FLOAT))
        return;
    lc_text_format(name, "draw<%s, %s>", distributions[distribution], lc_dtype_symbol(dtype));
}

static void name_sequence(int is_float, lc_text *name) {
    lc_text_format(name, is_float ? "real_sequence" : "integer_sequence");
}

static void name_mandelbrot(int variant, lc_text *name) {
    lc_text_format(name, "mandelbrot<%s, %s>", variant / 2 ? "float" : "double",
                   variant % 2 ? "true" : "false");
}

lc_family lc_draw_kernels = {"generate.cuh", 3 * LC_DTYPE_COUNT, .name = name_draw};
lc_family lc_sequence_kernels = {"generate.cuh", 2, .name = name_sequence};
lc_family lc_mandelbrot_kernels = {"mandelbrot.cuh", 4, .name = name_mandelbrot};

lc_status lc_cuda_random(const lc_queue *queue, const lc_random_job *job) {
    lc_random_arguments arguments = {job->out,  job->size,         job->seed,   job->draw, job->low,
                                     job->span, job->reject_below, job->digits, job->base};
    const bool integers = job->distribution == LC_INTEGERS;
    const int64_t in_block = integers || job->dtype == LC_FLOAT64 ? 2 : 4;
    const lc_grid grid = {
        .x = lc_ceil_div(job->size, in_block * LC_BLOCK * LC_RANDOM_BLOCKS_A_THREAD)};
    const lc_dtype dtype = integers ? lc_bits_dtype(job->dtype) : job->dtype;
    return lc_launch_builtin(queue, &lc_draw_kernels,
                             (int)(job->distribution * LC_DTYPE_COUNT + dtype), grid,
                             (void *[]){&arguments});
}

lc_status lc_cuda_sequence(const lc_queue *queue, const lc_sequence_job *job) {
    lc_sequence_job copy = *job;
    void *for_integers[] = {&copy.out, &copy.size, &copy.integers};
    void *for_reals[] = {&copy.out, &copy.size, &copy.first, &copy.step, &copy.last};
    const bool is_float = job->dtype == LC_FLOAT64;
    const lc_grid grid = {.x = lc_ceil_div(job->size, LC_BLOCK)};
    return lc_launch_builtin(queue, &lc_sequence_kernels, is_float, grid,
                             is_float ? for_reals : for_integers);
}

lc_status lc_cuda_mandelbrot(const lc_queue *queue, const lc_mandelbrot_job *job) {
    lc_mandelbrot_arguments arguments = {job->out,  job->rows, job->columns, job->xmin,
                                         job->xmax, job->ymin, job->ymax,    job->iterations};
    const lc_grid grid = {.x = lc_ceil_div(job->rows, LC_PICTURE_TILE) *
                               lc_ceil_div(job->columns, LC_PICTURE_TILE)};
    return lc_launch_builtin(queue, &lc_mandelbrot_kernels, 2 * job->single_precision + job->fast,
                             grid, (void *[]){&arguments});
}
