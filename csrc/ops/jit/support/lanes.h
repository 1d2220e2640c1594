// What a kernel that runs in lanes calls, at every vector level. It is compiled with -fwrapv.
#pragma once

#include "ops/jit/support/lanes_types.h"

#if LC_VECTOR_BYTES == 64
#include "ops/jit/support/lanes_avx512.h"
#else
#include "ops/jit/support/lanes_masks.h"
#endif

typedef lc_mask lc_bool;

LC_INLINE bool lc_any(lc_mask mask) { return lc_bits(mask) != 0; }
// A bit for each lane of the two halves.
LC_INLINE uint64_t lc_both(lc_mask a, lc_mask b) { return lc_bits(a) | lc_bits(b) << LC_WIDTH; }

LC_INLINE lc_mask lc_select_bool(lc_mask mask, lc_mask if_set, lc_mask if_clear) {
    return (mask & if_set) | (~mask & if_clear);
}

// For work that goes lane by lane: declares a copy of a vector whose lanes can be picked, and loops
// with `lane` over the active ones, or over all.
#define LC_SPREAD(type, name, vector) \
    union { \
        lc_##type all; \
        lc_lane_##type at[LC_WIDTH]; \
    } name = {vector}
#define LC_EACH_LANE(mask) \
    for (uint64_t left = lc_bits(mask), lane; left && (lane = __builtin_ctzll(left), true); \
         left &= left - 1)
#define LC_EVERY_LANE _Pragma("omp simd") for (int lane = 0; lane < LC_WIDTH; lane++)

#define LC_BY_LANES(name, type, expression) \
    LC_INLINE lc_##type lc_##name##_##type(lc_##type x) { \
        LC_SPREAD(type, each, x); \
        LC_EVERY_LANE each.at[lane] = expression(each.at[lane]); \
        return each.all; \
    }

#ifdef LC_ROUNDING
#define LC_FLOAT_FUNCTION(name, type, f, instruction) \
    LC_INLINE lc_##type lc_##name##_##type(lc_##type x) { \
        lc_##type result; \
        __asm__(instruction " %1, %0" : "=v"(result) : "v"(x)); \
        return result; \
    }
#else
#define LC_FLOAT_FUNCTION(name, type, f, instruction) LC_BY_LANES(name, type, name##f)
#endif

// `f` ends the C library's names, and `suffix` the instructions'.
#define LC_FLOAT_FUNCTIONS(type, bits, f, suffix) \
    LC_FLOAT_FUNCTION(sqrt, type, f, "vsqrt" suffix) \
    LC_FLOAT_FUNCTION(rint, type, f, LC_ROUNDING suffix " $8,") \
    LC_FLOAT_FUNCTION(floor, type, f, LC_ROUNDING suffix " $9,") \
    LC_FLOAT_FUNCTION(ceil, type, f, LC_ROUNDING suffix " $10,") \
    LC_FLOAT_FUNCTION(trunc, type, f, LC_ROUNDING suffix " $11,") \
    LC_INLINE lc_##type lc_abs_##type(lc_##type x) { return (lc_##type)((lc_##bits)x << 1 >> 1); }

// lc_floored is Lua's a // b, given the quotient rounded towards zero.
#define LC_INTEGER_FUNCTIONS(type, bits) \
    LC_INLINE lc_##type lc_min_##type(lc_##type a, lc_##type b) { \
        return lc_select_##type(lc_lt_##type(b, a), b, a); \
    } \
    LC_INLINE lc_##type lc_max_##type(lc_##type a, lc_##type b) { \
        return lc_select_##type(lc_lt_##type(a, b), b, a); \
    } \
    LC_INLINE lc_##type lc_shr_##type(lc_##type a, lc_##type count) { \
        return (lc_##type)((lc_##bits)a >> (lc_##bits)count); \
    } \
    LC_INLINE lc_##type lc_floored_##type(lc_##type a, lc_##type b, lc_##type quotient) { \
        const lc_##type zero = {0}; \
        const lc_mask is_above = lc_ne_##type(a, quotient * b) & lc_lt_##type(a ^ b, zero); \
        return lc_select_##type(is_above, quotient - 1, quotient); \
    }

LC_FLOAT_FUNCTIONS(f32, u32, f, "ps")
LC_INTEGER_FUNCTIONS(i32, u32)
#if LC_IS_WIDE
LC_FLOAT_FUNCTIONS(f64, u64, , "pd")
LC_INTEGER_FUNCTIONS(i64, u64)
#endif

// Rounded towards zero. A float64 quotient of such integers is never rounded across a whole number.
LC_INLINE lc_i32 lc_quotient_i32(lc_i32 a, lc_i32 b) {
    return LC_CONVERT(i32, LC_CONVERT(f64, a) / LC_CONVERT(f64, b));
}

#define LC_UNMASKED_ACCESS(T, loaded, stored, letter) \
    LC_INLINE lc_##loaded lc_load_all_##T(const T *from) { \
        lc_##loaded values; \
        __builtin_memcpy(&values, from, sizeof values); \
        return values; \
    } \
    LC_INLINE void lc_store_all_##T(T *to, lc_##stored values) { \
        __builtin_memcpy(to, &values, sizeof values); \
    }
LC_WORD_ELEMENTS(LC_UNMASKED_ACCESS)

// Of a value that is `first` in lane 0 and grows by `step`: whether it is of one sign in all lanes.
LC_INLINE bool lc_keeps_sign(int64_t first, int64_t step) {
    const int64_t last = first + step * (LC_LANES - 1);
    return step > 0 ? first > 0 || last < 0 : first < 0 || last > 0;
}

// A private array has each element's lanes side by side.
#define LC_INTERLEAVED(type, offsets, first_lane) \
    ((offsets)*LC_LANES + LC_STEPPING(type, 0, 1, first_lane))

#define LC_CLEAR_LANES(T, stored, base, count, first_lane, mask) \
    for (int element = 0; element < (count); element++) { \
        lc_store_##T((T *)(base) + element * LC_LANES + (first_lane), (lc_##stored){0}, mask); \
    }

// Of lanes whose positions count up from `first`: whether all are below `extent` and not negative,
// and a bit for each that is.
LC_INLINE bool lc_all_within(int64_t first, int64_t extent) {
    return first >= 0 && first <= extent - LC_LANES;
}

LC_INLINE uint64_t lc_within(int64_t first, int64_t extent) {
    if (first <= -LC_LANES || first >= extent) return 0;
    const uint64_t count = (uint64_t)extent - (uint64_t)first;
    const uint64_t below = count < LC_LANES ? (1ULL << count) - 1 : UINT64_MAX;
    return first < 0 ? below >> -first << -first : below;
}

// The value in `lane` of the two halves.
#define LC_AT_LANE(a, b) ((const __typeof__(a)[]){a, b})[lane / LC_WIDTH][lane % LC_WIDTH]

// `failing` has a bit for each active lane that fails, and need be right only if `may_fail`. The
// first of them ends, with all after it. If that leaves `mask` empty, this goes to `skip`.
#define LC_CHECK_LANES(may_fail, failing, its_failure, mask, skip) \
    if (LC_RARELY(may_fail) && (failing)) { \
        const int lane = __builtin_ctzll(failing); \
        failure = its_failure; \
        alivea &= lc_first_lanes(lane); \
        aliveb &= lc_first_lanes(lane - LC_WIDTH); \
        mask##a &= alivea; \
        mask##b &= aliveb; \
        if (!lc_any(alivea | aliveb)) goto failed; \
        if (!lc_any(mask##a | mask##b)) goto skip; \
    }
