// Lua's values, and how elements hold them.
#pragma once

#include "array/dtype.h"

// Its kind is any but LC_UNSIGNED.
typedef struct {
    lc_kind kind;
    union {
        int64_t integer;
        double real;
    };
    double imaginary; // 0 unless it is complex
} lc_scalar;

static inline lc_scalar lc_integer(int64_t value) {
    return (lc_scalar){.kind = LC_SIGNED, .integer = value};
}
static inline lc_scalar lc_real(double value) {
    return (lc_scalar){.kind = LC_FLOAT, .real = value};
}
static inline lc_scalar lc_complex_scalar(double real, double imaginary) {
    return (lc_scalar){.kind = LC_COMPLEX, .real = real, .imaginary = imaginary};
}
// Its real part.
static inline double lc_scalar_real(lc_scalar value) {
    return value.kind == LC_FLOAT || value.kind == LC_COMPLEX ? value.real : (double)value.integer;
}

// The dtype that holds Lua values of some kinds, given a bit for each.
static inline lc_dtype lc_dtype_of_scalars(unsigned kinds) {
    if (kinds >> LC_COMPLEX & 1) return LC_COMPLEX128;
    if (kinds >> LC_FLOAT & 1) return LC_FLOAT64;
    return kinds >> LC_SIGNED & 1 ? LC_INT64 : LC_BOOL;
}

// Every integer fits uint64, which shares its bits with Lua's integers.
bool lc_integer_fits(int64_t value, lc_dtype dtype);

lc_scalar lc_scalar_load(lc_dtype dtype, const void *element);
// As in NumPy, a fraction is cut off for an integer dtype, and a value out of its range is refused.
lc_status lc_scalar_store(lc_dtype dtype, void *element, lc_scalar value);
