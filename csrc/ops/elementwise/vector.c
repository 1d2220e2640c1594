// The elementwise loops: portable.h's table, once for each type.
#include "ops/elementwise/map.h"

#include <math.h>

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
VECTORISED(asin)
VECTORISED(atan2)
VECTORISED(log10)
VECTORISED(log1p)
VECTORISED(log2)
VECTORISED(tan)
VECTORISED(tanh)
#endif
#endif

#include <tgmath.h>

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

#define FAMILY real
#define T float
#include "ops/elementwise/vector.inc"
#define T double
#include "ops/elementwise/vector.inc"
#undef FAMILY
#undef PART_TYPE

#define FAMILY pair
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
