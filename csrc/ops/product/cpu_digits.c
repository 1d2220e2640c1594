// Exact integer products as base-256 digits on AMX tiles: the blocks that vector_digits.c takes.
#include "ops/product/cpu_blocks.h"

// Both operands' digits then take 512 KiB, and a panel stays in the first-level cache. It also
// keeps the sums of a 64-bit integer's lower weights from wrapping.
enum { LONGEST_SIDE = 256, ROW_BYTES = 1024 };

static const lc_digit_table *digit_loops(void) {
    return lc_cpu_has_amx() ? lc_digit_loops() : &lc_digit_loops_portable;
}

// NOLINTBEGIN(readability-non-const-parameter): the loops write there
static void multiply_digits(const lc_blocking *self, const lc_product *block, int64_t m, int64_t n,
                            char *scratch) {
    // NOLINTEND(readability-non-const-parameter)
    const lc_dtype dtype = self->job->dtype;
    const int64_t a_bytes = self->block.m * self->block.k * lc_dtype_size(dtype);
    for (int64_t step = 0; step < self->job->k; step += self->block.k) {
        const lc_digit_block part = {.dtype = dtype,
                                     .matrices = {block->c, lc_matrix_at(block->a, dtype, 0, step),
                                                  lc_matrix_at(block->b, dtype, step, 0)},
                                     .m = m,
                                     .n = n,
                                     .k = lc_min(self->block.k, self->job->k - step),
                                     .add = step > 0,
                                     .a_tiles = scratch,
                                     .b_tiles = scratch + a_bytes};
        digit_loops()->multiply(&part);
    }
}

lc_status lc_multiply_digit_tiles(lc_context *context, const lc_product_job *job) {
    const int64_t digits = lc_dtype_size(job->dtype);
    lc_blocking self = lc_start_blocking(job, multiply_digits);
    const int64_t multiple = lc_digit_square(job->dtype);
    lc_choose_tiles(&self, multiple, multiple);
    self.block = (lc_extents){lc_even_piece(self.tile_m, LONGEST_SIDE, multiple),
                              lc_even_piece(self.tile_n, LONGEST_SIDE, multiple),
                              lc_even_piece(job->k, ROW_BYTES / digits, LC_TILE_DEPTH)};
    self.scratch_bytes = (self.block.m + self.block.n) * self.block.k * digits;
    return lc_multiply_blocks(context, &self);
}
