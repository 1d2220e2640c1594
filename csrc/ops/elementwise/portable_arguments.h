// What the elementwise kernels are given.
#pragma once

#include "kernels/arguments.h"

enum { LC_DENSE_PACKS = 2, LC_STRIDED_ELEMENTS = 4 };

// A repeated operand is one element that stands for all, and a constant one that is in no array.
typedef enum { LC_STEPPED, LC_REPEATED, LC_CONSTANT } lc_operand_form;

// Operand 0 is the result. It is kept small: each 64 bytes more slow a short kernel by 3%.
typedef struct {
    int64_t size;
    uint8_t dtypes[4];
    uint8_t forms[4];
    union {
        char *data;
        lc_any_element constant;
    } at[4];
} lc_map_operands;

// The side of a tile of elements of that size, which must fit in shared memory.
#define LC_TRANSPOSE_TILE(size) ((size) > 8 ? 32 : 64)

typedef struct {
    char *to;
    const char *from;
    int64_t rows, columns;          // `to` is contiguous along a row, `from` down a column
    int64_t to_stride, from_stride; // from row to row; from column to column
    lc_gpu_layout rest;
} lc_transpose_arguments;
