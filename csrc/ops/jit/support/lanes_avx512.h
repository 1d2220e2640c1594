// Lanes on AVX-512, where a mask is a bit a lane and every access takes one.
#pragma once

#include "ops/jit/support/lanes_types.h"

#if LC_IS_WIDE
typedef uint8_t lc_mask;
#else
typedef uint16_t lc_mask;
#endif

LC_INLINE uint64_t lc_bits(lc_mask mask) { return mask; }
LC_INLINE lc_mask lc_mask_of(bool truth) { return truth ? (lc_mask)-1 : 0; }

// `count` may be out of range.
LC_INLINE lc_mask lc_first_lanes(int64_t count) {
    return count >= LC_WIDTH ? (lc_mask)-1 : count > 0 ? (lc_mask)((1 << count) - 1) : 0;
}

#define LC_COMPARISON(name, type, instruction) \
    LC_INLINE lc_mask lc_##name##_##type(lc_##type a, lc_##type b) { \
        lc_mask holds; \
        __asm__(instruction " %2, %1, %0" : "=k"(holds) : "v"(a), "v"(b)); \
        return holds; \
    }

// `compare` and `blend` start instructions' names, and `suffix` ends them.
#define LC_MASKING(type, compare, blend, suffix) \
    LC_COMPARISON(eq, type, compare "eq" suffix) \
    LC_COMPARISON(ne, type, compare "neq" suffix) \
    LC_COMPARISON(lt, type, compare "lt" suffix) \
    LC_COMPARISON(le, type, compare "le" suffix) \
    LC_INLINE lc_##type lc_select_##type(lc_mask mask, lc_##type if_set, lc_##type if_clear) { \
        lc_##type chosen; \
        __asm__(blend suffix " %2, %1, %0%{%3%}" \
                : "=v"(chosen) \
                : "v"(if_clear), "v"(if_set), "Yk"(mask)); \
        return chosen; \
    }
LC_MASKING(i32, "vpcmp", "vpblendm", "d")
LC_MASKING(f32, "vcmp", "vblendm", "ps")
LC_COMPARISON(ult, i32, "vpcmpltud")
#if LC_IS_WIDE
LC_MASKING(i64, "vpcmp", "vpblendm", "q")
LC_MASKING(f64, "vcmp", "vblendm", "pd")
LC_COMPARISON(ult, i64, "vpcmpltuq")
#endif

#define LC_ACCESS(T, loaded, stored, load, store) \
    LC_INLINE lc_##loaded lc_load_##T(const T *from, lc_mask mask) { \
        lc_##loaded values; \
        __asm__(load " %1, %0%{%2%}%{z%}" \
                : "=v"(values) \
                : "m"(LC_RUN_AT(const T, from)), "Yk"(mask)); \
        return values; \
    } \
    LC_INLINE void lc_store_##T(T *to, lc_##stored values, lc_mask mask) { \
        __asm__(store " %1, %0%{%2%}" : "+m"(LC_RUN_AT(T, to)) : "v"(values), "Yk"(mask)); \
    }

// A gather clears its mask, and must not write the register of its offsets.
#define LC_GATHER(T, loaded, offset_type, instruction) \
    LC_INLINE lc_##loaded lc_gather_##T##_##offset_type(const T *base, lc_##offset_type offsets, \
                                                        lc_mask mask) { \
        lc_##loaded values = {0}; \
        __asm__(instruction " (%2, %3, %c4), %0%{%1%}" \
                : "+&v"(values), "+Yk"(mask) \
                : "r"(base), "v"(offsets), "n"(sizeof(T)), "m"(LC_ALL_AT(T, base))); \
        return values; \
    }

#define LC_WORD_ACCESS(T, loaded, stored, letter) \
    LC_ACCESS(T, loaded, stored, LC_MOVE_##loaded, LC_MOVE_##loaded) \
    LC_GATHER(T, loaded, i32, "vpgatherd" letter) \
    LC_IF_WIDE(LC_GATHER(T, loaded, i64, "vpgatherq" letter))
#define LC_NARROW_ACCESS(T, widening, letter) \
    LC_ACCESS(T, i32, i32, "vpmov" widening "d", "vpmovd" letter)

#define LC_MOVE_i32 "vmovdqu32"
#define LC_MOVE_u32 "vmovdqu32"
#define LC_MOVE_f32 "vmovups"
#define LC_MOVE_i64 "vmovdqu64"
#define LC_MOVE_f64 "vmovupd"
LC_WORD_ELEMENTS(LC_WORD_ACCESS)
LC_NARROW_ELEMENTS(LC_NARROW_ACCESS)

#define LC_ROUNDING "vrndscale"
