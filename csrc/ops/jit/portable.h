// What a launch tells a kernel that lua/luacuda/jit wrote, and a thread's random numbers.
#pragma once

#include "array/portable/fault.h"
#include "ops/random/portable.h"

// The words that follow this hold the arguments and the captured values. A number takes one and a
// complex number two; an array is its address, its extents and its strides.
typedef struct {
    lc_fault *fault; // on a GPU
    uint64_t seed, draw;
    const uint64_t *draw_base;    // see lc_draw
    int64_t count;                // of indexes, or of blocks
    int64_t extents[LC_MAX_DIMS]; // of the index space, or of the grid
    // On a GPU, n / extent is (the high half of n * magic, plus n) >> shift.
    uint32_t magic[LC_MAX_DIMS];
    uint8_t shift[LC_MAX_DIMS];
} lc_launch_head;

// What one CPU thread has for a run of indexes.
typedef struct {
    const uint64_t *words;
    uint64_t owns;     // a bit for each word that is the address of an array that only it reaches
    void *scratch;     // of the kernel's lc_scratch_bytes
    const void *loops; // the elementwise table's, by dtype and operation
    lc_fault fault;
} lc_worker;

// Does indexes, or blocks, from `begin` up to `end`, and stops at the first that fails.
typedef void lc_generated_entry(const lc_launch_head *launch, lc_worker *worker, int64_t begin,
                                int64_t end);

// A launch is one draw of its seed. Philox's counter also holds the thread's place, in 40 bits,
// and how many blocks of bits the thread has taken, in what is left of its second and fourth words.
// The other two never change, so a loop can do their products once.
typedef struct {
    uint64_t seed, draw, place;
    uint64_t turns; // how many numbers it has taken
    uint64_t spare; // the second half of its last block
} lc_thread_random;

#define LC_SECOND_WORD(place, turns) (((place) >> 32) + ((turns) >> 1 << 8))
#define LC_FOURTH_WORD(draw, turns) (((draw) >> 32) + ((turns) >> 25 << 16))

LC_INLINE lc_thread_random lc_start_random(const lc_launch_head *launch, uint64_t place) {
    const uint64_t *base = launch->draw_base;
    const lc_thread_random random = {base ? base[0] : launch->seed,
                                     launch->draw + (base ? base[1] : 0), place, 0, 0};
    return random;
}

LC_INLINE uint64_t lc_next_bits(lc_thread_random *random) {
    const uint64_t turns = random->turns++;
    if (turns & 1) return random->spare;
    const lc_philox_block bits = lc_philox_of_words(
        random->seed, (uint32_t)random->place, (uint32_t)LC_SECOND_WORD(random->place, turns),
        (uint32_t)random->draw, (uint32_t)LC_FOURTH_WORD(random->draw, turns));
    random->spare = lc_philox_wide(bits, 1);
    return lc_philox_wide(bits, 0);
}

// Whether bits would bias an integer below `span`, given the low half of their product with it
// (Lemire, 2019).
LC_INLINE bool lc_is_biased(uint64_t low, uint64_t span) {
    return low < span && low < (0 - span) % span;
}

// A `span` of 0 stands for 2^64.
LC_INLINE uint64_t lc_random_below(lc_thread_random *random, uint64_t span) {
    uint64_t bits = 0;
    do {
        bits = lc_next_bits(random);
    } while (lc_is_biased(bits * span, span));
    return span ? lc_high_product(bits, span) : bits;
}
