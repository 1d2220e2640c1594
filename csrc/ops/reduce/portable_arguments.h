// What kernels/reduce.cuh is given.
#pragma once

#include "kernels/arguments.h"
#include "ops/reduce/portable.h"

typedef struct {
    char *out;
    const char *x, *y;
    lc_grid_scratch *scratch;
    lc_total identity;
    double p, q;
    lc_dtype out_dtype;
    lc_finish finish;
    int lane_bits; // 2^lane_bits threads of a block share each result
    bool across;   // neighbouring threads work on neighbouring results, not terms
    bool rescue;   // see portable.h
    bool packed;   // terms can be loaded 16 bytes at a time
    lc_gpu_layout reduced, kept;
} lc_reduce_arguments;
