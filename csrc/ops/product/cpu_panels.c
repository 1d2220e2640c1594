// Products by our own micro-kernels. A block of b stays in the second-level cache, while strips of
// a pass over it one at a time.
#include "ops/product/cpu_blocks.h"

enum {
    DEEPEST_BLOCK = 512,
    BLOCK_COLUMN_VECTORS = 16, // so that a block of b takes 512 KiB with AVX-512, and less without
    MOST_ROWS_IN_PLACE = 96,
};

static const lc_micro_kernels *kernels_of(const lc_product_job *job) {
    return lc_product_loops()->kernels[job->dtype];
}

// How many of b's columns the kernels read where they lie: a copy is repaid only by many strips.
static int64_t columns_in_place(const lc_product_job *job, int64_t m, int64_t n) {
    const lc_micro_kernels *kernels = kernels_of(job);
    const bool is_lanes =
        job->b.column_stride == 1 && kernels->lane_size == lc_dtype_size(job->dtype);
    if (!is_lanes || m > MOST_ROWS_IN_PLACE) return 0;
    return n % kernels->vector_lanes == 0 ? n : n - n % kernels->panel_columns;
}

static void multiply_panels(const lc_blocking *self, const lc_product *block, int64_t m, int64_t n,
                            char *scratch) {
    const lc_product_job *job = self->job;
    const lc_micro_kernels *kernels = kernels_of(job);
    const int64_t in_place = columns_in_place(job, m, n);
    const bool packs_a = llabs(job->a.column_stride) > 1 && n > kernels->panel_columns;
    char *strip = scratch + self->block.n * self->block.k * kernels->lane_size;
    for (int64_t step = 0; step < job->k; step += self->block.k) {
        lc_strip_product part = {.depth = lc_min(self->block.k, job->k - step), .add = step > 0};
        const lc_matrix b = lc_matrix_at(block->b, job->dtype, step, 0);
        if (in_place < n) {
            kernels->pack_panels(scratch, lc_matrix_at(b, job->dtype, 0, in_place), part.depth,
                                 n - in_place);
        }
        for (int64_t top = 0; top < m; top += LC_STRIP_ROWS) {
            part.rows = lc_min(LC_STRIP_ROWS, m - top);
            part.a = lc_matrix_at(block->a, job->dtype, top, step);
            if (packs_a) {
                kernels->pack_strip(strip, part.a, part.rows, part.depth);
                part.a = (lc_matrix){strip, 1, LC_STRIP_ROWS};
            }
            for (int64_t left = 0; left < n; left += kernels->panel_columns) {
                const bool is_packed = left >= in_place;
                part.columns = lc_min(kernels->panel_columns, n - left);
                part.c = lc_matrix_at(block->c, job->dtype, top, left);
                part.b = is_packed ? scratch + (left - in_place) * part.depth * kernels->lane_size
                                   : b.data + left * kernels->lane_size;
                part.b_stride = is_packed ? kernels->panel_columns : b.row_stride;
                kernels->multiply(&part);
            }
        }
    }
}

lc_status lc_multiply_panels(lc_context *context, const lc_product_job *job) {
    const lc_micro_kernels *kernels = kernels_of(job);
    lc_blocking self = lc_start_blocking(job, multiply_panels);
    lc_choose_tiles(&self, 2, kernels->vector_lanes);
    const int64_t depth = lc_even_piece(job->k, DEEPEST_BLOCK, 1);
    const int64_t widest = (int64_t)BLOCK_COLUMN_VECTORS * kernels->vector_lanes;
    const int64_t width = lc_even_piece(self.tile_n, widest, kernels->panel_columns);
    self.block = (lc_extents){self.tile_m, width, depth};
    self.scratch_bytes = (width + LC_STRIP_ROWS) * depth * kernels->lane_size;
    return lc_multiply_blocks(context, &self);
}
