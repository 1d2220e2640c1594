// What <cstdint>, <cmath> and their kin put in namespace std. NVRTC has it all outside, and reads
// this in a fraction of the time that the toolkit's <cuda/std/cmath> takes.
#pragma once

#define LC_IN_STD(lc_a, lc_b, lc_c, lc_d) \
    using ::lc_a; \
    using ::lc_b; \
    using ::lc_c; \
    using ::lc_d;

namespace std {
LC_IN_STD(int8_t, int16_t, int32_t, int64_t)
LC_IN_STD(uint8_t, uint16_t, uint32_t, uint64_t)
LC_IN_STD(intptr_t, uintptr_t, size_t, ptrdiff_t)

LC_IN_STD(printf, malloc, memcpy, memset)
LC_IN_STD(abs, labs, llabs, fabs)
LC_IN_STD(fmin, fmax, fdim, fma)
LC_IN_STD(fmod, remainder, remquo, modf)
LC_IN_STD(floor, ceil, trunc, round)
LC_IN_STD(lround, llround, rint, nearbyint)
LC_IN_STD(sqrt, cbrt, hypot, pow)
LC_IN_STD(exp, exp2, expm1, frexp)
LC_IN_STD(log, log2, log10, log1p)
LC_IN_STD(logb, ilogb, ldexp, scalbn)
LC_IN_STD(sin, cos, tan, atan2)
LC_IN_STD(asin, acos, atan, copysign)
LC_IN_STD(sinh, cosh, tanh, nextafter)
LC_IN_STD(asinh, acosh, atanh, free)
LC_IN_STD(erf, erfc, lgamma, tgamma)
LC_IN_STD(isnan, isinf, isfinite, signbit)
LC_IN_STD(sqrtf, fabsf, fminf, fmaxf)
LC_IN_STD(expf, logf, powf, fmodf)
LC_IN_STD(sinf, cosf, floorf, ceilf)
} // namespace std

#undef LC_IN_STD
