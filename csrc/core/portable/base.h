// Files in this folder compile both as C, for the CPU, and as CUDA C++, for the GPU. That is how
// the two devices come to give the same bits.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define LC_INLINE __device__ __forceinline__
#else
#define LC_INLINE static inline __attribute__((always_inline))
#endif

#define LC_MAX_DIMS 8

// X(NAME, name, storage type, kind)
#define LC_DTYPES(X) \
    X(BOOL, bool, uint8_t, BOOLEAN) \
    X(INT8, int8, int8_t, SIGNED) \
    X(INT16, int16, int16_t, SIGNED) \
    X(INT32, int32, int32_t, SIGNED) \
    X(INT64, int64, int64_t, SIGNED) \
    X(UINT8, uint8, uint8_t, UNSIGNED) \
    X(UINT16, uint16, uint16_t, UNSIGNED) \
    X(UINT32, uint32, uint32_t, UNSIGNED) \
    X(UINT64, uint64, uint64_t, UNSIGNED) \
    X(FLOAT16, float16, uint16_t, FLOAT) \
    X(BFLOAT16, bfloat16, uint16_t, FLOAT) \
    X(FLOAT32, float32, float, FLOAT) \
    X(FLOAT64, float64, double, FLOAT)

#define LC_DTYPE_CONSTANT(NAME, name, type, kind) LC_##NAME,
typedef enum { LC_DTYPES(LC_DTYPE_CONSTANT) LC_DTYPE_COUNT } lc_dtype;
