#include "array/matrix.h"

// The step between rows, if BLAS can read them in place; else 0.
static int64_t leading_dimension(lc_matrix matrix, int64_t rows, int64_t columns) {
    if (columns > 1 && matrix.column_stride != 1) return 0;
    if (rows == 1) return columns;
    return matrix.row_stride >= columns ? matrix.row_stride : 0;
}

lc_blas_form lc_blas_form_of(lc_matrix matrix, int64_t rows, int64_t columns) {
    const int64_t by_rows = leading_dimension(matrix, rows, columns);
    if (by_rows) return (lc_blas_form){by_rows, false};
    // NOLINTNEXTLINE(readability-suspicious-call-argument): the transpose swaps them
    return (lc_blas_form){leading_dimension(lc_matrix_transposed(matrix), columns, rows), true};
}
