// What the CPU's drivers of maps share: those of strips, of tiles and of panels.
#pragma once

#include "ops/elementwise/map.h"

typedef struct {
    const lc_map_job *job;
    lc_map_loop loop; // NULL for a copy, which gathering and scattering already do
    int inputs;
    lc_dtype working, produced; // what the loop reads and writes
    int64_t widest;             // the largest size among those and the operands' dtypes
    bool prefetches;            // the inputs of later strips; needs two axes or more
} lc_map_plan;

// Does the whole job on this thread.
void lc_map_in_strips(const lc_map_plan *plan);

// Whether an operand runs across the result's fastest axis, or that axis is short.
bool lc_map_wants_tiles(const lc_map_plan *plan);
void lc_map_in_tiles(const lc_map_plan *plan, int workers);
// Does such a job if the result alone crosses the others, and returns whether it did.
bool lc_map_in_panels(const lc_map_plan *plan, int workers);
