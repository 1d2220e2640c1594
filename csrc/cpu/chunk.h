// Brings strided elements of any dtype to the contiguous form that the loops take, and back.
#pragma once

#include "array/operand.h"
#include "cpu/level.h"

typedef void (*lc_cast_loop)(void *out, const void *in, int64_t count);
typedef void (*lc_move_loop)(void *to, int64_t to_stride, const void *from, int64_t from_stride,
                             int64_t count);

// Moves the elements of two axes, whose strides are LC_TO's and LC_FROM's. They do not overlap.
typedef void (*lc_plane_loop)(void *to, const void *from, const lc_axis *plane);
enum { LC_TO, LC_FROM };

enum { LC_BLOCK_BYTES = 16, LC_MOST_WOVEN = 4 };

// The moves of one size of element.
typedef struct {
    lc_move_loop line;
    lc_plane_loop lines; // any plane, along its first axis
    lc_plane_loop rows;  // both sides are contiguous along the first axis
    // In the rest, the target is contiguous along the first axis, and the source along the second.
    lc_plane_loop transpose; // each has at least LC_BLOCK_BYTES
    lc_plane_loop weave;     // the first has up to LC_MOST_WOVEN elements, and the target no gaps
    lc_plane_loop unweave;   // the second has, and the source no gaps
} lc_move_loops;

typedef struct {
    const lc_cast_loop *cast[LC_DTYPE_COUNT]; // [from][to]
    lc_move_loops move[5];                    // [log2 of the element's size]
} lc_element_table;

LC_DECLARE_LOOPS(lc_element_table, lc_element_loops)

static inline const lc_move_loops *lc_moves_of(lc_dtype dtype) {
    return &lc_element_loops()->move[__builtin_ctzll((uint64_t)lc_dtype_size(dtype))];
}

// Elements that are strided, or of another dtype, reach the loops through a chunk on the stack.
enum { LC_CHUNK = 1024 };
typedef struct {
    _Alignas(64) uint64_t words[LC_CHUNK];
} lc_chunk;

// How many elements of a dtype are taken at a time.
static inline int64_t lc_chunk_length(lc_dtype dtype) {
    return lc_dtype_size(dtype) > (int64_t)sizeof(uint64_t) ? LC_CHUNK / 2 : LC_CHUNK;
}

// Some evenly spaced elements.
typedef struct {
    char *data;
    int64_t stride;
    lc_dtype dtype;
} lc_run;

static inline lc_run lc_run_of(const lc_operand *operand, int64_t offset, int64_t stride) {
    return (lc_run){operand->data + offset * lc_dtype_size(operand->dtype), stride, operand->dtype};
}

static inline bool lc_run_is_ready(lc_run run, lc_dtype dtype) {
    return run.stride == 1 && run.dtype == dtype;
}

// Elements that fit a chunk in either dtype, as contiguous `dtype`: in place if they are, else in
// `chunk`.
const void *lc_read_run(lc_run from, int64_t count, lc_dtype dtype, lc_chunk *chunk);
// The other way, from contiguous `values` of `dtype`.
void lc_write_run(lc_run to, int64_t count, lc_dtype dtype, const void *values);
