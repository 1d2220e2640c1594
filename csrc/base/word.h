// Looks at eight bytes of text at once. A test marks a byte by setting its highest bit, and is
// right as far as the first that it marks.
#pragma once

#include <stdint.h>
#include <string.h>

#define LC_EACH_BYTE(value) (0x0101010101010101U * (uint8_t)(value))

// The first byte is the lowest.
static inline uint64_t lc_word_at(const char *text) {
    uint64_t word = 0;
    memcpy(&word, text, sizeof word);
    return word;
}

// Both take a limit under 128.
static inline uint64_t lc_bytes_below(uint64_t word, int limit) {
    return (word - LC_EACH_BYTE(limit)) & ~word & LC_EACH_BYTE(128);
}

static inline uint64_t lc_bytes_above(uint64_t word, int limit) {
    return ((word + LC_EACH_BYTE(127 - limit)) | word) & LC_EACH_BYTE(128);
}

// From 0; 8 if there is none.
static inline int lc_first_marked(uint64_t marks) {
    return __builtin_ctzll(marks >> 7 | (uint64_t)1 << 63) / 8 + (marks == 0);
}
