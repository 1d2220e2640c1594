// Pictures of the Mandelbrot set.
#pragma once

#include "cpu/level.h"
#include "ops/mandelbrot/portable.h"
#include "ops/result.h"

// Reads every field of `picture` but `out`.
lc_status lc_mandelbrot(lc_context *context, const lc_mandelbrot_job *picture,
                        lc_placement placement, lc_array *out);

lc_cpu_runner lc_cpu_mandelbrot;
lc_gpu_runner lc_cuda_mandelbrot;

// Draws part of a row.
typedef void (*lc_mandelbrot_loop)(const lc_mandelbrot_job *job, int64_t row, int64_t first_column,
                                   int64_t end_column);

typedef struct {
    lc_mandelbrot_loop draw[2]; // [single_precision]
} lc_mandelbrot_table;

LC_DECLARE_LOOPS(lc_mandelbrot_table, lc_mandelbrot_loops)
