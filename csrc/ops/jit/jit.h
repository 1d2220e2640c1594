// Launches of kernels that lua/luacuda/jit wrote. Their parameters are 8-byte words: the fault
// record's address, the number of indexes, the index space's extents, and then each argument. An
// array is its address, its extents and its strides.
#pragma once

#include "ops/kernel/kernel.h"

typedef struct {
    const lc_kernel *kernel;
    lc_launch_plan plan;
    lc_shape space; // of indexes
    const lc_input *arguments;
    int count;
    uint64_t written; // a bit an argument
} lc_generated_launch;

lc_status lc_launch_generated(lc_context *context, const lc_generated_launch *launch);
