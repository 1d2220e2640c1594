// How the CPU's drivers step through a reduction's terms.
#pragma once

#include "cpu/chunk.h"
#include "ops/reduce/reduce.h"

// Terms that follow each other: part of a run along the first reduced axis, or if that axis is
// short, several whole runs.
typedef struct {
    const lc_layout *reduced;
    int64_t offsets[LC_MAX_OPERANDS];
    int64_t length, runs;
} lc_stretch;

static inline bool lc_has_short_runs(const lc_layout *reduced) {
    enum { LONG_RUN = 32 };
    return reduced->ndim > 1 && reduced->axes[0].extent < LONG_RUN;
}

// The longest that starts at `term` and has at most `most` terms.
static inline lc_stretch lc_stretch_at(const lc_layout *reduced, int64_t term, int64_t most) {
    const int64_t extent = reduced->axes[0].extent;
    lc_stretch stretch = {.reduced = reduced, .runs = 1};
    const int64_t position = lc_layout_offsets(reduced, term, stretch.offsets);
    stretch.length = lc_min(extent - position, most);
    if (stretch.length == extent && lc_has_short_runs(reduced)) {
        const int64_t outer = reduced->axes[1].extent;
        stretch.runs = lc_min(most / extent, outer - term / extent % outer);
    }
    return stretch;
}

// lc_read_run for the stretch of one operand's terms. `first` is the first of them.
const void *lc_read_stretch(const lc_stretch *stretch, int operand, lc_run first, lc_dtype dtype,
                            lc_chunk *chunk);

// Whether the terms may be folded in any order: the total is exact, and is no position.
bool lc_is_order_free(const lc_reduce_job *job);
// Turns round the reduced axes that run backwards in x, for a job that is free of order.
void lc_face_forwards(lc_reduce_job *job);
// Where results have few terms and the first kept axis is short, puts a longer one first.
void lc_lengthen_rows(lc_reduce_job *job);
// For a choice, which repeated terms cannot change. Only the last axis goes, so no position moves.
void lc_drop_repeats(lc_reduce_job *job);
