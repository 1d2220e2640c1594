// The `across_rows` loops. Several rows at once save passes over the totals, which may be wider
// than the terms, and keep more reads from memory under way.

#define ROWS_LOOP(type, fold) \
    LC_INLINE void known_rows_##type##_##fold(double *totals, const type *x, int rows, \
                                              int64_t row_stride, int64_t count) { \
        LC_SIMD for (int64_t at = 0; at < count; at++) { \
            double total = totals[at]; \
            LC_UNROLL for (int row = 0; row < rows; row++) { \
                total = LC_FOLD_##fold(total, x[row * row_stride + at]); \
            } \
            totals[at] = total; \
        } \
    } \
    static void rows_##type##_##fold(lc_word *words, const void *x, int rows, int64_t row_stride, \
                                     int64_t count) { \
        double *totals = (double *)words; \
        switch (rows) { \
        case 2: known_rows_##type##_##fold(totals, x, 2, row_stride, count); break; \
        case 3: known_rows_##type##_##fold(totals, x, 3, row_stride, count); break; \
        default: known_rows_##type##_##fold(totals, x, LC_MOST_ROWS, row_stride, count); \
        } \
    }
ROWS_LOOP(float, SUM)
ROWS_LOOP(float, PROD)
ROWS_LOOP(double, SUM)
ROWS_LOOP(double, PROD)

// The parts of complex numbers add up as columns of their own.
#define COMPLEX_ROWS_LOOP(type, part) \
    static void rows_##type##_SUM(lc_word *words, const void *x, int rows, int64_t row_stride, \
                                  int64_t count) { \
        rows_##part##_SUM(words, x, rows, 2 * row_stride, 2 * count); \
    }
COMPLEX_ROWS_LOOP(lc_complex64, float)
COMPLEX_ROWS_LOOP(lc_complex128, double)

#define NO_ROWS ((lc_rows_loop)NULL)
// clang-format off
#define ROWS_OF_SUMS _Generic((T){0}, \
    float: rows_float_SUM, double: rows_double_SUM, \
    lc_complex64: rows_lc_complex64_SUM, lc_complex128: rows_lc_complex128_SUM, default: NO_ROWS)
#define ROWS_OF_PRODUCTS _Generic((T){0}, \
    float: rows_float_PROD, double: rows_double_PROD, default: NO_ROWS)
#define ROWS_ENTRY(NAME) \
    LC_REDUCE_##NAME == LC_REDUCE_SUM || LC_REDUCE_##NAME == LC_REDUCE_MEAN ? ROWS_OF_SUMS \
    : LC_REDUCE_##NAME == LC_REDUCE_PROD                                    ? ROWS_OF_PRODUCTS \
                                                                            : NO_ROWS
// clang-format on
