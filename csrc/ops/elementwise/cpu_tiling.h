// Cuts a map's index space into boxes, its tiles, in which every operand has long runs.
#pragma once

#include "ops/elementwise/cpu.h"

#include <stdlib.h>

// Along fewer elements than this, the driver of strips costs more than the loop.
enum { LC_SHORT_STRIP = 128 };

// Places among the layout's axes, the fastest first.
typedef struct {
    uint8_t axes[LC_MAX_DIMS];
} lc_axis_order;

typedef struct {
    const lc_map_plan *plan;
    const lc_layout *layout;
    lc_axis_order own[LC_MAX_OPERANDS]; // in which each operand lies in memory
    lc_axis_order packed;               // in which the loop takes them all; the driver's choice
    int64_t extents[LC_MAX_DIMS];       // of a whole tile
} lc_tiling;

typedef struct {
    int64_t extents[LC_MAX_DIMS], size;
    int64_t offsets[LC_MAX_OPERANDS];
} lc_tile;

static inline int64_t lc_pace_of(const lc_layout *layout, int axis, int operand) {
    return llabs(layout->axes[axis].strides[operand]);
}

// Whether the operand's strides never shrink along those axes.
bool lc_follows(const lc_layout *layout, int operand, const lc_axis_order *order);

// Finds each operand's own order.
void lc_start_tiling(lc_tiling *self, const lc_map_plan *plan);
// Chooses extents of up to `room` elements, with the runs of inputs that cross the result about
// `stretch` times as long as its own. Returns the number of tiles.
int64_t lc_cut_tiles(lc_tiling *self, int64_t room, int64_t stretch);
// Returns whether the extents are as they were. Before the first call, the tile's size is set to 0.
bool lc_find_tile(const lc_tiling *self, int64_t number, lc_tile *tile);
