// What the product kernels are given.
#pragma once

#include "kernels/arguments.h"

enum { LC_PRODUCT_TILE = 64, LC_SLICED_WIDTH = 32 };

typedef struct {
    lc_gpu_matrix c, a, b;
    int64_t m, n, k;
    const uint8_t *only;     // if set, a flag a tile: the others are left alone
    lc_divisor across, down; // of 32 bits: how many tiles, or threads, a product has each way
    lc_gpu_layout batch;
} lc_product_arguments;

// What keeps a warp's writes of shared memory in different banks: elements after each row of
// totals, and bytes after each chunk of digits.
enum { LC_MMA_ROW_PADDING = 8, LC_MMA_CHUNK_PADDING = 64 };
// How many blocks a multiprocessor is to hold, by the registers that a thread's sums take.
#define LC_MMA_BLOCKS(digits, warp_columns) \
    ((digits) * (warp_columns) > 128 ? 1 : (digits) * (warp_columns) > 32 ? 2 : 3)

typedef struct {
    int share;           // of k, for each block of a tile
    int words_across[2]; // see operand_reader
    // Where a tile has several blocks: its totals, which start as zeros, and its counter.
    void *shared_totals;
    unsigned *arrivals;
    lc_product_arguments product;
} lc_mma_arguments;

// Operands are cut into planes of this many rows and steps of k.
enum { LC_PANEL_ROWS = 32, LC_PANEL_DEPTH = 128 };

// Side 0 is a and side 1 the transpose of b. Each row becomes one run of `padded_depth` a digit.
typedef struct {
    lc_gpu_matrix from[2];
    int8_t *digits[2];
    int64_t rows[2], depth, padded_depth;
} lc_digits_arguments;

typedef struct {
    lc_gpu_matrix c;
    const int32_t *sums; // [weight][padded_m][padded_n]
    int64_t m, n, padded_m, padded_n;
    bool add;
} lc_recombine_arguments;

// A step is 32 values of k. In it, each row of a tile is 128 bytes: 32 high halves, 32 low halves.
enum {
    LC_SPLIT_ROWS = 128,
    LC_SPLIT_COLUMNS = 192,
    LC_SPLIT_STEP = 32,
    LC_SPLIT_STAGES = 5,
    LC_SPLIT_STAGE_BYTES = (LC_SPLIT_ROWS + LC_SPLIT_COLUMNS) * 128,
    LC_SPLIT_SHARED_BYTES = LC_SPLIT_STAGES * LC_SPLIT_STAGE_BYTES + 1024,
};

typedef struct {
    uint32_t largest; // the bits of the largest magnitude
    uint32_t lossy;   // how many values are too small beside it to keep their digits
} lc_split_row;

// Side 0 is a and side 1 the transpose of b.
typedef struct {
    lc_gpu_matrix c, from[2];
    char *halves[2]; // [tile][step][row]
    lc_split_row *facts[2];
    int64_t rows[2], depth, padded_steps;
    uint8_t *doubtful; // the `only` of a tiled product that follows
} lc_split_arguments;
