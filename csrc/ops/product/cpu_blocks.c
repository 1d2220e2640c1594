#include "ops/product/cpu_blocks.h"

#include "runtime/parallel.h"

#include <math.h>

enum {
    LEAST_SHARE = 1 << 17,  // multiplications of float32 that repay waking a thread
    LARGEST_TILE = 1 << 21, // results; more tiles even out threads of unequal speed
};

// Does tiles [begin, end) of the whole batch.
static void multiply_tiles(const void *work, int64_t begin, int64_t end, int worker) {
    const lc_blocking *self = work;
    const lc_product_job *job = self->job;
    char *scratch = self->scratch ? self->scratch + worker * self->scratch_bytes : NULL;
    for (int64_t task = begin; task < end; task++) {
        const lc_product whole = lc_product_at(job, task / self->tiles_n / self->tiles_m);
        const int64_t top = task / self->tiles_n % self->tiles_m * self->tile_m;
        const int64_t left = task % self->tiles_n * self->tile_n;
        const int64_t bottom = lc_min(top + self->tile_m, job->m);
        const int64_t right = lc_min(left + self->tile_n, job->n);
        for (int64_t row = top; row < bottom; row += self->block.m) {
            for (int64_t column = left; column < right; column += self->block.n) {
                const lc_product block = {lc_matrix_at(whole.c, job->dtype, row, column),
                                          lc_matrix_at(whole.a, job->dtype, row, 0),
                                          lc_matrix_at(whole.b, job->dtype, 0, column)};
                self->multiply(self, &block, lc_min(self->block.m, bottom - row),
                               lc_min(self->block.n, right - column), scratch);
            }
        }
    }
}

// As many tiles as workers, or a multiple, as near to square as can be: that packs the least.
void lc_choose_tiles(lc_blocking *self, int64_t m_multiple, int64_t n_multiple) {
    const int workers = self->workers;
    const lc_product_job *job = self->job;
    int64_t wanted = lc_ceil_div(workers, job->batch.size);
    if (workers > 1) wanted *= lc_ceil_div(job->m * job->n, wanted * LARGEST_TILE);
    self->tile_m = job->m;
    self->tile_n = job->n;
    double least = INFINITY;
    for (int64_t down = 1; wanted > 1 && down <= wanted; down++) {
        if (wanted % down) continue;
        const int64_t m = lc_round_up(lc_ceil_div(job->m, down), m_multiple);
        const int64_t n = lc_round_up(lc_ceil_div(job->n, wanted / down), n_multiple);
        const double cost = (double)(m + 32) * (double)(n + 32); // its work, and packing its edges
        if (cost >= least) continue;
        least = cost;
        self->tile_m = m;
        self->tile_n = n;
    }
    self->tiles_m = lc_ceil_div(job->m, self->tile_m);
    self->tiles_n = lc_ceil_div(job->n, self->tile_n);
}

lc_blocking lc_start_blocking(const lc_product_job *job, lc_block_method *multiply) {
    // Reading an operand costs about as much as eight multiplications an element.
    const double reading = 8.0 * (double)(job->m + job->n) * (double)job->k;
    const double repeats = (double)(job->batch.size * lc_multiplication_cost(job->dtype));
    const double width = (double)lc_dtype_size(lc_part_dtype(lc_working_dtype(job->dtype))) / 4;
    const double effort = (lc_product_size(job) + reading) * repeats * width;
    const int workers = (int)fmax(1, fmin(lc_threads(), effort / LEAST_SHARE));
    return (lc_blocking){.job = job, .multiply = multiply, .workers = workers};
}

lc_status lc_multiply_blocks(lc_context *context, lc_blocking *self) {
    LC_SCOPED_BUFFER *scratch = NULL;
    if (self->scratch_bytes) {
        self->scratch_bytes = lc_round_up(self->scratch_bytes, 64);
        LC_TRY(
            lc_context_workspace(context, LC_CPU, self->workers * self->scratch_bytes, &scratch));
        self->scratch = scratch->data;
    }
    const int64_t tasks = self->job->batch.size * self->tiles_m * self->tiles_n;
    const int64_t grain = lc_ceil_div(tasks, 16 * (int64_t)self->workers);
    lc_parallel_for(tasks, grain, self->workers, multiply_tiles, self);
    return LC_OK;
}
