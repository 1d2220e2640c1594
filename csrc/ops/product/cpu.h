// The CPU's ways to multiply.
#pragma once

#include "ops/product/job.h"

// These three cut the result into tiles for the threads, and work through each in blocks.
// With OpenBLAS, on operands that it takes as they lie.
lc_status lc_multiply_in_place(lc_context *context, const lc_product_job *job);
// With OpenBLAS, on packed copies in the dtype's working one.
lc_status lc_multiply_copies(lc_context *context, const lc_product_job *job);
// With the micro-kernels below.
lc_status lc_multiply_panels(lc_context *context, const lc_product_job *job);

// The typed part of a blocked product.
typedef struct {
    int tile_rows, tile_columns, lane_size;
    // Writes `depth` runs of `width` lanes: row i of `from` goes down lane i, and zeros fill the
    // rest.
    void (*pack)(void *panel, int64_t width, lc_matrix from, int64_t rows, int64_t depth);
    // Sets or adds to at most a tile of c the product of two panels.
    void (*tile)(lc_matrix c, int64_t rows, int64_t columns, const void *a, const void *b,
                 int64_t depth, bool add);
} lc_micro_kernels;

// The whole of a product too small to repay packing.
typedef void (*lc_direct_loop)(const lc_product *product, int64_t m, int64_t n, int64_t k);

// By dtype; NULL where there is none.
typedef struct {
    const lc_micro_kernels *kernels[LC_DTYPE_COUNT];
    lc_direct_loop direct[LC_DTYPE_COUNT];
} lc_product_table;

LC_DECLARE_LOOPS(lc_product_table, lc_product_loops)
