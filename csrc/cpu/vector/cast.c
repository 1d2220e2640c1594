// Conversions between every two dtypes, and strided moves.
#include "core/portable/convert.h"
#include "cpu/vector/loops.h"

#define CAST_NAME(TO) LC_PASTE(cast_to_##TO##_from_, FROM)
#define CAST_ENTRY(TO, ...) CAST_NAME(TO),
#define CAST_LOOP(TO, name, type, kind) \
    static void CAST_NAME(TO)(void *out, const void *in, int64_t count) { \
        LC_SIMD for (int64_t i = 0; i < count; i++) { \
            const __auto_type value = LOAD(((const STORED *)in)[i]); \
            ((type *)out)[i] = LC_TO_##TO(value); \
        } \
    }

#define LOAD(stored) (stored)
#define FROM int8
#define STORED int8_t
#include "cpu/vector/cast.inc"
#define FROM int16
#define STORED int16_t
#include "cpu/vector/cast.inc"
#define FROM int32
#define STORED int32_t
#include "cpu/vector/cast.inc"
#define FROM int64
#define STORED int64_t
#include "cpu/vector/cast.inc"
#define FROM uint8
#define STORED uint8_t
#include "cpu/vector/cast.inc"
#define FROM uint16
#define STORED uint16_t
#include "cpu/vector/cast.inc"
#define FROM uint32
#define STORED uint32_t
#include "cpu/vector/cast.inc"
#define FROM uint64
#define STORED uint64_t
#include "cpu/vector/cast.inc"
#define FROM float32
#define STORED float
#include "cpu/vector/cast.inc"
#define FROM float64
#define STORED double
#include "cpu/vector/cast.inc"
#undef LOAD

#define LOAD(stored) LC_PASTE(LC_PASTE(lc_, FROM), _to_float)(stored)
#define FROM float16
#define STORED uint16_t
#include "cpu/vector/cast.inc"
#define FROM bfloat16
#define STORED uint16_t
#include "cpu/vector/cast.inc"

#define casts_from_bool casts_from_uint8
#define CAST_ROW(NAME, name, ...) casts_from_##name,
const lc_cast_loop *const LC_LEVELLED(cast)[LC_DTYPE_COUNT] = {LC_DTYPES(CAST_ROW)};

#define MOVE_LOOP(type) \
    static void move_##type(void *to, int64_t to_stride, const void *from, int64_t from_stride, \
                            int64_t count) { \
        if (to_stride == 1 && from_stride == 0) { \
            const type value = *(const type *)from; \
            LC_SIMD for (int64_t i = 0; i < count; i++)((type *)to)[i] = value; \
            return; \
        } \
        _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i++) { \
            ((type *)to)[i * to_stride] = ((const type *)from)[i * from_stride]; \
        } \
    }

MOVE_LOOP(uint8_t)
MOVE_LOOP(uint16_t)
MOVE_LOOP(uint32_t)
MOVE_LOOP(uint64_t)

const lc_move_loop LC_LEVELLED(move)[4] = {move_uint8_t, move_uint16_t, move_uint32_t,
                                           move_uint64_t};
