// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011) and the values made from its bits.
//
// The key is the seed. The counter's low half numbers the blocks of one array and its high half
// numbers the calls, so an element depends on neither the device nor the thread that makes it.
#pragma once

#include "array/portable/integers.h"

#include <math.h>

#define LC_PHILOX_ROUNDS 10
#define LC_PHILOX_FIRST_FACTOR 0xD2511F53U
#define LC_PHILOX_SECOND_FACTOR 0xCD9E8D57U
#define LC_PHILOX_FIRST_BUMP 0x9E3779B9U
#define LC_PHILOX_SECOND_BUMP 0xBB67AE85U

typedef struct {
    uint32_t word[4];
} lc_philox_block;

typedef struct {
    uint32_t low, high;
} lc_philox_product;

// Left to itself, NVCC may widen all of Philox to 64 bits, which costs half as much again.
LC_INLINE lc_philox_product lc_philox_multiply(uint32_t factor, uint32_t word) {
    lc_philox_product product;
#ifdef __CUDACC__
    asm("{ .reg .b64 whole; mul.wide.u32 whole, %2, %3; mov.b64 {%0, %1}, whole; }"
        : "=r"(product.low), "=r"(product.high)
        : "r"(factor), "r"(word));
#else
    const uint64_t whole = (uint64_t)factor * word;
    product.low = (uint32_t)whole;
    product.high = (uint32_t)(whole >> 32);
#endif
    return product;
}

// The counter is the four words from `a`, the lowest, to `d`.
LC_INLINE lc_philox_block lc_philox_of_words(uint64_t seed, uint32_t a, uint32_t b, uint32_t c,
                                             uint32_t d) {
    uint32_t key0 = (uint32_t)seed;
    uint32_t key1 = (uint32_t)(seed >> 32);
#ifdef __CUDACC__
#pragma unroll
#else
#pragma GCC unroll 10
#endif
    for (int round = 0; round < LC_PHILOX_ROUNDS; round++) {
        const lc_philox_product first = lc_philox_multiply(LC_PHILOX_FIRST_FACTOR, a);
        const lc_philox_product second = lc_philox_multiply(LC_PHILOX_SECOND_FACTOR, c);
        a = second.high ^ b ^ key0;
        b = second.low;
        c = first.high ^ d ^ key1;
        d = first.low;
        key0 += LC_PHILOX_FIRST_BUMP;
        key1 += LC_PHILOX_SECOND_BUMP;
    }
    const lc_philox_block bits = {{a, b, c, d}};
    return bits;
}

LC_INLINE lc_philox_block lc_philox(uint64_t seed, uint64_t draw, uint64_t block) {
    return lc_philox_of_words(seed, (uint32_t)block, (uint32_t)(block >> 32), (uint32_t)draw,
                              (uint32_t)(draw >> 32));
}

LC_INLINE uint64_t lc_philox_wide(lc_philox_block bits, int half) {
    return half ? (uint64_t)bits.word[3] << 32 | bits.word[2]
                : (uint64_t)bits.word[1] << 32 | bits.word[0];
}

// A multiple of 2^-digits in [0, 1): exact in a dtype of that many digits, so it never rounds to 1.
LC_INLINE float lc_uniform_float(uint32_t bits, int digits) {
    return (float)(int32_t)(bits >> (32 - digits) << (24 - digits)) * 0x1p-24F;
}

LC_INLINE double lc_uniform_double(uint64_t bits) {
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

// Box-Muller: two uniform values give two normal ones.
LC_INLINE void lc_normal_floats(uint32_t first, uint32_t second, float *pair) {
    const float radius = sqrtf(-2.0F * logf(((float)first + 0.5F) * 0x1p-32F));
    const float angle = 6.283185307179586F * lc_uniform_float(second, 24);
    pair[0] = radius * cosf(angle);
    pair[1] = radius * sinf(angle);
}

LC_INLINE void lc_normal_doubles(lc_philox_block bits, double *pair) {
    const double radius = sqrt(-2.0 * log(1.0 - lc_uniform_double(lc_philox_wide(bits, 0))));
    const double angle = 6.283185307179586 * lc_uniform_double(lc_philox_wide(bits, 1));
    pair[0] = radius * cos(angle);
    pair[1] = radius * sin(angle);
}

// Two unbiased integers below `span` (0 stands for 2^64), by Lemire's method. `reject_below` is
// 2^64 mod span. A rejected value is drawn again from a block that no array reaches.
LC_INLINE void lc_random_integers(uint64_t seed, uint64_t draw, uint64_t block, uint64_t span,
                                  uint64_t reject_below, uint64_t *pair) {
    const lc_philox_block first_try = lc_philox(seed, draw, block);
    for (int half = 0; half < 2; half++) {
        uint64_t bits = lc_philox_wide(first_try, half);
        for (uint64_t again = 1; bits * span < reject_below; again++) {
            bits = lc_philox_wide(lc_philox(seed, draw, block + (again << 48)), half);
        }
        pair[half] = span ? lc_high_product(bits, span) : bits;
    }
}

typedef enum { LC_UNIFORM, LC_NORMAL, LC_INTEGERS } lc_distribution;

// What a GPU's kernel is given.
typedef struct {
    void *out;
    int64_t size;
    uint64_t seed, draw;
    uint64_t low, span, reject_below;
    int digits;
    const uint64_t *base; // if set: the seed, and a number to add to `draw`
} lc_random_arguments;

enum { LC_RANDOM_BLOCKS_A_THREAD = 2 };
