// What the arguments of built-in kernels are made of. It compiles as C and as CUDA C++.
#pragma once

#include "array/portable/dtypes.h"

enum { LC_BLOCK = 256 };

// Divides by multiplying: n / extent = (high half of n * magic + n) >> shift, for an n with its top
// bit clear.
typedef struct {
    int64_t extent;
    uint64_t magic;
    int shift;
} lc_divisor;

typedef struct {
    lc_divisor by; // of 64 bits
    int64_t strides[4];
} lc_gpu_axis;

typedef struct {
    int64_t size;
    int ndim;
    lc_gpu_axis axes[LC_MAX_DIMS];
} lc_gpu_layout;

// Each stream has one, where the blocks of a launch combine their results.
enum { LC_SCRATCH_WORDS = 1 << 18, LC_SCRATCH_COUNTERS = 4096 };

typedef struct {
    uint64_t words[LC_SCRATCH_WORDS];
    unsigned arrivals[LC_SCRATCH_COUNTERS]; // all zero between launches
} lc_grid_scratch;

typedef struct {
    char *data;
    int64_t row_stride, column_stride;
} lc_gpu_matrix;
