// On the CPU a row becomes items, each a key with or without its position, and those are sorted by
// their digits. A digit is the top of a key's distance from the least, so no pass is spent on bits
// that all keys share.
#pragma once

#include "cpu/level.h"
#include "ops/sort/portable.h"

enum { LC_MOST_DIGIT_BITS = 11, LC_MOST_BUCKETS = 1 << LC_MOST_DIGIT_BITS };
enum { LC_LONGEST_SHORT_ROW = 128 }; // a power of two

typedef struct {
    int64_t begin, end;
} lc_ranks;

typedef struct {
    uint64_t least, greatest;
} lc_key_range;

typedef struct {
    uint64_t least;
    int shift, buckets;
} lc_digits;

static inline int lc_spread_bits(lc_key_range range) {
    const uint64_t spread = range.greatest - range.least;
    return spread ? 64 - __builtin_clzll(spread) : 0;
}

static inline lc_digits lc_leading_digits(lc_key_range range, int bits) {
    const int shift = (int)lc_max(lc_spread_bits(range) - bits, 0);
    return (lc_digits){range.least, shift, (int)((range.greatest - range.least) >> shift) + 1};
}

static inline bool lc_ranks_meet(lc_ranks a, lc_ranks b) {
    return a.begin < b.end && b.begin < a.end;
}

// `wanted`, counted from the start of `part`.
static inline lc_ranks lc_ranks_within(lc_ranks wanted, lc_ranks part) {
    return (lc_ranks){wanted.begin - part.begin, wanted.end - part.begin};
}

LC_INLINE uint64_t lc_load_bits(const char *data, int64_t i, int size) {
    if (size == 1) return ((const uint8_t *)data)[i];
    if (size == 2) return ((const uint16_t *)data)[i];
    return size == 4 ? ((const uint32_t *)data)[i] : ((const uint64_t *)data)[i];
}

LC_INLINE void lc_store_bits(char *data, int64_t i, int size, uint64_t bits) {
    if (size == 1) ((uint8_t *)data)[i] = (uint8_t)bits;
    if (size == 2) ((uint16_t *)data)[i] = (uint16_t)bits;
    if (size == 4) ((uint32_t *)data)[i] = (uint32_t)bits;
    if (size == 8) ((uint64_t *)data)[i] = bits;
}

// The loops for one type of item.
typedef struct {
    int64_t size;
    // Makes the items of a part of a row. Returns whether some key fails to tell its element. For
    // bare keys the part may run on into later rows, as may `decode`'s if all ranks are kept.
    bool (*encode)(const lc_sort_job *job, int64_t row, lc_ranks part, void *items);
    // Writes some ranks of a row's results.
    void (*decode)(const lc_sort_job *job, int64_t row, lc_ranks part, const void *items);
    lc_key_range (*find_range)(const void *items, int64_t count);
    void (*count)(const void *items, int64_t count, lc_digits digits, int64_t *counts);
    // Moves each item to its bucket's next place.
    void (*scatter)(const void *items, int64_t count, lc_digits digits, int64_t *places, void *to);
    // Leaves at least the wanted ranks right, in `items`. `spare` has room for as many.
    void (*sort)(void *items, void *spare, int64_t count, lc_ranks wanted);
    // Sorts short rows that lie end to end, a vector of them at a time. NULL if it cannot.
    void (*sort_rows)(void *items, int64_t rows, int64_t length);
} lc_item_loops;

typedef struct {
    lc_item_loops key16, key32, key64, pair32, pair64;
} lc_sort_table;

LC_DECLARE_LOOPS(lc_sort_table, lc_sort_loops)
