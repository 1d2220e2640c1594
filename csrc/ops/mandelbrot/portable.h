// The Mandelbrot picture's formulas, as macros so that they serve floats, doubles and vectors.
// Each operation rounds on its own: both backends compile them without fused multiply-adds.
#pragma once

#include "array/portable/dtypes.h"

// Once |z|^2 passes this it only grows (or becomes NaN), so the test need not run at every step.
#define LC_ESCAPE 100

#define LC_COORDINATE(real, index, count, low, high) \
    ((real)(low) + (real)(index) / (real)(count) * ((real)(high) - (real)(low)))

// Points inside the main cardioid or the period-2 bulb never escape. The margin keeps them at
// least 5e-5 from the edge, hundreds of times what rounding in float32 can move an orbit.
#define LC_INTERIOR_MARGIN 1e-4
#define LC_IN_BULB(real, cx, cy_squared) \
    (((cx) + (real)1) * ((cx) + (real)1) + (cy_squared) < (real)(0.0625 - LC_INTERIOR_MARGIN))
// `dx` is cx - 1/4 and `q` is dx^2 + cy^2.
#define LC_IN_CARDIOID(real, dx, q, cy_squared) \
    ((q) * ((q) + (dx)) < (real)0.25 * (cy_squared) - (real)LC_INTERIOR_MARGIN)

enum { LC_PICTURE_TILE = 16 }; // a GPU's block draws a square of this side

typedef struct {
    int32_t *out; // contiguous
    int64_t rows, columns;
    double xmin, xmax, ymin, ymax;
    int32_t iterations;
    bool single_precision, fast;
} lc_mandelbrot_job;
