// The inverse circular and hyperbolic functions of complex numbers, on the terms of complex_math.h.
// The formulas are Kahan's (1987), in which nothing cancels.
#pragma once

#include "array/portable/complex_math.h"

// The real part is that of the cosine of asin z, but for a positive factor that it shares with z's.
// The other is the size of asin z's imaginary part.
LC_INLINE lc_complex128 lc_arc_sides(lc_complex128 z) {
    const double x = fabs(z.re);
    const double y = fabs(z.im);
    if (x > 0x1p500 || y > 0x1p500) return lc_complex(y, lc_log_size(z) + LC_LN2);
    if (x == 0) return lc_complex(1, asinh(y));
    const lc_complex128 below = lc_complex_sqrt(lc_complex(1 - x, y));
    const lc_complex128 above = lc_complex_sqrt(lc_complex(1 + x, y));
    return lc_complex(below.re * above.re + below.im * above.im,
                      asinh(below.re * above.im + below.im * above.re));
}

LC_INLINE lc_complex128 lc_complex_asin(lc_complex128 z) {
    const lc_complex128 sides = lc_arc_sides(z);
    return lc_complex(atan2(z.re, sides.re), copysign(sides.im, z.im));
}

LC_INLINE lc_complex128 lc_complex_acos(lc_complex128 z) {
    const lc_complex128 sides = lc_arc_sides(z);
    return lc_complex(atan2(sides.re, z.re), -copysign(sides.im, z.im));
}

LC_INLINE lc_complex128 lc_complex_asinh(lc_complex128 z) {
    return lc_swapped(lc_complex_asin(lc_swapped(z)));
}

LC_INLINE lc_complex128 lc_complex_acosh(lc_complex128 z) {
    const lc_complex128 arc = lc_complex_acos(z);
    return lc_complex(fabs(arc.im), z.im != z.im ? arc.re : copysign(arc.re, z.im));
}

// For parts that are not negative.
LC_INLINE lc_complex128 lc_first_quadrant_atanh(double x, double y) {
    if (x > 0x1p500 || y > 0x1p500) { // 1 / z, and a quarter turn
        const double half_size = lc_complex_abs(lc_complex(x / 2, y / 2));
        const double re = half_size == INFINITY ? 0 : x / half_size / 4 / half_size;
        return lc_complex(re, y != y || (x != x && y < INFINITY) ? NAN : M_PI / 2);
    }
    const double im = atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2;
    if (x == 0) return lc_complex(0, im);
    if (x == 1 && y < 0x1p-500) return lc_complex((LC_LN2 - log(y)) / 2, im);
    return lc_complex(log1p(4 * x / lc_squared_size(lc_complex(1 - x, y))) / 4, im);
}

LC_INLINE lc_complex128 lc_complex_atanh(lc_complex128 z) {
    const lc_complex128 sizes = lc_first_quadrant_atanh(fabs(z.re), fabs(z.im));
    return lc_complex(copysign(sizes.re, z.re), copysign(sizes.im, z.im));
}

LC_INLINE lc_complex128 lc_complex_atan(lc_complex128 z) {
    return lc_swapped(lc_complex_atanh(lc_swapped(z)));
}
