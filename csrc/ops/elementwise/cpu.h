// What the CPU's two drivers of maps share: that of strips, and that of tiles.
#pragma once

#include "ops/elementwise/map.h"

typedef struct {
    const lc_map_job *job;
    lc_map_loop loop; // NULL for a copy, which gathering and scattering already do
    int inputs;
    lc_dtype working, produced; // what the loop reads and writes
    int64_t widest;             // the largest size among those and the operands' dtypes
} lc_map_plan;

// Whether an operand runs across the result's fastest axis, or that axis is short.
bool lc_map_wants_tiles(const lc_map_plan *plan);
void lc_map_in_tiles(const lc_map_plan *plan, int workers);
