// The elementwise loops: portable.h's table, once for each type.
#include "ops/elementwise/map.h"

#include <math.h>
#include <string.h>

// glibc has vector forms of these, good to 4 units in the last place, but declares them only under
// -ffast-math.
#if defined(LC_WITH_LIBMVEC) && !defined(__clang__)
#define VECTORISED(name) \
    __attribute__((simd("notinbranch"))) __typeof__(name) name; \
    __attribute__((simd("notinbranch"))) __typeof__(name##f) name##f;
VECTORISED(exp)
VECTORISED(log)
VECTORISED(pow)
VECTORISED(sin)
VECTORISED(cos)
#if __GLIBC_PREREQ(2, 35)
VECTORISED(acos)
VECTORISED(acosh)
VECTORISED(asin)
VECTORISED(asinh)
VECTORISED(atan)
VECTORISED(atan2)
VECTORISED(atanh)
VECTORISED(cbrt)
VECTORISED(cosh)
VECTORISED(erf)
VECTORISED(erfc)
VECTORISED(exp2)
VECTORISED(expm1)
VECTORISED(log10)
VECTORISED(log1p)
VECTORISED(log2)
VECTORISED(sinh)
VECTORISED(tan)
VECTORISED(tanh)
#define HAS_VECTOR_EXP2
#endif
#endif

#include <tgmath.h>

// What the shortcuts share. A type's `shortcut` is given each row's elements first, and gives
// whether it has done them.
#define NAMED(name) LC_PASTE(name##_, T)

#define IF_SIZE(bytes, size, type, otherwise) \
    __builtin_choose_expr((bytes) == (size), (type)0, otherwise)
#define UNSIGNED_OF(bytes) \
    __typeof__(IF_SIZE( \
        bytes, 1, uint8_t, \
        IF_SIZE(bytes, 2, uint16_t, \
                IF_SIZE(bytes, 4, uint32_t, IF_SIZE(bytes, 8, uint64_t, (__uint128_t)0)))))
#define BY_WIDTH(for_float, for_double) \
    __builtin_choose_expr(sizeof(PART_TYPE) == sizeof(float), for_float, for_double)
#define PIECE (8 * (int64_t)(LC_VECTOR_BYTES / sizeof(T)))

enum { WORTH_PREPARING = 32 }; // elements, for a divisor or a count that they all share

// Whether all the elements are the same, as those of a Lua number or a broadcast column are.
static bool is_uniform(const void *values, size_t size, int64_t count) {
    return memcmp(values, (const char *)values + size, (size_t)(count - 1) * size) == 0;
}

#include "ops/elementwise/vector_power.inc"

// The rows that the library's vector forms serve. A loop would do its last few elements with their
// scalar forms, whose bits differ, so it does those in a vector of their own: no value then depends
// on where it lies.
#define IS_ROW(NAME, OTHER) (LC_MAP_##NAME == LC_MAP_##OTHER)
#define IS_AMONG(NAME, FIRST, LAST) \
    (LC_MAP_##NAME >= LC_MAP_##FIRST && LC_MAP_##NAME <= LC_MAP_##LAST)
#define IS_FROM_LIBRARY(NAME) \
    (LC_PASTE(IS_REAL_, FAMILY) && (IS_ROW(NAME, POW) || IS_ROW(NAME, ANGLE) || \
                                    IS_AMONG(NAME, EXP, TANH) || IS_AMONG(NAME, CBRT, LGAMMA)))
#define IS_REAL_integer false
#define IS_REAL_real true
#define IS_REAL_pair false

static __attribute__((noinline)) void run_padded(lc_map_loop loop, size_t size, char *out,
                                                 const char *xs, const char *ys, int64_t count) {
    const size_t whole = (size_t)count * size / LC_VECTOR_BYTES * LC_VECTOR_BYTES;
    const size_t rest = (size_t)count * size - whole;
    _Alignas(LC_VECTOR_BYTES) char last[3][LC_VECTOR_BYTES];
    for (size_t at = 0; at < LC_VECTOR_BYTES; at += sizeof(float)) {
        const size_t from = whole + (at < rest ? at : at & (size - 1)); // it repeats the first
        memcpy(&last[1][at], xs + from, sizeof(float));
        memcpy(&last[2][at], ys + from, sizeof(float));
    }
    loop(out, xs, ys, ys, (int64_t)(whole / size));
    loop(last[0], last[1], last[2], last[2], (int64_t)(LC_VECTOR_BYTES / size));
    memcpy(out + whole, last[0], rest);
}

#define LOOP_NAME(NAME) LC_PASTE(map_##NAME##_, T)

#define STORE_AS(type, value) ((type *)out)[i] = (type)(value)
#define STORE_PAIR(value) \
    const __auto_type pair = (value); \
    ((PART_TYPE *)out)[2 * i] = (PART_TYPE)pair.re; \
    ((PART_TYPE *)out)[2 * i + 1] = (PART_TYPE)pair.im
#define STORE_SAME(value) LC_PASTE(STORE_, FAMILY)(value)
#define STORE_SELECT STORE_SAME
#define STORE_TEST(value) STORE_AS(uint8_t, value)
#define STORE_PART(value) STORE_AS(PART_TYPE, value)

#define MAP_LOOP(NAME, inputs, result, column) \
    LC_WHEN(column) \
    (static void LOOP_NAME(NAME)(void *out, const void *xs, const void *ys, const void *zs, \
                                 int64_t count) { \
        if (IS_FROM_LIBRARY(NAME) && count % (int64_t)(LC_VECTOR_BYTES / sizeof(T)) != 0) { \
            run_padded(LOOP_NAME(NAME), sizeof(T), out, xs, (inputs) > 1 ? ys : xs, count); \
            return; \
        } \
        if (NAMED(shortcut)(LC_MAP_##NAME, out, xs, ys, count)) return; \
        LC_PASTE(EACH_, FAMILY) for (int64_t i = 0; i < count; i++) { \
            const T x = ((const T *)xs)[i]; \
            const T y __attribute__((unused)) = ((const T *)((inputs) > 1 ? ys : xs))[i]; \
            const T z __attribute__((unused)) = ((const T *)((inputs) > 2 ? zs : xs))[i]; \
            STORE_##result(LC_EXPRESSION(column)); \
        } \
    })
#define MAP_ENTRY(NAME, column) LC_WHEN(column)([LC_MAP_##NAME] = LOOP_NAME(NAME), )

#define COLUMN(...) LC_PASTE(COLUMN_, FAMILY)(__VA_ARGS__)
#define LOOP_OF_ROW(NAME, name, inputs, rule, result, ...) \
    MAP_LOOP(NAME, inputs, result, COLUMN(__VA_ARGS__))
#define ENTRY_OF_ROW(NAME, name, inputs, rule, result, ...) MAP_ENTRY(NAME, COLUMN(__VA_ARGS__))

#define COLUMN_integer(integers, floats, complexes) integers
#define COLUMN_real(integers, floats, complexes) floats
#define COLUMN_pair(integers, floats, complexes) complexes
#define STORE_integer(value) STORE_AS(T, value)
#define STORE_real(value) STORE_AS(T, value)
#define STORE_pair STORE_PAIR
#define EACH_integer LC_SIMD
#define EACH_real LC_SIMD
#define EACH_pair LC_INDEPENDENT

#define PART_TYPE T
#define FAMILY integer
#define SHORTCUTS "ops/elementwise/vector_integer.inc"
#define U uint32_t
#define T int8_t
#include "ops/elementwise/vector.inc"
#define T int16_t
#include "ops/elementwise/vector.inc"
#define T int32_t
#include "ops/elementwise/vector.inc"
#define T uint8_t
#include "ops/elementwise/vector.inc"
#define T uint16_t
#include "ops/elementwise/vector.inc"
#define T uint32_t
#include "ops/elementwise/vector.inc"
#undef U
#define U uint64_t
#define T int64_t
#include "ops/elementwise/vector.inc"
#define T uint64_t
#include "ops/elementwise/vector.inc"
#undef FAMILY
#undef SHORTCUTS

#define FAMILY real
#define SHORTCUTS "ops/elementwise/vector_real.inc"
#define T float
#include "ops/elementwise/vector.inc"
#define T double
#include "ops/elementwise/vector.inc"
#undef FAMILY
#undef SHORTCUTS
#undef PART_TYPE

#define FAMILY pair
#define SHORTCUTS "ops/elementwise/vector_complex.inc"
#define PART_TYPE float
#define T lc_complex64
#include "ops/elementwise/vector.inc"
#undef PART_TYPE
#define PART_TYPE double
#define T lc_complex128
#include "ops/elementwise/vector.inc"

const lc_map_table LC_LEVELLED(lc_map_loops) = {{
    [LC_INT8] = maps_int8_t,
    [LC_INT16] = maps_int16_t,
    [LC_INT32] = maps_int32_t,
    [LC_INT64] = maps_int64_t,
    [LC_UINT8] = maps_uint8_t,
    [LC_UINT16] = maps_uint16_t,
    [LC_UINT32] = maps_uint32_t,
    [LC_UINT64] = maps_uint64_t,
    [LC_FLOAT32] = maps_float,
    [LC_FLOAT64] = maps_double,
    [LC_COMPLEX64] = maps_lc_complex64,
    [LC_COMPLEX128] = maps_lc_complex128,
}};
