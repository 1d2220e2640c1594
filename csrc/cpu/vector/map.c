// The elementwise loops: core/portable/map_ops.h's table, once for each type.
#include "cpu/vector/loops.h"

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
VECTORISED(log1p)
VECTORISED(tan)
VECTORISED(tanh)
#endif
#endif

#include <tgmath.h>

#define LOOP_NAME(NAME) LC_PASTE(map_##NAME##_, T)
#define OUT_SAME T
#define OUT_TEST uint8_t
#define OUT_SELECT T

#define MAP_LOOP(NAME, inputs, result, domain, for_integers, for_floats) \
    LC_PASTE(IN_##domain##_, FAMILY) \
    (static void LOOP_NAME(NAME)(void *out, const void *xs, const void *ys, const void *zs, \
                                 int64_t count) { \
        LC_SIMD for (int64_t i = 0; i < count; i++) { \
            const T x = ((const T *)xs)[i]; \
            const T y __attribute__((unused)) = (inputs) > 1 ? ((const T *)ys)[i] : 0; \
            const T z __attribute__((unused)) = (inputs) > 2 ? ((const T *)zs)[i] : 0; \
            ((OUT_##result *)out)[i] = \
                (OUT_##result)(LC_PASTE(PICK_, FAMILY)(for_integers, for_floats)); \
        } \
    })
#define MAP_ENTRY(NAME, inputs, result, domain, ...) \
    LC_PASTE(IN_##domain##_, FAMILY)([LC_MAP_##NAME] = LOOP_NAME(NAME), )

#define PICK_integer(for_integers, for_floats) for_integers
#define PICK_real(for_integers, for_floats) for_floats
#define IN_ANY_integer(...) __VA_ARGS__
#define IN_ANY_real(...) __VA_ARGS__
#define IN_NUMBERS_integer(...) __VA_ARGS__
#define IN_NUMBERS_real(...) __VA_ARGS__
#define IN_INTEGERS_integer(...) __VA_ARGS__
#define IN_INTEGERS_real(...)
#define IN_FLOATS_integer(...)
#define IN_FLOATS_real(...) __VA_ARGS__

#define FAMILY integer
#define U uint32_t
#define T int8_t
#include "cpu/vector/map.inc"
#define T int16_t
#include "cpu/vector/map.inc"
#define T int32_t
#include "cpu/vector/map.inc"
#define T uint8_t
#include "cpu/vector/map.inc"
#define T uint16_t
#include "cpu/vector/map.inc"
#define T uint32_t
#include "cpu/vector/map.inc"
#undef U
#define U uint64_t
#define T int64_t
#include "cpu/vector/map.inc"
#define T uint64_t
#include "cpu/vector/map.inc"
#undef FAMILY

#define FAMILY real
#define T float
#include "cpu/vector/map.inc"
#define T double
#include "cpu/vector/map.inc"

const lc_map_loop *const LC_LEVELLED(map)[LC_DTYPE_COUNT] = {
    [LC_INT8] = maps_int8_t,     [LC_INT16] = maps_int16_t,   [LC_INT32] = maps_int32_t,
    [LC_INT64] = maps_int64_t,   [LC_UINT8] = maps_uint8_t,   [LC_UINT16] = maps_uint16_t,
    [LC_UINT32] = maps_uint32_t, [LC_UINT64] = maps_uint64_t, [LC_FLOAT32] = maps_float,
    [LC_FLOAT64] = maps_double,
};
