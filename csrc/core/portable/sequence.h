// Evenly spaced integers, exactly.
#pragma once

#include "core/portable/philox.h"

// first + floor(i * (whole + remainder / divisor)), modulo 2^64. `fraction` is remainder / divisor
// in units of 2^-64, rounded up; with no remainder it is 0.
typedef struct {
    uint64_t first, whole, remainder, divisor, fraction;
} lc_integer_steps;

LC_INLINE uint64_t lc_integer_at(const lc_integer_steps *steps, uint64_t i) {
    const uint64_t value = steps->first + i * steps->whole;
    if (steps->fraction == 0) return value;
    const uint64_t estimate = lc_high_product(i, steps->fraction); // right, or one too many
    const bool overshot = (int64_t)(i * steps->remainder - estimate * steps->divisor) < 0;
    return value + estimate - overshot;
}
