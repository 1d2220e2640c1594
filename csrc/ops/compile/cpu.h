// A fused job as the CPU runs it, and what one thread does for a strip of its rows.
#pragma once

#include "ops/compile/tiling.h"

// Across rows, terms are folded this many at a time before they join the totals, which keeps the
// chain of roundings short.
enum { LC_RECENT_TERMS = 64 };

typedef struct {
    const lc_fused_job *job;
    int64_t rows, columns;            // of a whole tile
    int64_t strips, strips_in_height; // all, and those along the rows' fastest axis
    int64_t shares, share_length;     // of a strip's loop
    int64_t row_slot_bytes, loop_slot_bytes;
    char *scratch; // each thread's slots; NULL if they fit on its stack
    int64_t scratch_bytes;
    char *partials; // each share's totals, in a split reduction
    int64_t partial_bytes;
} lc_fused_run;

typedef struct {
    const lc_fused_run *run;
    lc_tile tile;
    int64_t position;                 // in the loop, of the tile's first column
    int64_t starts[LC_MOST_PATTERNS]; // each pattern's offset at the strip's first element
    int64_t corners[LC_MOST_PATTERNS];
} lc_strip;

void lc_start_strips(lc_strip *strip, const lc_fused_run *run, char *scratch);
void lc_move_strip(lc_strip *strip, int64_t number);

void lc_run_before_pass(lc_strip *strip, int stage);
// Runs part of a stage's loop, with its terms scaled as a rescue has them. False if it folds none.
bool lc_run_pass(lc_strip *strip, int stage, int64_t begin, int64_t end, double scale);
void lc_finish_totals(const lc_strip *strip, int stage, double scale);
// Runs the pass again for the finished totals that may have overflowed or underflowed.
void lc_rescue_totals(lc_strip *strip, int stage);

// Both are for the first stage's totals: to a share's partials, and from those of all shares.
void lc_save_totals(const lc_strip *strip, char *partials);
void lc_join_totals(const lc_strip *strip, const char *partials, int64_t shares);
