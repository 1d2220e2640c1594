#include "core/dtype.h"

#include "core/portable/convert.h"

#include <inttypes.h>
#include <string.h>

#define TRAITS(NAME, name, type, kind) {#name, sizeof(type), LC_##kind},
const lc_dtype_traits lc_dtypes[LC_DTYPE_COUNT] = {LC_DTYPES(TRAITS)};

// Integer dtypes are listed by size, so `narrowest` and a size name one.
static lc_dtype integer_dtype(lc_dtype narrowest, int64_t size) {
    return (lc_dtype)((int)narrowest + __builtin_ctzll((uint64_t)size));
}

lc_dtype lc_bits_dtype(lc_dtype dtype) { return integer_dtype(LC_UINT8, lc_dtype_size(dtype)); }

lc_dtype lc_promote(lc_dtype a, lc_dtype b) {
    if (a == b) return a;
    if (a > b) return lc_promote(b, a);
    if (a == LC_BOOL) return b;
    if (lc_is_half(a) && lc_is_half(b)) return LC_FLOAT32;
    if (lc_dtype_kind(a) == lc_dtype_kind(b)) return b;
    if (lc_is_float(b)) {
        if (lc_dtype_size(b) > lc_dtype_size(a)) return b;
        return lc_dtype_size(a) == 2 ? LC_FLOAT32 : LC_FLOAT64;
    }
    if (lc_dtype_size(a) > lc_dtype_size(b)) return a; // a is signed and b unsigned
    return b == LC_UINT64 ? LC_FLOAT64 : integer_dtype(LC_INT8, 2 * lc_dtype_size(b));
}

bool lc_integer_fits(int64_t value, lc_dtype dtype) {
    const int64_t bits = 8 * lc_dtype_size(dtype);
    if (bits == 64 || lc_is_float(dtype)) return true;
    if (dtype == LC_BOOL) return value == 0 || value == 1;
    const int64_t low = lc_dtype_kind(dtype) == LC_SIGNED ? -((int64_t)1 << (bits - 1)) : 0;
    return value >= low && value < low + ((int64_t)1 << bits);
}

lc_scalar lc_scalar_load(lc_dtype dtype, const void *element) {
    switch (dtype) {
    case LC_BOOL: return (lc_scalar){.kind = LC_BOOLEAN, .integer = *(const uint8_t *)element != 0};
    case LC_INT8: return lc_integer(*(const int8_t *)element);
    case LC_INT16: return lc_integer(*(const int16_t *)element);
    case LC_INT32: return lc_integer(*(const int32_t *)element);
    case LC_UINT8: return lc_integer(*(const uint8_t *)element);
    case LC_UINT16: return lc_integer(*(const uint16_t *)element);
    case LC_UINT32: return lc_integer(*(const uint32_t *)element);
    case LC_FLOAT16: return lc_real(lc_float16_to_float(*(const uint16_t *)element));
    case LC_BFLOAT16: return lc_real(lc_bfloat16_to_float(*(const uint16_t *)element));
    case LC_FLOAT32: return lc_real(*(const float *)element);
    case LC_FLOAT64: return lc_real(*(const double *)element);
    default: return lc_integer(*(const int64_t *)element);
    }
}

static void store_real(lc_dtype dtype, void *element, double value) {
    if (dtype == LC_FLOAT64) {
        *(double *)element = value;
    } else if (dtype == LC_FLOAT32) {
        *(float *)element = (float)value;
    } else if (dtype == LC_FLOAT16) {
        *(uint16_t *)element = lc_float_to_float16(lc_narrow_for_half(value));
    } else {
        *(uint16_t *)element = lc_float_to_bfloat16(lc_narrow_for_half(value));
    }
}

static lc_status cut_fraction(double value, lc_dtype dtype, int64_t *whole) {
    if (dtype == LC_UINT64 && value > -1 && value < 0x1p64) {
        *whole = (int64_t)(uint64_t)value;
    } else if (dtype != LC_UINT64 && value >= -0x1p63 && value < 0x1p63) {
        *whole = (int64_t)value;
    } else {
        return LC_FAIL(LC_INVALID, "%.17g is out of range for %s", value, lc_dtype_name(dtype));
    }
    return LC_OK;
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "narrow values are an int64's first bytes");

lc_status lc_scalar_store(lc_dtype dtype, void *element, lc_scalar value) {
    if (lc_is_float(dtype)) {
        store_real(dtype, element, lc_scalar_real(value));
        return LC_OK;
    }
    int64_t whole = value.integer;
    if (dtype == LC_BOOL) {
        whole = lc_scalar_real(value) != 0;
    } else if (value.kind == LC_FLOAT) {
        LC_TRY(cut_fraction(value.real, dtype, &whole));
    }
    if (!lc_integer_fits(whole, dtype)) {
        return LC_FAIL(LC_INVALID, "%" PRId64 " is out of range for %s", whole,
                       lc_dtype_name(dtype));
    }
    memcpy(element, &whole, (size_t)lc_dtype_size(dtype));
    return LC_OK;
}
