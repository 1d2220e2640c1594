// Numbers with twice a double's digits, as the sum of two (Dekker, 1971).
#pragma once

#include "array/portable/convert.h"

#include <math.h>

typedef struct {
    double high, low;
} lc_twofold;

// condition ? a : b. Given that, GCC would repeat the later steps, and calls, for each case.
LC_INLINE double lc_blend(bool condition, double a, double b) {
#ifdef __CUDACC__
    return condition ? a : b;
#else
    const uint64_t mask = lc_bits_of_double(condition ? lc_double_of(UINT64_MAX) : 0);
    return lc_double_of((lc_bits_of_double(a) & mask) | (lc_bits_of_double(b) & ~mask));
#endif
}

// What rounding took from `sum`, which is a + b (Knuth's TwoSum).
LC_INLINE double lc_sum_error(double a, double b, double sum) {
    const double from_b = sum - a;
    return (a - (sum - from_b)) + (b - from_b);
}

// The upper 26 of a value's digits.
LC_INLINE double lc_upper_digits(double value) {
    const double raised = value * (0x1p27 + 1);
    return raised - (raised - value);
}

// What rounding took from `product`, which is a * b.
LC_INLINE double lc_product_error(double a, double b, double product) {
#if defined(__x86_64__) && !defined(__FMA__) && !defined(__CUDACC__) // where fma is a slow call
    const double a_high = lc_upper_digits(a);
    const double b_high = lc_upper_digits(b);
    const double a_low = a - a_high;
    const double b_low = b - b_high;
    return (a_high * b_high - product) + a_high * b_low + a_low * b_high + a_low * b_low;
#else
    return fma(a, b, -product);
#endif
}

// The same number, with `high` the double that is nearest to it.
LC_INLINE lc_twofold lc_twofold_rounded(lc_twofold a) {
    const double high = a.high + a.low;
    const lc_twofold rounded = {high, a.low - (high - a.high)};
    return rounded;
}

LC_INLINE lc_twofold lc_twofold_add(lc_twofold a, lc_twofold b) {
    const double high = a.high + b.high;
    const lc_twofold sum = {high, lc_sum_error(a.high, b.high, high) + (a.low + b.low)};
    return sum;
}

LC_INLINE lc_twofold lc_twofold_times(lc_twofold a, double factor) {
    const double high = a.high * factor;
    const lc_twofold product = {high, lc_product_error(a.high, factor, high) + a.low * factor};
    return product;
}

LC_INLINE lc_twofold lc_twofold_over(lc_twofold a, lc_twofold b) {
    const double high = a.high / b.high;
    const lc_twofold back = lc_twofold_times(b, high);
    const lc_twofold quotient = {high, ((a.high - back.high) + (a.low - back.low)) / b.high};
    return lc_twofold_rounded(quotient);
}
