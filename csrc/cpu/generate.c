// Jobs that make an array from a few numbers: they share its elements between threads.
#include "cpu/cpu.h"

enum { RANDOM_BLOCKS = LC_CHUNK / 4, MANDELBROT_PIECE = 1536 };

// What the random loop makes, before it is narrowed to the array's dtype.
static lc_dtype drawn_dtype(const lc_random_job *job) {
    if (job->distribution == LC_INTEGERS) return LC_UINT64;
    return job->dtype == LC_FLOAT64 ? LC_FLOAT64 : LC_FLOAT32;
}

static int64_t values_in_block(const lc_random_job *job) {
    return 16 / lc_dtype_size(drawn_dtype(job));
}

static void draw_blocks(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_random_job *job = work;
    const int64_t per_block = values_in_block(job);
    const lc_operand out = {.data = job->out, .dtype = job->dtype};
    lc_chunk values;
    for (int64_t block = begin; block < end; block += RANDOM_BLOCKS) {
        const int64_t blocks = lc_min(RANDOM_BLOCKS, end - block), first = block * per_block;
        lc_cpu_loops()->random(job, &values, block, blocks);
        lc_cpu_scatter(lc_run_of(&out, first, 1), lc_min(blocks * per_block, job->size - first),
                       drawn_dtype(job), &values);
    }
}

// Large pieces for large arrays, so that two threads do not fault in the same huge page.
static int64_t grain_for(int64_t count, int64_t least) {
    return lc_round_up(lc_ceil_div(count, 4 * (int64_t)lc_threads()), least);
}

void lc_cpu_random(const lc_random_job *job) {
    const int64_t blocks = lc_ceil_div(job->size, values_in_block(job));
    lc_parallel_for(blocks, grain_for(blocks, 4096), lc_threads(), draw_blocks, job);
}

static void count_through(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_sequence_job job = *(const lc_sequence_job *)work;
    if (job.dtype == LC_INT64) {
        uint64_t *integers = job.out;
        for (int64_t i = begin; i < end; i++)
            integers[i] = lc_integer_at(&job.integers, (uint64_t)i);
        return;
    }
    double *reals = job.out;
    for (int64_t i = begin; i < end; i++) reals[i] = job.first + (double)i * job.step;
    if (end == job.size) reals[end - 1] = job.last;
}

void lc_cpu_sequence(const lc_sequence_job *job) {
    lc_parallel_for(job->size, grain_for(job->size, 65536), lc_threads(), count_through, job);
}

static void draw_pieces(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_mandelbrot_job *job = work;
    const lc_mandelbrot_loop draw = lc_cpu_loops()->mandelbrot[job->single_precision];
    const int64_t in_row = lc_ceil_div(job->columns, MANDELBROT_PIECE);
    for (int64_t piece = begin; piece < end; piece++) {
        const int64_t first = piece % in_row * MANDELBROT_PIECE;
        draw(job, piece / in_row, first, lc_min(first + MANDELBROT_PIECE, job->columns));
    }
}

void lc_cpu_mandelbrot(const lc_mandelbrot_job *job) {
    // Rows differ a hundredfold in cost, so threads take small pieces as they come free.
    const int64_t pieces = job->rows * lc_ceil_div(job->columns, MANDELBROT_PIECE);
    const int64_t grain = lc_ceil_div(MANDELBROT_PIECE, lc_min(job->columns, MANDELBROT_PIECE));
    lc_parallel_for(pieces, grain, lc_threads(), draw_pieces, job);
}
