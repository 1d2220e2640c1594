// Running totals. Both devices cut a line into segments and join their totals, so each kind of
// total must give nearly the same value however its terms are grouped.
//
// X(name, TERM): lc_<name>_total has functions none, of (a term), join and value (as a term).
#pragma once

#include "array/portable/complex_math.h"

#define LC_RUNNING_TOTALS(X) \
    X(ring_sum, UINT64) \
    X(ring_product, UINT64) \
    X(wide_sum, FLOAT64) \
    X(careful_sum, FLOAT64) \
    X(real_product, FLOAT64) \
    X(complex_product, COMPLEX128)

#define LC_RUNNING_CONSTANT(name, TERM) LC_RUNNING_##name,
typedef enum { LC_RUNNING_TOTALS(LC_RUNNING_CONSTANT) LC_RUNNING_COUNT } lc_running_total;

#define LC_PLAIN_TOTAL(name, type, nothing, operator) \
    typedef type lc_##name##_total; \
    LC_INLINE type lc_##name##_none(void) { return nothing; } \
    LC_INLINE type lc_##name##_of(type term) { return term; } \
    LC_INLINE type lc_##name##_join(type a, type b) { return a operator b; } \
    LC_INLINE type lc_##name##_value(type total) { return total; }

LC_PLAIN_TOTAL(ring_sum, uint64_t, 0, +)
LC_PLAIN_TOTAL(ring_product, uint64_t, 1, *)
// For floats narrower than float64. Starting from 0 would turn a first term of -0 into 0.
LC_PLAIN_TOTAL(wide_sum, double, -0.0, +)

// float64 has nothing wider, so it keeps what rounding has added (Knuth's two-sum).
typedef struct {
    double rounded, excess;
} lc_careful_sum_total;

LC_INLINE lc_careful_sum_total lc_careful_sum_of(double term) {
    const lc_careful_sum_total total = {term, 0};
    return total;
}

LC_INLINE lc_careful_sum_total lc_careful_sum_none(void) { return lc_careful_sum_of(-0.0); }

LC_INLINE lc_careful_sum_total lc_careful_sum_join(lc_careful_sum_total a, lc_careful_sum_total b) {
    const double rounded = a.rounded + b.rounded;
    const double from_b = rounded - a.rounded;
    const double lost = (a.rounded - (rounded - from_b)) + (b.rounded - from_b);
    const lc_careful_sum_total total = {rounded, a.excess + (b.excess - lost)};
    return total;
}

LC_INLINE double lc_careful_sum_value(lc_careful_sum_total total) {
    return lc_is_finite(total.excess) ? total.rounded - total.excess : total.rounded;
}

// A product is factor * 2^(256 * scale). Without the scale, a segment of large terms would overflow
// and make NaN of a line that had reached 0 before it.
typedef struct {
    double factor;
    int64_t scale;
} lc_real_product_total;

typedef struct {
    lc_complex128 factor;
    int64_t scale;
} lc_complex_product_total;

// Whether a factor of this size must be rescaled before it can be multiplied by another.
LC_INLINE bool lc_is_off_scale(double size) {
    return size > 0x1p256 ? size < INFINITY : size < 0x1p-256 && size > 0;
}

// The square root of 2^(256 * scale), or of a nearer power that overflows or underflows as surely.
LC_INLINE double lc_half_of_scale(int64_t scale) {
    union {
        uint64_t bits;
        double value;
    } power;
    const int64_t steps = scale > 6 ? 6 : scale < -6 ? -6 : scale;
    power.bits = (uint64_t)(1023 + 128 * steps) << 52;
    return power.value;
}

LC_INLINE lc_real_product_total lc_real_product_of(double term) {
    lc_real_product_total total = {term, 0};
    while (lc_is_off_scale(fabs(total.factor))) {
        const bool is_large = fabs(total.factor) > 1;
        total.factor *= is_large ? 0x1p-256 : 0x1p256;
        total.scale += is_large ? 1 : -1;
    }
    return total;
}

LC_INLINE lc_real_product_total lc_real_product_none(void) { return lc_real_product_of(1); }

LC_INLINE lc_real_product_total lc_real_product_join(lc_real_product_total a,
                                                     lc_real_product_total b) {
    lc_real_product_total total = lc_real_product_of(a.factor * b.factor);
    total.scale += a.scale + b.scale;
    return total;
}

LC_INLINE double lc_real_product_value(lc_real_product_total total) {
    const double half = lc_half_of_scale(total.scale);
    // A CPU takes long to underflow, and a line of fractions does so at nearly every term.
    if (total.scale <= -6 && lc_is_finite(total.factor)) return total.factor * 0;
    return total.factor * half * half;
}

LC_INLINE lc_complex_product_total lc_complex_product_of(lc_complex128 term) {
    lc_complex_product_total total = {term, 0};
    while (lc_is_off_scale(lc_larger_part(total.factor))) {
        const bool is_large = lc_larger_part(total.factor) > 1;
        total.factor = lc_complex_scaled(total.factor, is_large ? 0x1p-256 : 0x1p256);
        total.scale += is_large ? 1 : -1;
    }
    return total;
}

LC_INLINE lc_complex_product_total lc_complex_product_none(void) {
    return lc_complex_product_of(lc_complex(1, 0));
}

LC_INLINE lc_complex_product_total lc_complex_product_join(lc_complex_product_total a,
                                                           lc_complex_product_total b) {
    lc_complex_product_total total = lc_complex_product_of(lc_complex_mul(a.factor, b.factor));
    total.scale += a.scale + b.scale;
    return total;
}

LC_INLINE lc_complex128 lc_complex_product_value(lc_complex_product_total total) {
    const double half = lc_half_of_scale(total.scale);
    return lc_complex_scaled(lc_complex_scaled(total.factor, half), half);
}

// Room for a total of any kind.
typedef lc_complex_product_total lc_largest_total;

// Both sides are [outer][extent][inner], and contiguous but for `outer`. They may be the same.
typedef struct {
    char *out;
    const char *from;
    int64_t outer, extent, inner;
    int64_t out_stride, from_stride; // of `outer`
} lc_scan_lines;
