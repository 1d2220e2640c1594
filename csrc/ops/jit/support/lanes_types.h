// Vectors of LC_WIDTH lanes, which the kernel sets so that its widest type fills a register.
// <immintrin.h> would take longer to read than a kernel takes to compile, so the levels' headers
// name the few instructions that GCC's and Clang's vector extensions lack.
#pragma once

#include "ops/jit/support/cpu.h"

enum { LC_LANES = 2 * LC_WIDTH };

// Whether a vector of 64-bit lanes fits a register. If not, only conversions use one.
#define LC_IS_WIDE (8 * LC_WIDTH <= LC_VECTOR_BYTES)

#define LC_VECTOR_OF(T) T __attribute__((vector_size(LC_WIDTH * sizeof(T))))

#define LC_VECTOR_TYPE(type, T) \
    typedef T lc_lane_##type; \
    typedef LC_VECTOR_OF(T) lc_##type;
LC_VECTOR_TYPE(i32, int32_t)
LC_VECTOR_TYPE(u32, uint32_t)
LC_VECTOR_TYPE(f32, float)
LC_VECTOR_TYPE(i64, int64_t)
LC_VECTOR_TYPE(u64, uint64_t)
LC_VECTOR_TYPE(f64, double)

#define LC_SPLAT(type, x) ((lc_lane_##type)(x) - (lc_##type){0})
#define LC_CONVERT(type, vector) __builtin_convertvector(vector, lc_##type)

LC_INLINE lc_i32 lc_lane_numbers(void) {
    const union {
        int32_t at[16];
        lc_i32 all;
    } numbers = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
    return numbers.all;
}

// A half's lanes of a value that is `base` in lane 0, and grows by `step` a lane.
#define LC_STEPPING(type, base, step, first_lane) \
    (LC_SPLAT(type, base) + LC_CONVERT(type, (lc_lane_numbers() + (first_lane)) * (step)))

// X(T, the type that it loads as, the type that it is stored from, ...) for the elements that fill
// a lane, and for those that are widened to one.
#if LC_IS_WIDE
#define LC_IF_WIDE(...) __VA_ARGS__
#else
#define LC_IF_WIDE(...)
#endif
#define LC_WORD_ELEMENTS(X) \
    X(int32_t, i32, i32, "d") \
    X(uint32_t, u32, i32, "d") \
    X(float, f32, f32, "d") \
    LC_IF_WIDE(X(int64_t, i64, i64, "q") X(uint64_t, i64, i64, "q") X(double, f64, f64, "q"))
#define LC_NARROW_ELEMENTS(X) \
    X(int8_t, "sxb", "b") X(uint8_t, "zxb", "b") X(int16_t, "sxw", "w") X(uint16_t, "zxw", "w")

// As an instruction's operand: a half's elements, and all that an address leads to.
#define LC_RUN_AT(T, address) (*(T(*)[LC_WIDTH])(address))
#ifdef __clang__ // which wants a length, but takes any such operand to reach all of memory
#define LC_ALL_AT(T, address) (*(const T *)(address))
#else
#define LC_ALL_AT(T, address) (*(const T(*)[])(address))
#endif
