// What kernels/compile.cuh is given, ahead of a job's words.
#pragma once

#include "kernels/arguments.h"
#include "ops/compile/portable.h"

enum { LC_LARGEST_CLUSTER = 8 };

typedef struct {
    int64_t rows, length, last_band;
    lc_grid_scratch *scratch;
    uint8_t lane_bits, width_bits; // of a block's threads for one row, and of its rows
    int attempt;                   // 1 in the launch that rescues a split reduction
    lc_divisor splits;             // blocks for one row
    lc_divisor axes[LC_MAX_DIMS];
} lc_fused_head;
