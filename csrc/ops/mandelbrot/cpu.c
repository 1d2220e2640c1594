// Shares the rows of a picture between threads.
#include "ops/mandelbrot/mandelbrot.h"
#include "runtime/parallel.h"

enum { PIECE = 1536 }; // columns

// Draws pieces [begin, end), counted row by row.
static void draw_pieces(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_mandelbrot_job *job = work;
    const lc_mandelbrot_loop draw = lc_mandelbrot_loops()->draw[job->single_precision];
    const int64_t in_row = lc_ceil_div(job->columns, PIECE);
    for (int64_t piece = begin; piece < end; piece++) {
        const int64_t first = piece % in_row * PIECE;
        draw(job, piece / in_row, first, lc_min(first + PIECE, job->columns));
    }
}

lc_status lc_cpu_mandelbrot(lc_context *context, const void *work) {
    (void)context;
    const lc_mandelbrot_job *job = work;
    // Rows differ a hundredfold in cost, so threads take small pieces as they come free.
    const int64_t pieces = job->rows * lc_ceil_div(job->columns, PIECE);
    const int64_t grain = lc_ceil_div(PIECE, lc_min(job->columns, PIECE));
    lc_parallel_for(pieces, grain, lc_threads(), draw_pieces, job);
    return LC_OK;
}
