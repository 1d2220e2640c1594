// Complex arithmetic and elementary functions, in float64: complex64 is widened, and rounded once.
// Branch cuts, signed zeros and infinities are C99's, and nothing overflows or underflows on the
// way to a result that does not.
#pragma once

#include "array/portable/twofold.h"

#define LC_LN2 0.693147180559945309417
#define LC_LN10 2.302585092994045684018

LC_INLINE lc_complex128 lc_complex_add(lc_complex128 a, lc_complex128 b) {
    return lc_complex(a.re + b.re, a.im + b.im);
}

// The parts of x * y, in their own precision. Given a difference beside a sum, GCC 12.2 fuses the
// multiplications into them whatever -ffp-contract says, so both are sums.
#define LC_PRODUCT_RE(x, y) ((x).re * (y).re + -(x).im * (y).im)
#define LC_PRODUCT_IM(x, y) ((x).re * (y).im + (x).im * (y).re)

LC_INLINE lc_complex128 lc_complex_mul(lc_complex128 a, lc_complex128 b) {
    return lc_complex(LC_PRODUCT_RE(a, b), LC_PRODUCT_IM(a, b));
}

LC_INLINE lc_complex128 lc_complex_scaled(lc_complex128 z, double factor) {
    return lc_complex(z.re * factor, z.im * factor);
}

LC_INLINE bool lc_is_finite(double value) { return fabs(value) < INFINITY; }

LC_INLINE double lc_larger_part(lc_complex128 z) {
    return fabs(z.re) > fabs(z.im) ? fabs(z.re) : fabs(z.im);
}

// A power of two that brings z to where its parts can be squared.
LC_INLINE double lc_scale_for_squares(lc_complex128 z) {
    const double size = lc_larger_part(z);
    return size > 0x1p500 ? 0x1p-600 : size < 0x1p-500 ? 0x1p600 : 1;
}

LC_INLINE double lc_squared_size(lc_complex128 z) { return z.re * z.re + z.im * z.im; }

LC_INLINE double lc_complex_abs(lc_complex128 z) {
    const double scale = lc_scale_for_squares(z);
    const double inverse = scale < 1 ? 0x1p600 : scale > 1 ? 0x1p-600 : 1;
    const double size = sqrt(lc_squared_size(lc_complex_scaled(z, scale))) * inverse;
    const bool is_infinite = (fabs(z.re) == INFINITY) | (fabs(z.im) == INFINITY);
    return is_infinite ? INFINITY : size;
}

// z / |z|. As in NumPy, 0 gives 0, and one infinite part gives its own direction.
LC_INLINE lc_complex128 lc_complex_sign(lc_complex128 z) {
    const bool is_flat = fabs(z.re) == INFINITY;
    const bool is_upright = fabs(z.im) == INFINITY;
    if (is_flat && !is_upright) return lc_complex(copysign(1.0, z.re), 0);
    if (is_upright && !is_flat) return lc_complex(0, copysign(1.0, z.im));
    const lc_complex128 scaled = lc_complex_scaled(z, lc_scale_for_squares(z));
    const double size = sqrt(lc_squared_size(scaled));
    return size == 0 ? lc_complex(0, 0) : lc_complex(scaled.re / size, scaled.im / size);
}

// A power of two that keeps a quotient's steps from the ends of the range, or its inverse.
LC_INLINE double lc_scale_for_quotient(lc_complex128 z, bool inverted) {
    const double size = lc_larger_part(z);
    const double for_large = inverted ? 2 : 0.5;
    const double for_small = inverted ? 0x1p-110 : 0x1p110;
    return size >= 0x1p1023 ? for_large : size < 0x1p-960 ? for_small : 1;
}

// Smith's method (1962), on scaled operands. Over zero, each part is divided by it.
LC_INLINE lc_complex128 lc_complex_div(lc_complex128 a, lc_complex128 b) {
    const lc_complex128 x = lc_complex_scaled(a, lc_scale_for_quotient(a, false));
    const lc_complex128 y = lc_complex_scaled(b, lc_scale_for_quotient(b, false));
    const double back = lc_scale_for_quotient(a, true) * lc_scale_for_quotient(b, false);
    const bool is_flat = fabs(y.re) >= fabs(y.im);
    const double larger = is_flat ? y.re : y.im;
    const double smaller = is_flat ? y.im : y.re;
    const double ratio = smaller / larger;
    const bool by_zero = (larger == 0) & (smaller == 0);
    const double divisor = by_zero ? 0 : larger + smaller * ratio;
    const double re = is_flat ? x.re + x.im * ratio : x.re * ratio + x.im;
    const double im = is_flat ? x.im - x.re * ratio : x.im * ratio - x.re;
    return lc_complex((by_zero ? x.re : re) / divisor * back,
                      (by_zero ? x.im : im) / divisor * back);
}

