// What is known about each dtype: portable/dtypes.h's table, and what follows from it.
#pragma once

#include "array/portable/dtypes.h"
#include "base/status.h"

typedef struct {
    const char *name;
    int size;
    lc_kind kind;
    int digits, exponent;
    lc_dtype working, accumulator, part, bits;
} lc_dtype_traits;

extern const lc_dtype_traits lc_dtypes[LC_DTYPE_COUNT];

static inline const char *lc_dtype_name(lc_dtype dtype) { return lc_dtypes[dtype].name; }
static inline int64_t lc_dtype_size(lc_dtype dtype) { return lc_dtypes[dtype].size; }
static inline lc_kind lc_dtype_kind(lc_dtype dtype) { return lc_dtypes[dtype].kind; }
static inline lc_dtype lc_working_dtype(lc_dtype dtype) { return lc_dtypes[dtype].working; }
static inline lc_dtype lc_part_dtype(lc_dtype dtype) { return lc_dtypes[dtype].part; }
static inline lc_dtype lc_bits_dtype(lc_dtype dtype) { return lc_dtypes[dtype].bits; }

static inline bool lc_is_integer(lc_dtype dtype) {
    return lc_dtype_kind(dtype) == LC_SIGNED || lc_dtype_kind(dtype) == LC_UNSIGNED;
}
static inline bool lc_is_float(lc_dtype dtype) { return lc_dtype_kind(dtype) == LC_FLOAT; }
static inline bool lc_is_complex(lc_dtype dtype) { return lc_dtype_kind(dtype) == LC_COMPLEX; }
// Float or complex.
static inline bool lc_is_inexact(lc_dtype dtype) { return lc_dtypes[dtype].exponent > 0; }
// A float with no arithmetic of its own.
static inline bool lc_is_half(lc_dtype dtype) {
    return lc_is_float(dtype) && lc_working_dtype(dtype) != dtype;
}

typedef uint32_t lc_dtype_set; // a bit a dtype
_Static_assert(LC_DTYPE_COUNT <= 32, "a set has a bit for each");

// NumPy's result_type. bfloat16 promotes as float16 does, and the two together give float32. Three
// dtypes may give less than they would two at a time: int16, uint16 and float32 give float32.
lc_dtype lc_promote_several(lc_dtype_set dtypes);

static inline lc_dtype lc_promote(lc_dtype a, lc_dtype b) {
    return a == b ? a : lc_promote_several(1U << a | 1U << b);
}

// The same for any number, where nearly always there is one; bool for none.
static inline lc_dtype lc_promote_all(lc_dtype_set dtypes) {
    if (dtypes & (dtypes - 1)) return lc_promote_several(dtypes);
    return dtypes ? (lc_dtype)__builtin_ctz(dtypes) : LC_BOOL;
}

// For what rests on an order, given the name of a complex dtype.
#define LC_UNORDERED "want real numbers, got %s, which has no order (take .real or cu.abs)"

// Fails if converting would drop imaginary parts. To bool it does not.
lc_status lc_check_conversion(lc_dtype from, lc_dtype to);
