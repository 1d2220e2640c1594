// Shares the result's rows, in pieces, between threads.
#include "ops/convolve/convolve.h"
#include "runtime/parallel.h"

enum { PIECE = 2048, LEAST_TERMS = 1 << 19 }; // columns; and what is worth a thread

// Makes pieces [begin, end), counted row by row.
static void make_pieces(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_convolution_job *job = work;
    const lc_convolve_loop make = lc_convolve_loops()->of[job->dtype];
    const int64_t in_row = lc_ceil_div(job->out.columns, PIECE);
    for (int64_t piece = begin; piece < end; piece++) {
        const int64_t first = piece % in_row * PIECE;
        make(job, piece / in_row, first, lc_min(first + PIECE, job->out.columns));
    }
}

lc_status lc_cpu_convolve(lc_context *context, const void *work) {
    (void)context;
    const lc_convolution_job *job = work;
    const int64_t pieces = job->out.rows * lc_ceil_div(job->out.columns, PIECE);
    const int64_t sums = lc_ceil_div(LEAST_TERMS, job->taps.rows * job->taps.columns);
    const int64_t least = lc_ceil_div(sums, lc_min(job->out.columns, PIECE));
    lc_parallel_for(pieces, lc_coarse_grain(pieces, least), lc_threads(), make_pieces, job);
    return LC_OK;
}
