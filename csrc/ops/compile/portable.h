// What generated kernels are given.
#pragma once

#include "array/portable/dtypes.h"

// With its head, a GPU's job must fit in the 4 KB that a launch takes.
enum { LC_MOST_FUSED_WORDS = 448 };

// The words of a gather, and of a draw, from their first.
enum { LC_WORD_EXTENT = 1, LC_WORD_INNER };
enum { LC_WORD_SEED = 1, LC_WORD_DRAW, LC_WORD_LOW, LC_WORD_SPAN, LC_WORD_REJECT, LC_WORD_DIGITS };

// A CPU's kernel does some rows, and some of their loop's fastest axis, at a time.
typedef struct {
    const uint64_t *words;
    const int64_t *corners; // each pattern's offset at the first element
    int64_t rows, columns;
    char *row_slots, *loop_slots; // for the values that pass from one step to another
    int64_t row_slot_bytes, loop_slot_bytes;
} lc_tile;

// `bound` has the number of each word and slot that it uses.
typedef void lc_segment(const lc_tile *tile, const int16_t *bound);
