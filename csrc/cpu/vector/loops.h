// The CPU's inner loops, over contiguous elements. Every .c file in this folder is compiled once
// for each vector level, with LC_LEVEL naming it, and one level is chosen at run time.
#pragma once

#include "core/jobs.h"
#include "core/util.h"

// `out` may be the same memory as an input.
typedef void (*lc_map_loop)(void *out, const void *x, const void *y, const void *z, int64_t count);
typedef void (*lc_cast_loop)(void *out, const void *in, int64_t count);
typedef void (*lc_move_loop)(void *to, int64_t to_stride, const void *from, int64_t from_stride,
                             int64_t count);

// What terms are made of. `firsts` has the first x of each result.
typedef struct {
    const void *x, *y, *firsts;
} lc_terms;

typedef struct {
    // Folds `count` terms, the first at `position`, into one total.
    lc_total (*along)(const lc_reduce_job *job, const lc_terms *terms, int64_t count,
                      int64_t position);
    // Folds one term, at `position`, into each of `count` totals.
    void (*across)(const lc_reduce_job *job, lc_total *totals, const lc_terms *terms, int64_t count,
                   int64_t position);
} lc_reduce_loops;

// The typed part of a blocked product.
typedef struct {
    int tile_rows, tile_columns, lane_size;
    // Writes `depth` runs of `width` lanes: row i of `from` goes down lane i, and zeros fill the
    // rest.
    void (*pack)(void *panel, int64_t width, lc_matrix from, int64_t rows, int64_t depth);
    // Sets or adds to at most a tile of c the product of two panels.
    void (*tile)(lc_matrix c, int64_t rows, int64_t columns, const void *a, const void *b,
                 int64_t depth, bool add);
    // The whole of a product too small to repay packing.
    void (*tiny)(const lc_product *product, int64_t m, int64_t n, int64_t k);
} lc_product_loops;

typedef void (*lc_mandelbrot_loop)(const lc_mandelbrot_job *job, int64_t row, int64_t first_column,
                                   int64_t end_column);

// Makes the values of `count` Philox blocks: four floats, two doubles or two uint64 each.
typedef void (*lc_random_loop)(const lc_random_job *job, void *values, int64_t first_block,
                               int64_t count);

// Tables by dtype hold NULL for dtypes that are converted first.
typedef struct {
    const char *name;
    const lc_map_loop *const *map;          // [dtype][op]
    const lc_cast_loop *const *cast;        // [from][to]
    const lc_move_loop *move;               // [log2 of the element's size]
    const lc_reduce_loops *const *reduce;   // [dtype][op]
    const lc_product_loops *const *product; // [dtype]
    const lc_mandelbrot_loop *mandelbrot;   // [single_precision]
    lc_random_loop random;
} lc_loops;

const lc_loops *lc_cpu_loops(void);
// The vector levels that this CPU runs, the best first, separated by spaces.
const char *lc_cpu_levels(void);

#ifdef LC_LEVEL
#define LC_LEVELLED(name) LC_PASTE(lc_##name##_, LC_LEVEL)

#if defined(__AVX512F__)
#define LC_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define LC_VECTOR_BYTES 32
#else
#define LC_VECTOR_BYTES 16
#endif

#define LC_SIMD _Pragma("omp simd")
#define LC_UNROLL _Pragma("GCC unroll 16")

extern const lc_map_loop *const LC_LEVELLED(map)[LC_DTYPE_COUNT];
extern const lc_cast_loop *const LC_LEVELLED(cast)[LC_DTYPE_COUNT];
extern const lc_move_loop LC_LEVELLED(move)[4];
extern const lc_reduce_loops *const LC_LEVELLED(reduce)[LC_DTYPE_COUNT];
extern const lc_product_loops *const LC_LEVELLED(product)[LC_DTYPE_COUNT];
extern const lc_mandelbrot_loop LC_LEVELLED(mandelbrot)[2];
void LC_LEVELLED(random)(const lc_random_job *job, void *values, int64_t first_block,
                         int64_t count);
#endif
