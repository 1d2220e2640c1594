// Products of matrices and of vectors.
#pragma once

#include "ops/product/job.h"

typedef struct {
    lc_precision precision;
    const char *algorithm; // the name of the one to use; NULL leaves the choice to the device
} lc_product_options;

// NumPy's matmul.
lc_status lc_matmul(lc_context *context, const lc_array *a, const lc_array *b,
                    lc_product_options options, lc_array *out);
// Of two vectors, waiting for the value.
lc_status lc_dot(lc_context *context, const lc_array *a, const lc_array *b,
                 lc_product_options options, lc_scalar *value);

// Dots along an axis, with `a` conjugated and the other axes broadcast. Into `out`, or, if that is
// NULL, of two vectors into `value`.
lc_status lc_vecdot(lc_context *context, const lc_array *a, const lc_array *b, int64_t axis,
                    lc_array *out, lc_scalar *value);
