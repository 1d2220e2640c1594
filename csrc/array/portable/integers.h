// Lua's integer operators, defined for every operand: none of them traps.
#pragma once

#include "array/portable/dtypes.h"

// Floor division. By zero it gives 0, and the smallest integer over -1 wraps to itself.
LC_INLINE uint64_t lc_floor_divide(uint64_t a, uint64_t b, bool is_signed) {
    const int64_t x = (int64_t)a;
    const int64_t y = (int64_t)b;
    if (b == 0) return 0;
    if (!is_signed) return a / b;
    if (y == -1) return 0 - a;
    return (uint64_t)(x / y - (x % y != 0 && (x < 0) != (y < 0)));
}

// The remainder has the divisor's sign. By zero it is 0.
LC_INLINE uint64_t lc_floor_modulo(uint64_t a, uint64_t b, bool is_signed) {
    return b == 0 ? 0 : a - lc_floor_divide(a, b, is_signed) * b;
}

// A logical shift of a value `bits` wide. A negative count goes the other way, and a count of the
// whole width or more gives 0.
LC_INLINE uint64_t lc_shift(uint64_t value, uint64_t count, bool left, int bits, bool is_signed) {
    const bool reversed = is_signed && (int64_t)count < 0;
    const uint64_t distance = reversed ? 0 - count : count;
    const uint64_t own = value << (64 - bits) >> (64 - bits);
    const uint64_t shifted = left != reversed ? own << (distance & 63) : own >> (distance & 63);
    return distance < (uint64_t)bits ? shifted : 0;
}

// The upper half of a 128-bit product.
LC_INLINE uint64_t lc_high_product(uint64_t a, uint64_t b) {
#ifdef __CUDACC__
    return __umul64hi(a, b);
#else
    return (uint64_t)((__uint128_t)a * b >> 64);
#endif
}
