// Arrays that hold another's elements in a new arrangement. Their jobs are all maps.
// docs/reference/shapes.md says what each function makes.
#pragma once

#include "ops/result.h"

// With `axis` or `axes` NULL, these two go by the elements' row-major order.
lc_status lc_repeat(lc_context *context, const lc_array *array, int64_t count, const int64_t *axis,
                    lc_array *out);
lc_status lc_roll(lc_context *context, const lc_array *array, const lc_shape *shifts,
                  const lc_shape *axes, lc_array *out);
lc_status lc_tiled(lc_context *context, const lc_array *array, const lc_shape *counts,
                   lc_array *out);

// Zeroes what lies above a diagonal, or if `upper` what lies below it.
lc_status lc_triangle(lc_context *context, const lc_array *array, int64_t diagonal, bool upper,
                      lc_array *out);

typedef enum {
    LC_PAD_CONSTANT,
    LC_PAD_EDGE,
    LC_PAD_REFLECT,
    LC_PAD_SYMMETRIC,
    LC_PAD_WRAP,
} lc_pad_mode;

typedef struct {
    int64_t widths[LC_MAX_DIMS][2]; // before and after each axis; none is negative
    lc_pad_mode mode;
    lc_scalar constant;
} lc_padding;

lc_status lc_pad(lc_context *context, const lc_array *array, const lc_padding *padding,
                 lc_array *out);

#define LC_TOO_LARGE_A_RESULT "the result is too large: its size overflows"
