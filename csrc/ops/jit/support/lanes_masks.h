// Lanes below AVX-512, where a mask is a vector whose lanes have all their bits set or none.
#pragma once

#include "ops/jit/support/lanes_types.h"

#if LC_IS_WIDE
typedef lc_i64 lc_mask;
#define LC_SIGNS "movmskpd"
#else
typedef lc_i32 lc_mask;
#define LC_SIGNS "movmskps"
#endif

LC_INLINE uint64_t lc_bits(lc_mask mask) {
    uint64_t bits = 0;
#if defined(__AVX__)
    __asm__("v" LC_SIGNS " %1, %k0" : "=r"(bits) : "x"(mask));
#elif defined(__x86_64__)
    __asm__(LC_SIGNS " %1, %k0" : "=r"(bits) : "x"(mask));
#else
    for (int lane = 0; lane < LC_WIDTH; lane++) bits |= (uint64_t)(mask[lane] & 1) << lane;
#endif
    return bits;
}

LC_INLINE bool lc_is_full(lc_mask mask) { return lc_bits(mask) == (1U << LC_WIDTH) - 1; }
LC_INLINE lc_mask lc_mask_of(bool truth) { return (lc_mask){0} - (int32_t)truth; }

#define LC_AS_MASK(vector) __builtin_convertvector(vector, lc_mask)

// `count` may be out of range.
LC_INLINE lc_mask lc_first_lanes(int64_t count) {
    if (!LC_RARELY(count < LC_WIDTH)) return lc_mask_of(true);
    return LC_AS_MASK(lc_lane_numbers() < (int32_t)(count > 0 ? count : 0));
}

#define LC_COMPARISON(name, type, as, operator) \
    LC_INLINE lc_mask lc_##name##_##type(lc_##type a, lc_##type b) { \
        return LC_AS_MASK((lc_##as)a operator(lc_##as) b); \
    }

#define LC_MASKING(type, bits) \
    LC_COMPARISON(eq, type, type, ==) \
    LC_COMPARISON(ne, type, type, !=) \
    LC_COMPARISON(lt, type, type, <) \
    LC_COMPARISON(le, type, type, <=) \
    LC_INLINE lc_##type lc_select_##type(lc_mask mask, lc_##type if_set, lc_##type if_clear) { \
        const lc_##bits set = LC_CONVERT(bits, mask); \
        return (lc_##type)(((lc_##bits)if_set & set) | ((lc_##bits)if_clear & ~set)); \
    }
LC_MASKING(i32, i32)
LC_MASKING(f32, i32)
LC_COMPARISON(ult, i32, u32, <)
#if LC_IS_WIDE
LC_MASKING(i64, i64)
LC_MASKING(f64, i64)
LC_COMPARISON(ult, i64, u64, <)
#endif

// Copies the active lanes' elements.
#define LC_COPY_LANES(to, from, mask) \
    for (uint64_t left = lc_bits(mask); left; left &= left - 1) { \
        (to)[__builtin_ctzll(left)] = (from)[__builtin_ctzll(left)]; \
    }

// `widen` sets `values` from the elements at `from`. With idle lanes, whose elements may not exist
// or may be another thread's, these go through a buffer.
#define LC_BUFFERED_ACCESS(T, loaded, stored, widen) \
    typedef LC_VECTOR_OF(T) __attribute__((aligned(1), may_alias)) lc_run_of_##T; \
    LC_INLINE lc_##loaded lc_load_##T(const T *from, lc_mask mask) { \
        T buffer[LC_WIDTH]; \
        if (LC_RARELY(!lc_is_full(mask))) { \
            *(lc_run_of_##T *)buffer = (lc_run_of_##T){0}; \
            LC_COPY_LANES(buffer, from, mask) \
            from = buffer; \
        } \
        lc_##loaded values; \
        widen; \
        return values; \
    } \
    LC_INLINE void lc_store_##T(T *to, lc_##stored values, lc_mask mask) { \
        T buffer[LC_WIDTH]; \
        const bool is_full = lc_is_full(mask); \
        *(lc_run_of_##T *)(is_full ? to : buffer) = \
            __builtin_convertvector(values, lc_run_of_##T); \
        if (LC_RARELY(!is_full)) LC_COPY_LANES(to, buffer, mask) \
    }

#ifdef __AVX2__

#define LC_BITS_i32 i32
#define LC_BITS_u32 i32
#define LC_BITS_f32 i32
#define LC_BITS_i64 i64
#define LC_BITS_f64 i64
#define LC_CONVERT_TO(type, vector) LC_CONVERT(type, vector)
#define LC_MASK_FOR(type, mask) LC_CONVERT_TO(LC_BITS_##type, mask)

// A gather clears its mask, and its three vectors must be in three registers.
#define LC_GATHER(T, loaded, offset_type, instruction) \
    LC_INLINE lc_##loaded lc_gather_##T##_##offset_type(const T *base, lc_##offset_type offsets, \
                                                        lc_mask mask) { \
        lc_##loaded values = {0}; \
        __auto_type wanted = LC_MASK_FOR(loaded, mask); \
        __asm__(instruction " %1, (%2, %3, %c4), %0" \
                : "+&x"(values), "+&x"(wanted) \
                : "r"(base), "x"(offsets), "n"(sizeof(T)), "m"(LC_ALL_AT(T, base))); \
        return values; \
    }

// AMD's masked stores are slow, so a full one is a plain one.
#define LC_WORD_ACCESS(T, loaded, stored, letter) \
    LC_INLINE lc_##loaded lc_load_##T(const T *from, lc_mask mask) { \
        lc_##loaded values; \
        __asm__("vpmaskmov" letter " %1, %2, %0" \
                : "=x"(values) \
                : "m"(LC_RUN_AT(const T, from)), "x"(LC_MASK_FOR(loaded, mask))); \
        return values; \
    } \
    LC_INLINE void lc_store_##T(T *to, lc_##stored values, lc_mask mask) { \
        if (lc_is_full(mask)) { \
            __builtin_memcpy(to, &values, sizeof values); \
        } else { \
            __asm__("vpmaskmov" letter " %1, %2, %0" \
                    : "+m"(LC_RUN_AT(T, to)) \
                    : "x"(values), "x"(LC_MASK_FOR(stored, mask))); \
        } \
    } \
    LC_GATHER(T, loaded, i32, "vpgatherd" letter) \
    LC_IF_WIDE(LC_GATHER(T, loaded, i64, "vpgatherq" letter))
#define LC_NARROW_ACCESS(T, widening, letter) \
    LC_BUFFERED_ACCESS(T, i32, i32, \
                       __asm__("vpmov" widening "d %1, %0" \
                               : "=x"(values) \
                               : "m"(LC_RUN_AT(const T, from))))
#define LC_ROUNDING "vround"

#else

#define LC_WORD_ACCESS(T, loaded, stored, letter) \
    LC_BUFFERED_ACCESS(T, loaded, stored, values = LC_CONVERT(loaded, *(const lc_run_of_##T *)from))
#define LC_NARROW_ACCESS(T, widening, letter) LC_WORD_ACCESS(T, i32, i32, letter)

#endif

LC_WORD_ELEMENTS(LC_WORD_ACCESS)
LC_NARROW_ELEMENTS(LC_NARROW_ACCESS)
