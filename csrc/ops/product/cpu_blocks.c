// The blocking driver: the result is cut into one tile a task, and each tile is worked through in
// blocks by one of three methods.
#include "cpu/blas.h"
#include "ops/elementwise/map.h"
#include "ops/product/cpu.h"
#include "runtime/parallel.h"

#include <math.h>

enum {
    LEAST_SHARE = 1 << 18,     // multiplications that repay waking a thread
    LARGEST_TILE = 1 << 21,    // results; more tiles even out threads of unequal speed
    NARROWEST_BLAS_CALL = 256, // rows and columns, below which packing would outweigh the work
};
#define LARGEST_BLAS_CALL (16 * LC_GIB) // multiplications

typedef struct {
    int64_t m, n, k;
} extents;

typedef struct plan plan;

// Multiplies one block's rows and columns over all of k.
typedef void (*method)(const plan *self, const lc_product *block, int64_t m, int64_t n,
                       char *scratch);

struct plan {
    const lc_product_job *job;
    const lc_micro_kernels *loops;
    method multiply;
    extents block;
    int64_t tile_m, tile_n, tiles_m, tiles_n;
    int workers;
    char *scratch;
    int64_t scratch_bytes; // for each worker
};

// Packs a rows by depth matrix as panels of `width` rows.
static void pack_panels(const plan *self, char *panels, int64_t width, lc_matrix from, int64_t rows,
                        int64_t depth) {
    for (int64_t row = 0; row < rows; row += width) {
        self->loops->pack(panels + row * depth * self->loops->lane_size, width,
                          lc_matrix_at(from, self->job->dtype, row, 0), lc_min(width, rows - row),
                          depth);
    }
}

static void multiply_panels(const plan *self, const lc_product *block, int64_t m, int64_t n,
                            char *scratch) {
    const lc_micro_kernels *loops = self->loops;
    const lc_dtype dtype = self->job->dtype;
    char *b_panels = scratch;
    char *a_panels = scratch + self->block.n * self->block.k * loops->lane_size;
    for (int64_t step = 0; step < self->job->k; step += self->block.k) {
        const int64_t depth = lc_min(self->block.k, self->job->k - step);
        const int64_t lane_bytes = depth * loops->lane_size;
        pack_panels(self, a_panels, loops->tile_rows, lc_matrix_at(block->a, dtype, 0, step), m,
                    depth);
        pack_panels(self, b_panels, loops->tile_columns,
                    lc_matrix_transposed(lc_matrix_at(block->b, dtype, step, 0)), n, depth);
        for (int64_t column = 0; column < n; column += loops->tile_columns) {
            for (int64_t row = 0; row < m; row += loops->tile_rows) {
                loops->tile(lc_matrix_at(block->c, dtype, row, column),
                            lc_min(loops->tile_rows, m - row),
                            lc_min(loops->tile_columns, n - column), a_panels + row * lane_bytes,
                            b_panels + column * lane_bytes, depth, step > 0);
            }
        }
    }
}

static void multiply_in_place(const plan *self, const lc_product *block, int64_t m, int64_t n,
                              char *scratch) { // NOLINT(readability-non-const-parameter)
    (void)scratch;
    lc_blas_multiply(self->job->dtype, block, (int)m, (int)n, (int)self->job->k, false);
}

static void copy_matrix(int64_t rows, int64_t columns, lc_matrix to, lc_dtype to_dtype,
                        lc_matrix from, lc_dtype from_dtype) {
    lc_map_job job;
    lc_plan_matrix_copy(&job, rows, columns, to, to_dtype, from, from_dtype);
    lc_map_on_cpu(&job);
}

// A packed copy keeps its source's order, so that packing reads and writes straight through.
static lc_matrix pack_like(lc_matrix from, lc_dtype dtype, int64_t rows, int64_t columns,
                           void *space) {
    const bool by_rows = llabs(from.column_stride) <= llabs(from.row_stride);
    const lc_matrix packed = {space, by_rows ? columns : 1, by_rows ? 1 : rows};
    copy_matrix(rows, columns, packed, lc_working_dtype(dtype), from, dtype);
    return packed;
}

