// Part of vector.c: asks for rows before they are needed.
#pragma once

#include "cpu/level.h"

// The processor foresees long rows by itself, but not the jumps between shorter ones.
enum { CACHE_LINE = 64, ROWS_AHEAD = 8, LONG_ROW_BYTES = 1024 };

// The row may lie past the end, which a prefetch does not mind. GCC drops a call that only
// prefetches, unless it is inlined first.
LC_INLINE void prefetch_row(const char *first, int64_t pitch, int64_t row, int64_t bytes) {
    if (pitch == bytes || bytes > LONG_ROW_BYTES) return;
    const char *ahead = first + row * pitch;
    for (int64_t at = 0; at < bytes; at += CACHE_LINE) __builtin_prefetch(ahead + at);
    __builtin_prefetch(ahead + bytes - 1);
}
