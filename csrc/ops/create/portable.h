// Evenly spaced numbers. Integers are exact.
#pragma once

#include "array/portable/integers.h"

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

// In int64, `integers`. In float64, first + i * step, but for the last element.
typedef struct {
    void *out; // contiguous
    int64_t size;
    lc_dtype dtype;
    lc_integer_steps integers;
    double first, step, last;
} lc_sequence_job;

LC_INLINE double lc_real_at(const lc_sequence_job *job, int64_t i) {
    return i == job->size - 1 ? job->last : job->first + (double)i * job->step;
}