static void multiply_copies(const plan *self, const lc_product *block, int64_t m, int64_t n,
                            char *scratch) {
    const lc_dtype dtype = self->job->dtype;
    const lc_dtype wide = lc_working_dtype(dtype);
    char *a_space = scratch + m * n * lc_dtype_size(wide);
    char *b_space = a_space + m * self->block.k * lc_dtype_size(wide);
    lc_product packed = {.c = {scratch, n, 1}};
    for (int64_t step = 0; step < self->job->k; step += self->block.k) {
        const int64_t depth = lc_min(self->block.k, self->job->k - step);
        packed.a = pack_like(lc_matrix_at(block->a, dtype, 0, step), dtype, m, depth, a_space);
        packed.b = pack_like(lc_matrix_at(block->b, dtype, step, 0), dtype, depth, n, b_space);
        lc_blas_multiply(wide, &packed, (int)m, (int)n, (int)depth, step > 0);
    }
    copy_matrix(m, n, block->c, dtype, packed.c, wide);
}

// Does tiles [begin, end) of the whole batch.
static void multiply_tiles(const void *work, int64_t begin, int64_t end, int worker) {
    const plan *self = work;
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
static void choose_tiles(plan *self, int64_t m_multiple, int64_t n_multiple) {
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

// A plan with as many workers as the job repays, and no tiles yet.
static plan start_plan(const lc_product_job *job, method multiply) {
    // Reading an operand costs about as much as eight multiplications an element.
    const double reading = 8.0 * (double)(job->m + job->n) * (double)job->k;
    const double repeats = (double)(job->batch.size * lc_multiplication_cost(job->dtype));
    const double effort = (lc_product_size(job) + reading) * repeats;
    const int workers = (int)fmax(1, fmin(lc_threads(), effort / LEAST_SHARE));
    return (plan){.job = job, .multiply = multiply, .workers = workers};
}

// Opens OpenBLAS, and cuts tiles for as many callers as it takes.
static lc_status plan_for_blas(lc_context *context, plan *self) {
    int most_callers = 0;
    LC_TRY(lc_blas_open(&most_callers));
    context->counters.blas_products++;
    self->workers = (int)lc_min(self->workers, most_callers);
    // In the sizes of OpenBLAS's own micro-kernels, which for complex numbers are smaller.
    const lc_dtype dtype = self->job->dtype;
    const bool is_complex = lc_is_complex(dtype);
    choose_tiles(self, is_complex ? 2 : 8, is_complex ? 64 / lc_dtype_size(dtype) : 16);
    return LC_OK;
}

static lc_status carry_out(lc_context *context, plan *self) {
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

lc_status lc_multiply_panels(lc_context *context, const lc_product_job *job) {
    const lc_micro_kernels *loops = lc_product_loops()->kernels[job->dtype];
    plan self = start_plan(job, multiply_panels);
    self.loops = loops;
    choose_tiles(&self, loops->tile_rows, loops->tile_columns);
    // One panel of b stays in the first-level cache, and the block of a in the second.
    self.block = (extents){lc_even_piece(self.tile_m, 288, loops->tile_rows),
                           lc_even_piece(self.tile_n, 512, loops->tile_columns),
                           lc_even_piece(job->k, 160, 1)};
    self.scratch_bytes = (self.block.m + self.block.n) * self.block.k * loops->lane_size;
    return carry_out(context, &self);
}

// As much of a tile as BLAS multiplies in a fraction of a second, since Ctrl-C waits for that call.
static extents block_for_one_call(const plan *self) {
    const int64_t k = self->job->k;
    const int64_t most = LARGEST_BLAS_CALL / lc_multiplication_cost(self->job->dtype);
    const int64_t area = lc_min(most / k, LC_GIB); // BLAS's sizes are 32 bits wide
    const int64_t side = lc_max((int64_t)sqrt((double)area), NARROWEST_BLAS_CALL);
    const int64_t m = lc_even_piece(self->tile_m, lc_max(side, area / self->tile_n), 8);
    const int64_t n = lc_even_piece(self->tile_n, lc_max(side, area / m), 16);
    return (extents){m, n, k};
}

lc_status lc_multiply_in_place(lc_context *context, const lc_product_job *job) {
    plan self = start_plan(job, multiply_in_place);
    LC_TRY(plan_for_blas(context, &self));
    self.block = block_for_one_call(&self);
    return carry_out(context, &self);
}

lc_status lc_multiply_copies(lc_context *context, const lc_product_job *job) {
    plan self = start_plan(job, multiply_copies);
    LC_TRY(plan_for_blas(context, &self));
    const extents block = {lc_even_piece(self.tile_m, 768, 1), lc_even_piece(self.tile_n, 768, 1),
                           lc_even_piece(job->k, 384, 1)};
    const int64_t elements = block.m * block.n + (block.m + block.n) * block.k;
    self.block = block;
    self.scratch_bytes = elements * lc_dtype_size(lc_working_dtype(job->dtype));
    return carry_out(context, &self);
}
