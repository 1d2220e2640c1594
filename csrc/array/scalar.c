#include "array/scalar.h"

#include "array/portable/convert.h"

#include <inttypes.h>
#include <string.h>

bool lc_integer_fits(int64_t value, lc_dtype dtype) {
    const int64_t bits = 8 * lc_dtype_size(dtype);
    if (lc_is_inexact(dtype) || bits == 64) return true;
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
    case LC_COMPLEX64:
        return lc_complex_scalar(((const float *)element)[0], ((const float *)element)[1]);
    case LC_COMPLEX128:
        return lc_complex_scalar(((const double *)element)[0], ((const double *)element)[1]);
    default: return lc_integer(*(const int64_t *)element);
    }
}

// Rounds once to a float dtype.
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

// The whole part of a value, unless 64 bits of that dtype's sign cannot hold it.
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
    if (value.kind == LC_COMPLEX) LC_TRY(lc_check_conversion(LC_COMPLEX128, dtype));
    if (lc_is_inexact(dtype)) {
        const lc_dtype part = lc_part_dtype(dtype);
        store_real(part, element, lc_scalar_real(value));
        if (part != dtype) store_real(part, (char *)element + lc_dtype_size(part), value.imaginary);
        return LC_OK;
    }
    int64_t whole = value.integer;
    if (dtype == LC_BOOL) {
        whole = lc_scalar_real(value) != 0 || value.imaginary != 0;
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
