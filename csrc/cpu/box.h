// Moves a box of elements, small enough for the cache, between any two layouts.
#pragma once

#include "cpu/chunk.h"

typedef struct {
    lc_axis plane[2]; // what one call of `loop` moves
    lc_layout others; // the axes from plane to plane
    lc_plane_loop loop;
    bool transposes; // in vectors
    int64_t element_size;
} lc_box_move;

// The box's strides are LC_TO's and LC_FROM's; the others are 0.
void lc_plan_box_move(lc_box_move *move, const lc_layout *box, lc_dtype dtype);
// The two sides do not overlap.
void lc_move_box(const lc_box_move *move, char *to, const char *from);
