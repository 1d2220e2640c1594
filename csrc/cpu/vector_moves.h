// Part of vector.c: the strided moves, for each size of element.
#pragma once

#include "cpu/chunk.h"
#include "cpu/prefetch.h"
#include "cpu/vector_lanes.h"

#include <string.h>

// A row's last vector overlaps the one before it. After the last row, it prefetches what follows
// the first ones, which is likely to be asked for next.
static void copy_long_rows(char *to, int64_t to_pitch, const char *from, int64_t from_pitch,
                           int64_t bytes, int64_t rows) {
    const int64_t last = bytes - LC_VECTOR_BYTES;
    const int64_t lead = lc_min(ROWS_AHEAD, rows);
    for (int64_t row = 0; row < rows; row++) {
        const bool wraps = row + lead >= rows;
        const int64_t ahead = wraps ? row + lead - rows : row + lead;
        prefetch_row(from + (wraps ? bytes : 0), from_pitch, ahead, bytes);
        prefetch_row(to + (wraps ? bytes : 0), to_pitch, ahead, bytes);
        char *target = to + row * to_pitch;
        const char *source = from + row * from_pitch;
        for (int64_t at = 0; at < last; at += LC_VECTOR_BYTES) {
            memcpy(target + at, source + at, LC_VECTOR_BYTES);
        }
        memcpy(target + last, source + last, LC_VECTOR_BYTES);
    }
}

// A short row is two pieces that overlap. Unrolling makes their size a constant.
static void copy_rows(char *to, int64_t to_pitch, const char *from, int64_t from_pitch,
                      int64_t bytes, int64_t rows) {
    if (bytes >= LC_VECTOR_BYTES) {
        copy_long_rows(to, to_pitch, from, from_pitch, bytes, rows);
        return;
    }
    LC_UNROLL for (int power = 0; power < __builtin_ctz(LC_VECTOR_BYTES); power++) {
        if (bytes >> power != 1) continue;
        const size_t piece = (size_t)1 << power;
        const int64_t last = bytes - (int64_t)piece;
        for (int64_t row = 0; row < rows; row++) {
            memcpy(to + row * to_pitch, from + row * from_pitch, piece);
            memcpy(to + row * to_pitch + last, from + row * from_pitch + last, piece);
        }
    }
}

#ifdef __clang__
#define SHUFFLE(a, b, lanes) __builtin_shufflevector(a, b, lanes)
#else
#define SHUFFLE(a, b, lanes) __builtin_shuffle(a, b, (__typeof__(a)){lanes})
#endif
#define NAMED(name) LC_PASTE(name##_, ELEMENT)

#define ELEMENT uint8_t
#define ZIP_LOW 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define ZIP_HIGH 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#include "cpu/vector_moves.inc"
#define ELEMENT uint16_t
#define ZIP_LOW 0, 8, 1, 9, 2, 10, 3, 11
#define ZIP_HIGH 4, 12, 5, 13, 6, 14, 7, 15
#include "cpu/vector_moves.inc"
#define ELEMENT uint32_t
#define ZIP_LOW 0, 4, 1, 5
#define ZIP_HIGH 2, 6, 3, 7
#include "cpu/vector_moves.inc"
#define ELEMENT uint64_t
#define ZIP_LOW 0, 2
#define ZIP_HIGH 1, 3
#include "cpu/vector_moves.inc"
#define ELEMENT lc_complex128
#include "cpu/vector_moves.inc"

#define MOVES_OF(type) \
    { \
        move_##type, move_lines_##type, move_rows_##type, transpose_##type, weave_##type, \
            unweave_##type \
    }
