// Two axes of an array, as products and BLAS see them.
#pragma once

#include "array/dtype.h"

typedef struct {
    char *data;
    int64_t row_stride, column_stride; // in elements
} lc_matrix;

// The part of a matrix that starts at an element.
static inline lc_matrix lc_matrix_at(lc_matrix matrix, lc_dtype dtype, int64_t row,
                                     int64_t column) {
    matrix.data += (row * matrix.row_stride + column * matrix.column_stride) * lc_dtype_size(dtype);
    return matrix;
}

static inline lc_matrix lc_matrix_transposed(lc_matrix matrix) {
    return (lc_matrix){matrix.data, matrix.column_stride, matrix.row_stride};
}

// The matrices of c = a b.
typedef struct {
    lc_matrix c, a, b;
} lc_product;

// How BLAS can read a rows by columns matrix in place: its leading dimension, and whether its
// columns, not its rows, are contiguous. `leading` is 0 if it cannot.
typedef struct {
    int64_t leading;
    bool transposed;
} lc_blas_form;

lc_blas_form lc_blas_form_of(lc_matrix matrix, int64_t rows, int64_t columns);
