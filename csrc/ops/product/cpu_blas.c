// Products by OpenBLAS, which is called on one thread for each block.
#include "cpu/blas.h"
#include "ops/elementwise/map.h"
#include "ops/product/cpu_blocks.h"

#include <math.h>

enum { NARROWEST_BLAS_CALL = 256 }; // rows and columns, below which packing would outweigh the work
#define LARGEST_BLAS_CALL (16 * LC_GIB) // multiplications

static void multiply_in_place(const lc_blocking *self, const lc_product *block, int64_t m,
                              int64_t n,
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

static void multiply_copies(const lc_blocking *self, const lc_product *block, int64_t m, int64_t n,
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

// Opens OpenBLAS, and cuts tiles for as many callers as it takes.
static lc_status plan_for_blas(lc_context *context, lc_blocking *self) {
    int most_callers = 0;
    LC_TRY(lc_blas_open(&most_callers));
    context->counters.blas_products++;
    self->workers = (int)lc_min(self->workers, most_callers);
    // In the sizes of OpenBLAS's own micro-kernels, which for complex numbers are smaller.
    const lc_dtype dtype = self->job->dtype;
    const bool is_complex = lc_is_complex(dtype);
    lc_choose_tiles(self, is_complex ? 2 : 8, is_complex ? 64 / lc_dtype_size(dtype) : 16);
    return LC_OK;
}

// As much of a tile as BLAS multiplies in a fraction of a second, since Ctrl-C waits for that call.
static lc_extents block_for_one_call(const lc_blocking *self) {
    const int64_t k = self->job->k;
    const int64_t most = LARGEST_BLAS_CALL / lc_multiplication_cost(self->job->dtype);
    const int64_t area = lc_min(most / k, LC_GIB); // BLAS's sizes are 32 bits wide
    const int64_t side = lc_max((int64_t)sqrt((double)area), NARROWEST_BLAS_CALL);
    const int64_t m = lc_even_piece(self->tile_m, lc_max(side, area / self->tile_n), 8);
    const int64_t n = lc_even_piece(self->tile_n, lc_max(side, area / m), 16);
    return (lc_extents){m, n, k};
}

lc_status lc_multiply_in_place(lc_context *context, const lc_product_job *job) {
    lc_blocking self = lc_start_blocking(job, multiply_in_place);
    LC_TRY(plan_for_blas(context, &self));
    self.block = block_for_one_call(&self);
    return lc_multiply_blocks(context, &self);
}

lc_status lc_multiply_copies(lc_context *context, const lc_product_job *job) {
    lc_blocking self = lc_start_blocking(job, multiply_copies);
    LC_TRY(plan_for_blas(context, &self));
    const lc_extents block = {lc_even_piece(self.tile_m, 768, 1),
                              lc_even_piece(self.tile_n, 768, 1), lc_even_piece(job->k, 384, 1)};
    const int64_t elements = block.m * block.n + (block.m + block.n) * block.k;
    self.block = block;
    self.scratch_bytes = elements * lc_dtype_size(lc_working_dtype(job->dtype));
    return lc_multiply_blocks(context, &self);
}
