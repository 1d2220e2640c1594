// What kernels/take.cuh is given.
#pragma once

#include "kernels/arguments.h"

typedef struct {
    void *out;
    const void *from;
    const int64_t *indexes;
    int64_t extent, inner;
    lc_gpu_layout layout;
} lc_take_arguments;
