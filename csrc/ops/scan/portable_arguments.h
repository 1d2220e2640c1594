// What kernels/scan.cuh is given.
#pragma once

#include "kernels/arguments.h"
#include "ops/scan/portable.h"

// How many packs a thread takes at a time.
enum { LC_SCAN_PACKS = 4 };

// A line is one of outer * inner. A warp works on 32 >> lane_bits lines, and its block's other
// warps either further along the same ones or on others.
typedef struct {
    lc_scan_lines lines;
    void *totals; // [line][segment]
    int64_t segment_length;
    int lane_bits;
    bool shares_lines; // the block's warps do
    bool packed;       // inner is 1, and every line starts at the edge of a pack
    bool only_totals;  // the first of two launches
} lc_scan_arguments;
