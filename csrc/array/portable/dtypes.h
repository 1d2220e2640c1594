// The dtypes. Portable headers, here and in the families, compile both as C, for the CPU, and as
// CUDA C++, for the GPU. That is how the two devices come to give the same bits.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define LC_INLINE __device__ __forceinline__
#define LC_OUT_OF_LINE static __device__ __noinline__
#define LC_UNROLLED _Pragma("unroll")
#define LC_ALIGNED(bytes) alignas(bytes)
#define LC_ALIGNED_ON_GPU(bytes) alignas(bytes)
#else
#define LC_INLINE static inline __attribute__((always_inline))
#define LC_OUT_OF_LINE static __attribute__((noinline, unused))
#define LC_UNROLLED _Pragma("GCC unroll 32")
#define LC_ALIGNED(bytes) __attribute__((aligned(bytes)))
#define LC_ALIGNED_ON_GPU(bytes)
#endif

#define LC_MAX_DIMS 8

typedef struct LC_ALIGNED_ON_GPU(8) {
    float re, im;
} lc_complex64;

typedef struct LC_ALIGNED_ON_GPU(16) {
    double re, im;
} lc_complex128;

// Room for an element of any dtype.
typedef struct LC_ALIGNED(16) {
    uint64_t words[2];
} lc_any_element;

typedef enum { LC_BOOLEAN, LC_SIGNED, LC_UNSIGNED, LC_FLOAT, LC_COMPLEX } lc_kind;

// X(NAME, name, stored type, kind, digits, exponent, working, accumulator, part, bits)
//   digits, exponent   the bits of each that a value, or a part of one, has; promotion goes by them
//   working            the dtype that its arithmetic is done in
//   accumulator        the one that its reductions are done in
//   part               that of its real part
//   bits               the one that stands for it in work that only moves or wraps bits
// clang-format off
#define LC_DTYPES(X) \
    X(BOOL,       bool,       uint8_t,       BOOLEAN,   1,  0, UINT8,      INT64,      BOOL,     UINT8) \
    X(INT8,       int8,       int8_t,        SIGNED,    7,  0, INT8,       INT64,      INT8,     UINT8) \
    X(INT16,      int16,      int16_t,       SIGNED,   15,  0, INT16,      INT64,      INT16,    UINT16) \
    X(INT32,      int32,      int32_t,       SIGNED,   31,  0, INT32,      INT64,      INT32,    UINT32) \
    X(INT64,      int64,      int64_t,       SIGNED,   63,  0, INT64,      INT64,      INT64,    UINT64) \
    X(UINT8,      uint8,      uint8_t,       UNSIGNED,  8,  0, UINT8,      INT64,      UINT8,    UINT8) \
    X(UINT16,     uint16,     uint16_t,      UNSIGNED, 16,  0, UINT16,     INT64,      UINT16,   UINT16) \
    X(UINT32,     uint32,     uint32_t,      UNSIGNED, 32,  0, UINT32,     INT64,      UINT32,   UINT32) \
    X(UINT64,     uint64,     uint64_t,      UNSIGNED, 64,  0, UINT64,     UINT64,     UINT64,   UINT64) \
    X(FLOAT16,    float16,    uint16_t,      FLOAT,    11,  5, FLOAT32,    FLOAT64,    FLOAT16,  UINT16) \
    X(BFLOAT16,   bfloat16,   uint16_t,      FLOAT,     8,  8, FLOAT32,    FLOAT64,    BFLOAT16, UINT16) \
    X(FLOAT32,    float32,    float,         FLOAT,    24,  8, FLOAT32,    FLOAT64,    FLOAT32,  UINT32) \
    X(FLOAT64,    float64,    double,        FLOAT,    53, 11, FLOAT64,    FLOAT64,    FLOAT64,  UINT64) \
    X(COMPLEX64,  complex64,  lc_complex64,  COMPLEX,  24,  8, COMPLEX64,  COMPLEX128, FLOAT32,  UINT64) \
    X(COMPLEX128, complex128, lc_complex128, COMPLEX,  53, 11, COMPLEX128, COMPLEX128, FLOAT64,  COMPLEX128)
// clang-format on

#define LC_DTYPE_CONSTANT(NAME, ...) LC_##NAME,
typedef enum { LC_DTYPES(LC_DTYPE_CONSTANT) LC_DTYPE_COUNT } lc_dtype;
