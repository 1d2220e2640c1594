// What kernels/histogram.cuh is given.
#pragma once

#include "kernels/arguments.h"
#include "ops/histogram/portable.h"

// A block counts up to so many bins in shared memory.
enum { LC_MOST_SHARED_BINS = 12000 };

typedef struct {
    const char *data;
    lc_dtype dtype;
    bool packed; // contiguous, aligned, and of the dtype that is compared
    lc_gpu_layout layout;
} lc_gpu_sample;
