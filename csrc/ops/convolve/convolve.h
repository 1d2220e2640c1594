// Convolution in one or two dimensions.
#pragma once

#include "cpu/level.h"
#include "ops/convolve/portable.h"
#include "ops/result.h"

typedef enum { LC_MODE_FULL, LC_MODE_SAME, LC_MODE_VALID } lc_convolve_mode;
typedef enum { LC_METHOD_AUTO, LC_METHOD_DIRECT, LC_METHOD_FFT } lc_convolve_method;

typedef struct {
    lc_convolve_mode mode;
    lc_convolve_method method;
} lc_convolve_options;

lc_status lc_convolve(lc_context *context, const lc_array *array, const lc_array *kernel,
                      lc_convolve_options options, lc_array *out);

// Part of the full convolution of two matrices: `out` starts at `corner` of it.
typedef struct {
    const lc_array *out, *signal, *taps;
    int64_t corner[2];
} lc_convolution;

// For real floats of one dtype. A value that is not finite spoils results that it has no part in.
lc_status lc_convolve_by_fft(lc_context *context, const lc_convolution *problem);

lc_cpu_runner lc_cpu_convolve;
lc_gpu_runner lc_cuda_convolve;

// Makes columns [begin, end) of a row of the result.
typedef void (*lc_convolve_loop)(const lc_convolution_job *job, int64_t row, int64_t begin,
                                 int64_t end);

typedef struct {
    lc_convolve_loop of[LC_DTYPE_COUNT];
} lc_convolve_table;

LC_DECLARE_LOOPS(lc_convolve_table, lc_convolve_loops)
