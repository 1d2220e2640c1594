// Small helpers that every layer uses.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define LC_COUNT(list) ((int)(sizeof(list) / sizeof((list)[0])))
#define LC_KIB ((int64_t)1 << 10)
#define LC_MIB ((int64_t)1 << 20)
#define LC_GIB ((int64_t)1 << 30)
#define LC_CACHE_LINE 64

#define LC_PASTE_(a, b) a##b
#define LC_PASTE(a, b) LC_PASTE_(a, b)
#define LC_QUOTE_(text) #text
#define LC_QUOTE(text) LC_QUOTE_(text)

static inline int64_t lc_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t lc_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t lc_ceil_div(int64_t a, int64_t b) { return a / b + (a % b != 0); }
static inline int64_t lc_round_up(int64_t a, int64_t b) { return lc_ceil_div(a, b) * b; }

// The exponent of the least power of two that is not below `count`.
static inline int lc_bits_to_cover(int64_t count) {
    return count > 1 ? 64 - __builtin_clzll((uint64_t)count - 1) : 0;
}

// The length of each piece when `total` is cut evenly into pieces of at most about `most`.
static inline int64_t lc_even_piece(int64_t total, int64_t most, int64_t multiple) {
    return lc_round_up(lc_ceil_div(total, lc_ceil_div(total, most)), multiple);
}

// In seconds.
static inline double lc_read_clock(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double lc_now(void) { return lc_read_clock(CLOCK_MONOTONIC); }
