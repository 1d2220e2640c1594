// Conversions between every two dtypes, and strided moves.
#include "array/portable/convert.h"
#include "cpu/chunk.h"
#include "cpu/vector_halves.h"
#include "cpu/vector_moves.h"

#define CAST_NAME(TO) LC_PASTE(cast_to_##TO##_from_, FROM)
#define CAST_ENTRY(TO, ...) CAST_NAME(TO),
#define CAST_LOOP(TO, name, type, ...) \
    static void CAST_NAME(TO)(void *out, const void *in, int64_t count) { \
        const int64_t done = HEAD_START(LC_##TO); \
        LC_SIMD for (int64_t i = done; i < count; i++) { \
            const __auto_type value = LOAD(((const STORED *)in)[i]); \
            ((type *)out)[i] = LC_TO_##TO(value); \
        } \
    }

#define LOAD(stored) (stored)
#define FROM int8
#define STORED int8_t
#include "cpu/vector.inc"
#define FROM int16
#define STORED int16_t
#include "cpu/vector.inc"
#define FROM int32
#define STORED int32_t
#include "cpu/vector.inc"
#define FROM int64
#define STORED int64_t
#include "cpu/vector.inc"
#define FROM uint8
#define STORED uint8_t
#include "cpu/vector.inc"
#define FROM uint16
#define STORED uint16_t
#include "cpu/vector.inc"
#define FROM uint32
#define STORED uint32_t
#include "cpu/vector.inc"
#define FROM uint64
#define STORED uint64_t
#include "cpu/vector.inc"
#define FROM float32
#ifdef __AVX2__
#define HEAD_START(to) ((to) == LC_FLOAT16 ? narrow_to_halves(out, in, count) : 0)
#endif
#define STORED float
#include "cpu/vector.inc"
#define FROM float64
#define STORED double
#include "cpu/vector.inc"
#undef LOAD

#define LOAD(stored) LC_PASTE(LC_PASTE(lc_, FROM), _to_float)(stored)
#define FROM float16
#ifdef __AVX2__
#define HEAD_START(to) ((to) == LC_FLOAT32 ? widen_halves(out, in, count) : 0)
#endif
#define STORED uint16_t
#include "cpu/vector.inc"
#define FROM bfloat16
#define STORED uint16_t
#include "cpu/vector.inc"

// A complex number converts only to these.
#define COMPLEX_CAST_LOOP(from, to, type, value) \
    static void cast_##from##_to_##to(void *out, const void *in, int64_t count) { \
        LC_INDEPENDENT for (int64_t i = 0; i < count; i++) { \
            const lc_##from z = ((const lc_##from *)in)[i]; \
            ((type *)out)[i] = (value); \
        } \
    }
#define COMPLEX_CASTS(from) \
    COMPLEX_CAST_LOOP(from, boolean, uint8_t, (z.re != 0) | (z.im != 0)) \
    COMPLEX_CAST_LOOP(from, complex64, lc_complex64, \
                      lc_complex_of_floats((float)z.re, (float)z.im)) \
    COMPLEX_CAST_LOOP(from, complex128, lc_complex128, LC_WIDENED(z)) \
    static const lc_cast_loop casts_from_##from[LC_DTYPE_COUNT] = { \
        [LC_BOOL] = cast_##from##_to_boolean, \
        [LC_COMPLEX64] = cast_##from##_to_complex64, \
        [LC_COMPLEX128] = cast_##from##_to_complex128, \
    };

COMPLEX_CASTS(complex64)
COMPLEX_CASTS(complex128)

#define casts_from_bool casts_from_uint8
#define CAST_ROW(NAME, name, ...) casts_from_##name,

const lc_element_table LC_LEVELLED(lc_element_loops) = {
    .cast = {LC_DTYPES(CAST_ROW)},
    .move = {MOVES_OF(uint8_t), MOVES_OF(uint16_t), MOVES_OF(uint32_t), MOVES_OF(uint64_t),
             MOVES_OF(lc_complex128)},
};
