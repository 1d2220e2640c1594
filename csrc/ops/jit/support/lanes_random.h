// portable.h's random numbers, for a vector of threads. Each 32-bit word has a 64-bit lane, whose
// upper half is left as it falls, since a multiplication reads only the lower.
#pragma once

#include "ops/jit/support/lanes.h"

typedef struct {
    uint64_t seed, draw;
    lc_u64 place, turns, spare;
} lc_lanes_random;

LC_INLINE lc_lanes_random lc_start_lanes(const lc_launch_head *launch, int64_t place) {
    const lc_u64 places = LC_STEPPING(u64, place, 1, 0);
    return (lc_lanes_random){launch->seed, launch->draw, places, {0}, {0}};
}

// Of the lanes' lower halves.
LC_INLINE lc_u64 lc_half_product(lc_u64 a, lc_u64 b) {
#if defined(__AVX2__)
    __asm__("vpmuludq %2, %1, %0" : "=v"(a) : "v"(a), "v"(b));
#elif defined(__x86_64__)
    __asm__("pmuludq %1, %0" : "+x"(a) : "x"(b));
#else
    a = (a & UINT32_MAX) * (b & UINT32_MAX);
#endif
    return a;
}

LC_INLINE lc_u64 lc_high_products(lc_u64 a, lc_u64 b) {
    const lc_u64 first = lc_half_product(a >> 32, b) + (lc_half_product(a, b) >> 32);
    const lc_u64 second = lc_half_product(a, b >> 32) + (first & UINT32_MAX);
    return lc_half_product(a >> 32, b >> 32) + (first >> 32) + (second >> 32);
}

LC_INLINE lc_u64 lc_choose(lc_mask mask, lc_u64 if_set, lc_u64 if_clear) {
    return (lc_u64)lc_select_i64(mask, (lc_i64)if_set, (lc_i64)if_clear);
}

LC_INLINE lc_u64 lc_next_lanes(lc_lanes_random *random, lc_mask mask) {
    const lc_u64 turns = random->turns;
    const lc_mask is_fresh = mask & lc_eq_i64((lc_i64)turns & 1, (lc_i64){0});
    random->turns = lc_choose(mask, turns + 1, turns);
    if (!lc_any(is_fresh)) return random->spare;
    lc_u64 a = random->place;
    lc_u64 b = LC_SECOND_WORD(random->place, turns);
    lc_u64 c = LC_SPLAT(u64, random->draw);
    lc_u64 d = LC_FOURTH_WORD(random->draw, turns);
#pragma GCC unroll 10
    for (uint64_t round = 0; round < LC_PHILOX_ROUNDS; round++) {
        const lc_u64 first = lc_half_product(a, LC_SPLAT(u64, LC_PHILOX_FIRST_FACTOR));
        const lc_u64 second = lc_half_product(c, LC_SPLAT(u64, LC_PHILOX_SECOND_FACTOR));
        a = second >> 32 ^ b ^ (random->seed + round * LC_PHILOX_FIRST_BUMP);
        b = second;
        c = first >> 32 ^ d ^ ((random->seed >> 32) + round * LC_PHILOX_SECOND_BUMP);
        d = first;
    }
    const lc_u64 bits = lc_choose(is_fresh, b << 32 | (a & UINT32_MAX), random->spare);
    random->spare = lc_choose(is_fresh, d << 32 | (c & UINT32_MAX), random->spare);
    return bits;
}

// The active lanes whose bits must be drawn again.
LC_INLINE lc_mask lc_biased_lanes(lc_u64 bits, lc_u64 span, lc_mask mask) {
    LC_SPREAD(u64, low, bits * span);
    const lc_mask suspect = mask & lc_ult_i64((lc_i64)low.all, (lc_i64)span);
    if (!LC_RARELY(lc_any(suspect))) return suspect;
    LC_SPREAD(u64, spans, span);
    LC_SPREAD(i64, biased, (lc_i64){0});
    LC_EACH_LANE(suspect) biased.at[lane] = lc_is_biased(low.at[lane], spans.at[lane]);
    return lc_ne_i64(biased.all, (lc_i64){0});
}

LC_INLINE lc_i64 lc_random_lanes_below(lc_lanes_random *random, lc_i64 span, lc_mask mask) {
    lc_u64 bits = {0};
    do {
        bits = lc_choose(mask, lc_next_lanes(random, mask), bits);
        mask = lc_biased_lanes(bits, (lc_u64)span, mask);
    } while (LC_RARELY(lc_any(mask)));
    const lc_mask takes_all = lc_eq_i64(span, (lc_i64){0});
    return (lc_i64)lc_choose(takes_all, bits, lc_high_products(bits, (lc_u64)span));
}
