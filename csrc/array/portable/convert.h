// Conversions that C leaves out or leaves undefined. All are free of branches, so loops vectorise.
#pragma once

#include "array/portable/dtypes.h"

typedef union {
    float value;
    uint32_t bits;
} lc_float_bits;

LC_INLINE uint32_t lc_bits_of(float value) {
    lc_float_bits both;
    both.value = value;
    return both.bits;
}

LC_INLINE float lc_float_of(uint32_t bits) {
    lc_float_bits both;
    both.bits = bits;
    return both.value;
}

typedef union {
    double value;
    uint64_t bits;
} lc_double_bits;

LC_INLINE uint64_t lc_bits_of_double(double value) {
    lc_double_bits both;
    both.value = value;
    return both.bits;
}

LC_INLINE double lc_double_of(uint64_t bits) {
    lc_double_bits both;
    both.bits = bits;
    return both.value;
}

LC_INLINE float lc_float16_to_float(uint16_t half) {
#ifdef __CUDACC__
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
    return value;
#else
    const uint32_t magnitude = half & 0x7fffU;
    const uint32_t normal = (magnitude << 13) + ((magnitude >= 0x7c00U ? 224U : 112U) << 23);
    const uint32_t subnormal = lc_bits_of((float)(int32_t)magnitude * 0x1p-24F);
    return lc_float_of((magnitude < 0x400U ? subnormal : normal) | (half & 0x8000U) << 16);
#endif
}

LC_INLINE uint16_t lc_float_to_float16(float value) {
#ifdef __CUDACC__
    uint16_t half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    return half;
#else
    const uint32_t magnitude = lc_bits_of(value) & 0x7fffffffU;
    // At 0.5 a float's last place is 2^-24, a subnormal half's: the addition does the rounding.
    const uint32_t subnormal = lc_bits_of(lc_float_of(magnitude) + 0.5F) - lc_bits_of(0.5F);
    const uint32_t normal = (magnitude - (112U << 23) + 0xfffU + (magnitude >> 13 & 1U)) >> 13;
    const uint32_t beyond = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
    const uint32_t finite = magnitude < 113U << 23 ? subnormal : normal;
    return (uint16_t)((magnitude >= 143U << 23 ? beyond : finite) |
                      (lc_bits_of(value) >> 16 & 0x8000U));
#endif
}

LC_INLINE float lc_bfloat16_to_float(uint16_t half) { return lc_float_of((uint32_t)half << 16); }

LC_INLINE uint16_t lc_float_to_bfloat16(float value) {
    const uint32_t bits = lc_bits_of(value);
    const uint32_t rounded = (bits + 0x7fffU + (bits >> 16 & 1U)) >> 16;
    return (uint16_t)(value != value ? 0x7fc0U : rounded);
}

// Rounds to odd, so that rounding the result to 16 bits equals rounding `value` once.
LC_INLINE float lc_narrow_for_half(double value) {
    const float nearest = (float)value;
    const double back = nearest;
    const uint32_t overshot = (value < 0 ? back < value : back > value);
    return lc_float_of((lc_bits_of(nearest) - overshot) | (uint32_t)(back != value));
}

LC_INLINE lc_complex128 lc_complex(double re, double im) {
    const lc_complex128 z = {re, im};
    return z;
}

LC_INLINE lc_complex64 lc_complex_of_floats(float re, float im) {
    const lc_complex64 z = {re, im};
    return z;
}

// Either kind of complex number, as a complex128.
#define LC_WIDENED(z) lc_complex((z).re, (z).im)

#ifdef __CUDACC__
#define LC_TYPE_OF(v) decltype((v) + 0)
#else
#define LC_TYPE_OF(v) __typeof__((v) + 0)
#endif
#define LC_IS_FLOAT(v) ((LC_TYPE_OF(v))0.5 > 0)

// Float to integer: towards zero, values out of range stop at its ends, and NaN gives 0.
#define LC_SATURATE(type, v, low, high) \
    ((v) >= (LC_TYPE_OF(v))(high) ? (type)(high) \
     : (v) > (LC_TYPE_OF(v))(low) ? (type)(v) \
     : (v) == (v)                 ? (type)(low) \
                                  : (type)0)
#define LC_TO_INTEGER(type, v, low, high) \
    (LC_IS_FLOAT(v) ? LC_SATURATE(type, (v)*1.0F, low, high) : (type)(v))
#define LC_BEFORE_HALF(v) \
    (sizeof(v) <= (LC_IS_FLOAT(v) ? 4 : 2) ? (float)(v) : lc_narrow_for_half((double)(v)))

// LC_TO_<DTYPE>(v) is the stored form of any real C number. Between integers it wraps.
#define LC_TO_BOOL(v) ((uint8_t)((v) != 0))
#define LC_TO_INT8(v) LC_TO_INTEGER(int8_t, v, INT8_MIN, INT8_MAX)
#define LC_TO_INT16(v) LC_TO_INTEGER(int16_t, v, INT16_MIN, INT16_MAX)
#define LC_TO_INT32(v) LC_TO_INTEGER(int32_t, v, INT32_MIN, INT32_MAX)
#define LC_TO_INT64(v) LC_TO_INTEGER(int64_t, v, INT64_MIN, INT64_MAX)
#define LC_TO_UINT8(v) LC_TO_INTEGER(uint8_t, v, 0, UINT8_MAX)
#define LC_TO_UINT16(v) LC_TO_INTEGER(uint16_t, v, 0, UINT16_MAX)
#define LC_TO_UINT32(v) LC_TO_INTEGER(uint32_t, v, 0, UINT32_MAX)
#define LC_TO_UINT64(v) LC_TO_INTEGER(uint64_t, v, 0, UINT64_MAX)
#define LC_TO_FLOAT16(v) lc_float_to_float16(LC_BEFORE_HALF(v))
#define LC_TO_BFLOAT16(v) lc_float_to_bfloat16(LC_BEFORE_HALF(v))
#define LC_TO_FLOAT32(v) ((float)(v))
#define LC_TO_FLOAT64(v) ((double)(v))
#define LC_TO_COMPLEX64(v) lc_complex_of_floats((float)(v), 0)
#define LC_TO_COMPLEX128(v) lc_complex((double)(v), 0)
