// What is known about each dtype, and single values of them.
#pragma once

#include "core/portable/base.h"
#include "core/status.h"

typedef enum { LC_BOOLEAN, LC_SIGNED, LC_UNSIGNED, LC_FLOAT } lc_kind;

typedef struct {
    const char *name;
    int size;
    lc_kind kind;
} lc_dtype_traits;

extern const lc_dtype_traits lc_dtypes[LC_DTYPE_COUNT];

static inline const char *lc_dtype_name(lc_dtype dtype) { return lc_dtypes[dtype].name; }
static inline int64_t lc_dtype_size(lc_dtype dtype) { return lc_dtypes[dtype].size; }
static inline lc_kind lc_dtype_kind(lc_dtype dtype) { return lc_dtypes[dtype].kind; }
static inline bool lc_is_float(lc_dtype dtype) { return lc_dtype_kind(dtype) == LC_FLOAT; }
static inline bool lc_is_half(lc_dtype dtype) {
    return dtype == LC_FLOAT16 || dtype == LC_BFLOAT16;
}

// The unsigned dtype of the same size, for work that only moves or wraps bits.
lc_dtype lc_bits_dtype(lc_dtype dtype);

// NumPy's result_type. bfloat16 promotes as float16 does, and the two together give float32.
lc_dtype lc_promote(lc_dtype a, lc_dtype b);

// A Lua value: its kind is LC_BOOLEAN, LC_SIGNED or LC_FLOAT.
typedef struct {
    lc_kind kind;
    union {
        int64_t integer;
        double real;
    };
} lc_scalar;

static inline lc_scalar lc_integer(int64_t value) {
    return (lc_scalar){.kind = LC_SIGNED, .integer = value};
}
static inline lc_scalar lc_real(double value) {
    return (lc_scalar){.kind = LC_FLOAT, .real = value};
}
static inline double lc_scalar_real(lc_scalar value) {
    return value.kind == LC_FLOAT ? value.real : (double)value.integer;
}

// Every integer fits uint64, which shares its bits with Lua's integers.
bool lc_integer_fits(int64_t value, lc_dtype dtype);

lc_scalar lc_scalar_load(lc_dtype dtype, const void *element);
// As in NumPy, a fraction is cut off for an integer dtype, and a value out of its range is refused.
lc_status lc_scalar_store(lc_dtype dtype, void *element, lc_scalar value);
