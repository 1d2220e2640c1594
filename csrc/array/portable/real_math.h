// Functions of real numbers that the vector library lacks. None has a branch, so loops vectorise.
#pragma once

#include "array/portable/twofold.h"

#define LC_VANISHING (-746) // below it, exp is 0

// exp, from LC_VANISHING to 0. The vector library's is too rough to take a logarithm of.
LC_INLINE double lc_exp_of_twofold(lc_twofold x) {
    const double ln2_high = 0x1.62e42fee00000p-1; // short enough to multiply exactly
    const double ln2_low = 0x1.a39ef35793c76p-33;
    const double rounder =
        0x1.8p52 + 1023 + 200; // its last bits become the exponent of 2^(k + 200)
    const double biased = x.high * (1 / (ln2_high + ln2_low)) + rounder;
    const double k = biased - rounder;
    const double rest = (x.high - k * ln2_high) + (x.low - k * ln2_low);
    double coefficient = 1.0 / 6227020800; // 1 / 13!
    double series = 0;
    LC_UNROLLED for (int n = 13; n >= 2; n--) {
        series = series * rest + coefficient;
        coefficient *= n;
    }
    const double power = 1 + (rest + rest * rest * series);
    return power * lc_double_of(lc_bits_of_double(biased) << 52) * 0x1p-200;
}

// log(e^x + e^y).
LC_INLINE double lc_log_add_exp(double x, double y) {
    const double larger = lc_blend(x > y, x, y);
    const double smaller = lc_blend(x > y, y, x);
    const lc_twofold gap = {smaller - larger, lc_sum_error(smaller, -larger, smaller - larger)};
    const double ratio = lc_blend(gap.high >= LC_VANISHING, lc_exp_of_twofold(gap), 0);
    const double total = 1 + ratio;
    const double term = log(total) + (ratio - (total - 1)) / total;
    return lc_blend(x != x, x, larger + term);
}

// Defines nextafter for a dtype whose values a `type` holds, given its conversions to bits and
// back.
#define LC_DEFINE_NEXT(name, type, to_bits, from_bits) \
    LC_INLINE type name(type x, type y) { \
        const type least = from_bits(1); \
        const type outwards = from_bits(to_bits(x) + 1); \
        const type inwards = from_bits(to_bits(x) - 1); \
        const type above = x == 0 ? least : x > 0 ? outwards : inwards; \
        const type below = x == 0 ? -least : x > 0 ? inwards : outwards; \
        return x < y ? above : x > y ? below : x == y ? y : x + y; \
    }
LC_DEFINE_NEXT(lc_next_float16, float, lc_float_to_float16, lc_float16_to_float)
LC_DEFINE_NEXT(lc_next_bfloat16, float, lc_float_to_bfloat16, lc_bfloat16_to_float)
LC_DEFINE_NEXT(lc_next_float32, float, lc_bits_of, lc_float_of)
LC_DEFINE_NEXT(lc_next_float64, double, lc_bits_of_double, lc_double_of)
