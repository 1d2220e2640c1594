// What the elementwise kernels are given.
#pragma once

#include "kernels/arguments.h"

enum { LC_DENSE_PACKS = 2 };

// How many elements of that size a thread of the strided kernel has.
#define LC_STRIDED_ELEMENTS(size) ((size) > 4 ? 4 : 8)

// One axis is cut into that many parts. The layout is of the first, and a thread has the same place
// in each, so it finds one place and takes steps from it.
typedef struct {
    int cut_axis;
    int64_t cut_extent; // of all the parts together
    int64_t steps[4];
    lc_gpu_layout layout;
} lc_strided_walk;

// Operand 0 is the result. An input with no data is its constant.
typedef struct {
    char *data[4];
    uint64_t constants[4]; // their first words
    lc_dtype dtypes[4];
    bool repeated[4]; // one element stands for all
    int64_t size;
} lc_map_operands;

// Only a kernel whose elements take two words is given all of this. A short kernel's time shows the
// layout of its arguments: with whole elements in lc_map_operands, a graph's were 3 to 10% slower.
typedef struct {
    lc_map_operands narrow;
    uint64_t second_words[4];
} lc_wide_map_operands;

// The side of a tile of elements of that size, which must fit in shared memory.
#define LC_TRANSPOSE_TILE(size) ((size) > 8 ? 32 : 64)

typedef struct {
    char *to;
    const char *from;
    int64_t rows, columns;          // `to` is contiguous along a row, `from` down a column
    int64_t to_stride, from_stride; // from row to row; from column to column
    lc_gpu_layout rest;
} lc_transpose_arguments;
