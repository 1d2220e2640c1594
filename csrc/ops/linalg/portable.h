// A batch of problems as LAPACK and cuSOLVER take them, and what both devices make of the answers.
#pragma once

#include "array/portable/complex_math.h"

// What each does with the arrays of a problem. All overwrite `a`.
typedef enum {
    LC_CHOLESKY,    // `a` becomes its lower factor
    LC_DETERMINANT, // to `values`; or, given `right`, the sign there and the logarithm to `right`
    LC_SOLVE,       // `b` becomes the solution
    LC_INVERT,      // the same, for a `b` that is the identity
    LC_QR,          // `a` becomes R, and `b` Q' b; Q to `left`; `values` is room for n factors
    LC_EIGH,        // of the lower triangle: `values`; with `keeps_vectors`, `a` becomes those
    LC_EIG,         // complex `values` and `left`; for a real `a`, `right` is room for n by n
    LC_SVD,         // for m >= n; U to `left`, `values`, and V' to `right`
} lc_routine;

// One packed column-major matrix, or one vector, for each problem.
typedef struct {
    char *data;   // NULL if it is not wanted
    int64_t step; // in bytes; then 0
} lc_stack;

typedef struct {
    lc_routine routine;
    lc_dtype dtype; // float32, float64 or a complex one
    int64_t first;  // the place of the first problem in the user's batch
    int64_t count;
    int m, n; // of `a`; neither is 0
    int b_columns, left_columns;
    bool keeps_vectors;
    lc_stack a, b, values, left, right;
} lc_problems;

LC_INLINE char *lc_stack_at(lc_stack stack, int64_t index) {
    return stack.step != 0 ? stack.data + index * stack.step : stack.data;
}

LC_INLINE lc_problems lc_some_problems(const lc_problems *all, int64_t first, int64_t count) {
    lc_problems some = *all;
    some.first += first;
    some.count = count;
    some.a.data = lc_stack_at(all->a, first);
    some.b.data = lc_stack_at(all->b, first);
    some.values.data = lc_stack_at(all->values, first);
    some.left.data = lc_stack_at(all->left, first);
    some.right.data = lc_stack_at(all->right, first);
    return some;
}

// Whether it iterates, and so might never end on a value that is not finite.
LC_INLINE bool lc_iterates(lc_routine routine) {
    return routine == LC_EIGH || routine == LC_EIG || routine == LC_SVD;
}

// A failure is one word, which is greater for an earlier problem, and 0 for none.
LC_INLINE uint64_t lc_failure_of(int64_t place, bool is_finite) {
    return ~(2 * (uint64_t)place + is_finite);
}

LC_INLINE bool lc_has_parts(lc_dtype dtype) {
    return dtype == LC_COMPLEX64 || dtype == LC_COMPLEX128;
}

LC_INLINE bool lc_is_single(lc_dtype dtype) { return dtype == LC_FLOAT32 || dtype == LC_COMPLEX64; }

LC_INLINE lc_dtype lc_with_parts(lc_dtype dtype) {
    return lc_is_single(dtype) ? LC_COMPLEX64 : LC_COMPLEX128;
}

// These two count an array's real numbers, of which a complex element has two.
LC_INLINE double lc_read_part(lc_dtype dtype, const char *data, int64_t index) {
    return lc_is_single(dtype) ? ((const float *)data)[index] : ((const double *)data)[index];
}

LC_INLINE void lc_write_part(lc_dtype dtype, char *data, int64_t index, double value) {
    if (lc_is_single(dtype)) {
        ((float *)data)[index] = (float)value;
    } else {
        ((double *)data)[index] = value;
    }
}

LC_INLINE lc_complex128 lc_read_entry(lc_dtype dtype, const char *data, int64_t index) {
    lc_complex128 value = {lc_read_part(dtype, data, lc_has_parts(dtype) ? 2 * index : index), 0};
    if (lc_has_parts(dtype)) value.im = lc_read_part(dtype, data, 2 * index + 1);
    return value;
}

LC_INLINE void lc_write_entry(lc_dtype dtype, char *data, int64_t index, lc_complex128 value) {
    lc_write_part(dtype, data, lc_has_parts(dtype) ? 2 * index : index, value.re);
    if (lc_has_parts(dtype)) lc_write_part(dtype, data, 2 * index + 1, value.im);
}

// digits * 2^exponent: a product that neither overflows nor underflows on the way.
typedef struct {
    lc_complex128 digits;
    int exponent;
} lc_scaled;

// Any two of these can be multiplied.
LC_INLINE lc_scaled lc_scaled_of(lc_complex128 value, int exponent) {
    lc_scaled scaled = {value, exponent};
    const double size = lc_larger_part(value);
    if ((size > 0x1p-400 && size < 0x1p400) || !lc_is_finite(size)) return scaled;
    int shift = 0;
    (void)frexp(size, &shift);
    scaled.digits.re = ldexp(value.re, -shift);
    scaled.digits.im = ldexp(value.im, -shift);
    scaled.exponent += shift;
    return scaled;
}

LC_INLINE lc_scaled lc_scaled_product(lc_dtype dtype, lc_scaled x, lc_scaled y) {
    lc_complex128 product = {x.digits.re * y.digits.re, 0};
    if (lc_has_parts(dtype)) product = lc_complex_mul(x.digits, y.digits);
    return lc_scaled_of(product, x.exponent + y.exponent);
}

// What row i of one problem's LU factors gives its determinant. The pivot counts from 1.
LC_INLINE lc_scaled lc_determinant_factor(const lc_problems *one, int64_t i, int64_t pivot) {
    const lc_complex128 entry = lc_read_entry(one->dtype, one->a.data, i * one->n + i);
    const lc_complex128 negated = {-entry.re, -entry.im};
    return lc_scaled_of(pivot == i + 1 ? entry : negated, 0);
}

LC_INLINE void lc_write_determinant(const lc_problems *one, lc_scaled product, bool is_singular) {
    lc_complex128 value = product.digits;
    if (is_singular) value.re = value.im = 0;
    if (one->right.data) {
        const double size = lc_complex_abs(value);
        const double logarithm = log(size) + product.exponent * 0.693147180559945309;
        lc_write_part(one->dtype, one->right.data, 0, logarithm);
        const bool is_real_infinity = isinf(value.re) && value.im == 0;
        if (size != 0) {
            value.re = is_real_infinity ? copysign(1.0, value.re) : value.re / size;
            value.im /= size;
        }
    } else if (product.exponent != 0) {
        value.re = ldexp(value.re, product.exponent);
        value.im = ldexp(value.im, product.exponent);
    }
    lc_write_entry(one->dtype, one->values.data, 0, value);
}

// Gives one real problem an entry of its complex eigenvectors. `right` has a conjugate pair's
// vectors as a column of real parts and then one of imaginary parts.
LC_INLINE void lc_unpack_eigenvector(const lc_problems *one, int64_t row, int64_t column) {
    const lc_dtype wide = lc_with_parts(one->dtype);
    const double imaginary = lc_read_entry(wide, one->values.data, column).im;
    const bool is_first = imaginary > 0 && column + 1 < one->n;
    const bool is_second = imaginary < 0 && column > 0;
    const int64_t start = (column - is_second) * one->n + row;
    lc_complex128 entry = {lc_read_part(one->dtype, one->right.data, start), 0};
    if (is_first || is_second) entry.im = lc_read_part(one->dtype, one->right.data, start + one->n);
    if (is_second) entry.im = -entry.im;
    lc_write_entry(wide, one->left.data, column * one->n + row, entry);
}
