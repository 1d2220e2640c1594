// The CPU's ways to multiply.
#pragma once

#include "ops/product/job.h"

// These cut the result into tiles for the threads, and work through each in blocks.
// With OpenBLAS, on operands that it takes as they lie.
lc_status lc_multiply_in_place(lc_context *context, const lc_product_job *job);
// With OpenBLAS, on packed copies in the dtype's working one.
lc_status lc_multiply_copies(lc_context *context, const lc_product_job *job);
// With the micro-kernels below.
lc_status lc_multiply_panels(lc_context *context, const lc_product_job *job);
// With the digit loops below.
lc_status lc_multiply_digit_tiles(lc_context *context, const lc_product_job *job);

enum { LC_STRIP_ROWS = 6 };

// What a micro-kernel does: it sets c, or adds to it, a strip of a times a panel of b.
typedef struct {
    lc_matrix c, a;
    const void *b;    // rows of whole vectors of lanes
    int64_t b_stride; // in lanes
    int64_t rows, columns, depth;
    bool add;
} lc_strip_product;

// The typed part of a blocked product.
typedef struct {
    int panel_columns, vector_lanes, lane_size;
    // Writes b's rows as lanes, in panels that follow each other and end in zeros.
    void (*pack_panels)(void *panels, lc_matrix b, int64_t depth, int64_t columns);
    // Writes a strip column by column, LC_STRIP_ROWS elements apart.
    void (*pack_strip)(void *strip, lc_matrix a, int64_t rows, int64_t depth);
    void (*multiply)(const lc_strip_product *part);
} lc_micro_kernels;

// The whole of a product too small to repay packing.
typedef void (*lc_direct_loop)(const lc_product *product, int64_t m, int64_t n, int64_t k);

// By dtype; NULL where there is none.
typedef struct {
    const lc_micro_kernels *kernels[LC_DTYPE_COUNT];
    lc_direct_loop direct[LC_DTYPE_COUNT];
} lc_product_table;

LC_DECLARE_LOOPS(lc_product_table, lc_product_loops)

// A tile holds one base-256 digit of 16 rows of a, or columns of b, for 64 values of k.
enum { LC_TILE_SIDE = 16, LC_TILE_DEPTH = 64, LC_TILE_BYTES = LC_TILE_SIDE * LC_TILE_DEPTH };

// The side of the squares in which results are made.
static inline int64_t lc_digit_square(lc_dtype dtype) {
    return lc_dtype_size(dtype) < 4 ? 2 * LC_TILE_SIDE : LC_TILE_SIDE;
}

// A block of an integer product, with room for its operands' digits.
typedef struct {
    lc_dtype dtype;
    lc_product matrices;
    int64_t m, n, k;
    bool add;
    char *a_tiles, *b_tiles; // for m and n rounded up to a square, and k to a tile
} lc_digit_block;

// The AVX-512 level's runs on AMX. The others imitate it, slowly.
typedef struct {
    void (*multiply)(const lc_digit_block *block);
} lc_digit_table;

LC_DECLARE_LOOPS(lc_digit_table, lc_digit_loops)