// Kahan's method (1987): the larger part has no cancellation, and the other follows from it.
LC_INLINE lc_complex128 lc_complex_sqrt(lc_complex128 z) {
    const double scale = lc_scale_for_squares(z);
    const double back = scale < 1 ? 0x1p300 : scale > 1 ? 0x1p-300 : 1;
    const lc_complex128 scaled = lc_complex_scaled(z, scale);
    const double larger = sqrt(0.5 * (fabs(scaled.re) + lc_complex_abs(scaled))) * back;
    const double smaller = larger == 0 ? 0 : fabs(z.im) / (2 * larger);
    const bool is_upright = fabs(z.im) == INFINITY;
    const double re = z.re >= 0 ? larger : smaller;
    const double im = z.re >= 0 ? smaller : larger;
    return lc_complex(is_upright ? INFINITY : re, is_upright ? z.im : copysign(im, z.im));
}

#define LC_LARGEST_EXPONENT 709 // whose exp is finite

// weight * e^x times each part of `unit`, even where e^x itself is too large. No part is above 1.
LC_INLINE lc_complex128 lc_times_exp(lc_complex128 unit, double weight, double x) {
    const double step = 0x1.d422d2be5dc9bp+1022; // e^LC_LARGEST_EXPONENT
    for (int steps = 0; steps < 2 && x > LC_LARGEST_EXPONENT; steps++) {
        unit = lc_complex_scaled(unit, step * weight);
        weight = 1;
        x -= LC_LARGEST_EXPONENT;
    }
    return lc_complex_scaled(unit, exp(x) * weight);
}

LC_INLINE lc_complex128 lc_complex_exp(lc_complex128 z) {
    if (z.im == 0) return lc_complex(exp(z.re), z.im);
    if (fabs(z.re) == INFINITY && !lc_is_finite(z.im)) {
        return z.re < 0 ? lc_complex(0, copysign(0.0, z.im)) : lc_complex(z.re, NAN);
    }
    return lc_times_exp(lc_complex(cos(z.im), sin(z.im)), 1, z.re);
}

LC_INLINE lc_complex128 lc_complex_exp2(lc_complex128 z) {
    if (z.im == 0) return lc_complex(exp2(z.re), z.im);
    return lc_complex_exp(lc_complex_scaled(z, LC_LN2));
}

LC_INLINE lc_complex128 lc_complex_expm1(lc_complex128 z) {
    if (z.im == 0) return lc_complex(expm1(z.re), z.im);
    const lc_complex128 power = lc_complex_exp(z);
    if (!(fabs(z.re) < 1)) return lc_complex(power.re - 1, power.im);
    const double half_sine = sin(z.im / 2);
    return lc_complex(expm1(z.re) * cos(z.im) - 2 * half_sine * half_sine, power.im);
}

// log(1 + offset + |z|^2) / 2, with all the digits that the sum's cancellation would lose.
LC_INLINE double lc_half_log1p(double offset, lc_complex128 z) {
    const double first = z.re * z.re;
    const double second = z.im * z.im;
    const double partial = offset + first;
    double sum = partial + second;
    const double lost[] = {lc_sum_error(offset, first, partial), lc_sum_error(partial, second, sum),
                           fma(z.re, z.re, -first), fma(z.im, z.im, -second)};
    double rest = 0; // these may cancel too
    for (int i = 0; i < 4; i++) {
        const double next = sum + lost[i];
        rest += lc_sum_error(sum, lost[i], next);
        sum = next;
    }
    return 0.5 * log1p(sum + rest);
}

// log |z|.
LC_INLINE double lc_log_size(lc_complex128 z) {
    if (fabs(z.re) == INFINITY || fabs(z.im) == INFINITY) return INFINITY;
    const double scale = lc_scale_for_squares(z);
    const double square = lc_squared_size(lc_complex_scaled(z, scale));
    if (scale != 1) return 0.5 * log(square) - log(scale);
    return square > 0.5 && square < 2 ? lc_half_log1p(-1, z) : 0.5 * log(square);
}

LC_INLINE lc_complex128 lc_complex_log(lc_complex128 z) {
    return lc_complex(lc_log_size(z), atan2(z.im, z.re));
}

LC_INLINE lc_complex128 lc_complex_log2(lc_complex128 z) {
    const lc_complex128 natural = lc_complex_log(z);
    return lc_complex(natural.re / LC_LN2, natural.im / LC_LN2);
}

LC_INLINE lc_complex128 lc_complex_log10(lc_complex128 z) {
    const lc_complex128 natural = lc_complex_log(z);
    return lc_complex(natural.re / LC_LN10, natural.im / LC_LN10);
}

LC_INLINE lc_complex128 lc_complex_log1p(lc_complex128 z) {
    if (z.im == 0 && z.re >= -1) return lc_complex(log1p(z.re), z.im);
    const lc_complex128 sum = lc_complex(1 + z.re, z.im);
    const double square = lc_squared_size(sum);
    const double re = square > 0.25 && square < 4 ? lc_half_log1p(2 * z.re, z) : lc_log_size(sum);
    return lc_complex(re, atan2(sum.im, sum.re));
}

