// What the host passes to each built-in kernel, and the sizes that both sides must agree on.
// It compiles as C and as CUDA C++.
#pragma once

#include "core/portable/reduce_ops.h"

enum { LC_BLOCK = 256 };

// Divides by multiplying: n / extent = (high half of n * magic + n) >> shift, for n below 2^63.
typedef struct {
    int64_t extent;
    uint64_t magic;
    int64_t strides[4];
    int shift;
} lc_gpu_axis;

typedef struct {
    int64_t size;
    int ndim;
    lc_gpu_axis axes[LC_MAX_DIMS];
} lc_gpu_layout;

enum { LC_DENSE_PACKS = 2, LC_STRIDED_ELEMENTS = 4 };

// Operand 0 is the result. An input with no data is its constant.
typedef struct {
    char *data[4];
    uint64_t constants[4];
    lc_dtype dtypes[4];
    bool repeated[4]; // one element stands for all
    int64_t size;
} lc_map_operands;

enum { LC_TRANSPOSE_TILE = 64 };

typedef struct {
    char *to;
    const char *from;
    int64_t rows, columns;          // `to` is contiguous along a row, `from` down a column
    int64_t to_stride, from_stride; // from row to row; from column to column
    lc_gpu_layout rest;
} lc_transpose_arguments;

enum { LC_REDUCE_PARTIALS = 1 << 18, LC_REDUCE_BLOCKS = 4096 };

typedef struct {
    lc_total partials[LC_REDUCE_PARTIALS];
    unsigned arrivals[LC_REDUCE_BLOCKS]; // all zero between launches
} lc_reduce_scratch;

typedef struct {
    char *out;
    const char *x, *y;
    lc_reduce_scratch *scratch;
    lc_total identity;
    double p, q;
    lc_dtype out_dtype;
    lc_finish finish;
    int lane_bits; // 2^lane_bits threads of a block share each result
    bool across;   // neighbouring threads work on neighbouring results, not terms
    bool rescue;   // see reduce_ops.h
    bool packed;   // terms can be loaded 16 bytes at a time
    lc_gpu_layout reduced, kept;
} lc_reduce_arguments;

typedef struct {
    char *data;
    int64_t row_stride, column_stride;
} lc_gpu_matrix;

enum { LC_PRODUCT_TILE = 64 };

typedef struct {
    lc_gpu_matrix c, a, b;
    int64_t m, n, k;
    const uint8_t *only; // if set, a flag a tile: the others are left alone
    lc_gpu_layout batch;
} lc_product_arguments;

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

typedef struct {
    void *out;
    int64_t size;
    uint64_t seed, draw;
    uint64_t low, span, reject_below;
    int digits;
    const uint64_t *base; // if set: the seed, and a number to add to `draw`
} lc_random_arguments;

enum { LC_RANDOM_BLOCKS_A_THREAD = 2 };

typedef struct {
    void *out;
    const void *from;
    const int64_t *indexes;
    int64_t extent, inner;
    lc_gpu_layout layout;
} lc_take_arguments;

enum { LC_PICTURE_TILE = 16 };

typedef struct {
    int32_t *out;
    int64_t rows, columns;
    double xmin, xmax, ymin, ymax;
    int iterations;
} lc_mandelbrot_arguments;
