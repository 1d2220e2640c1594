// Functions of real numbers that the vector library lacks. None has a branch, so loops vectorise.
#pragma once

#include "array/portable/twofold.h"

// log(e^x + e^y).
LC_INLINE double lc_log_add_exp(double x, double y) {
    const double larger = lc_blend(x > y, x, y);
    const double smaller = lc_blend(x > y, y, x);
    const double gap = smaller - larger;
    const bool is_near = gap > -746; // beyond that its exp is 0, by the library's slow path
    const double ratio = exp(lc_blend(is_near, gap, 0));
    const double corrected = ratio + ratio * lc_sum_error(smaller, -larger, gap);
    const double sum = larger + log1p(lc_blend(is_near, corrected, 0));
    return lc_blend(x != x, x, sum);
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