// cosh(x) times the real part of `unit`, and sinh(x) times the other.
LC_INLINE lc_complex128 lc_times_cosh_sinh(lc_complex128 unit, double x) {
    if (!(fabs(x) > LC_LARGEST_EXPONENT)) return lc_complex(unit.re * cosh(x), unit.im * sinh(x));
    return lc_times_exp(lc_complex(unit.re, x < 0 ? -unit.im : unit.im), 0.5, fabs(x));
}

// sin x cosh y + i cos x sinh y.
LC_INLINE lc_complex128 lc_complex_sin(lc_complex128 z) {
    if (z.re == 0) return lc_complex(z.re, sinh(z.im));
    if (!lc_is_finite(z.re) && (z.im == 0 || fabs(z.im) == INFINITY)) return lc_complex(NAN, z.im);
    return lc_times_cosh_sinh(lc_complex(sin(z.re), cos(z.re)), z.im);
}

// cos x cosh y - i sin x sinh y.
LC_INLINE lc_complex128 lc_complex_cos(lc_complex128 z) {
    if (z.re == 0) return lc_complex(cosh(z.im), -z.re * copysign(1.0, z.im));
    if (!lc_is_finite(z.re) && z.im == 0) return lc_complex(NAN, 0);
    if (!lc_is_finite(z.re) && fabs(z.im) == INFINITY) return lc_complex(INFINITY, NAN);
    return lc_times_cosh_sinh(lc_complex(cos(z.re), -sin(z.re)), z.im);
}

// For an odd function f that is real on the real axis, -i f(iz) is f between two of these.
LC_INLINE lc_complex128 lc_swapped(lc_complex128 z) { return lc_complex(z.im, z.re); }

LC_INLINE lc_complex128 lc_complex_sinh(lc_complex128 z) {
    return lc_swapped(lc_complex_sin(lc_swapped(z)));
}

LC_INLINE lc_complex128 lc_complex_cosh(lc_complex128 z) {
    return lc_complex_cos(lc_complex(-z.im, z.re));
}

// (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y), in which nothing cancels.
LC_INLINE lc_complex128 lc_complex_tanh(lc_complex128 z) {
    const double saturated = 22; // from here on, tanh rounds to 1
    if (z.im == 0) return lc_complex(tanh(z.re), z.im);
    if (!lc_is_finite(z.im)) {
        if (fabs(z.re) == INFINITY) return lc_complex(copysign(1.0, z.re), copysign(0.0, z.im));
        return lc_complex(z.re == 0 ? z.re : NAN, NAN);
    }
    const double cosine = cos(z.im);
    const double product = sin(z.im) * cosine;
    if (fabs(z.re) > saturated) {
        return lc_complex(copysign(1.0, z.re), 4 * product * exp(-2 * fabs(z.re)));
    }
    const double rising = sinh(z.re);
    const double divisor = rising * rising + cosine * cosine;
    return lc_complex(rising * cosh(z.re) / divisor, product / divisor);
}

// -i tanh(iz).
LC_INLINE lc_complex128 lc_complex_tan(lc_complex128 z) {
    const lc_complex128 turned = lc_complex_tanh(lc_complex(-z.im, z.re));
    return lc_complex(turned.im, -turned.re);
}

// z^n by squaring, for n of 1 or more.
LC_INLINE lc_complex128 lc_whole_power(lc_complex128 z, int n) {
    for (; n % 2 == 0; n /= 2) z = lc_complex_mul(z, z);
    lc_complex128 power = z;
    for (n /= 2; n > 0; n /= 2) {
        z = lc_complex_mul(z, z);
        if (n % 2) power = lc_complex_mul(power, z);
    }
    return power;
}

// z^-n. Dividing last rounds least, but z^n may be out of range where its inverse is not.
LC_INLINE lc_complex128 lc_inverse_power(lc_complex128 z, int n) {
    const lc_complex128 one = lc_complex(1, 0);
    const lc_complex128 power = lc_whole_power(z, n);
    const double size = fabs(power.re) + fabs(power.im);
    if (size > 0x1p-1000 && size < INFINITY) return lc_complex_div(one, power);
    return lc_whole_power(lc_complex_div(one, z), n);
}

// Zero and small whole powers are as in NumPy.
LC_INLINE lc_complex128 lc_complex_pow(lc_complex128 z, lc_complex128 w) {
    if (w.re == 0 && w.im == 0) return lc_complex(1, 0);
    if (z.re == 0 && z.im == 0) return w.re > 0 ? lc_complex(0, 0) : lc_complex(NAN, NAN);
    if (w.im == 0 && w.re == 0.5) return lc_complex_sqrt(z);
    if (w.im == 0 && fabs(w.re) < 100 && w.re == floor(w.re)) {
        return w.re > 0 ? lc_whole_power(z, (int)w.re) : lc_inverse_power(z, (int)-w.re);
    }
    return lc_complex_exp(lc_complex_mul(w, lc_complex_log(z)));
}
