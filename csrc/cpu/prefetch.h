// Asks for memory before it is needed. It may lie past an array's end, which a prefetch does not
// mind. GCC drops a call that only prefetches, unless it is inlined first.
#pragma once

#include "array/portable/dtypes.h"
#include "base/util.h"

// The processor foresees long rows by itself, but not the jumps between shorter ones.
enum { ROWS_AHEAD = 8, LONG_ROW_BYTES = 1024 };

LC_INLINE void prefetch_bytes(const char *first, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += LC_CACHE_LINE) __builtin_prefetch(first + at);
    __builtin_prefetch(first + bytes - 1);
}

LC_INLINE void prefetch_row(const char *first, int64_t pitch, int64_t row, int64_t bytes) {
    if (pitch == bytes || bytes > LONG_ROW_BYTES) return;
    prefetch_bytes(first + row * pitch, bytes);
}
