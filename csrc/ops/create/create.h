// Arrays whose values follow from a few numbers. docs/reference.md says what each function makes.
#pragma once

#include "ops/create/portable.h"
#include "ops/result.h"

lc_status lc_full(lc_context *context, const lc_shape *shape, lc_scalar value,
                  lc_placement placement, lc_array *out);
// `shape` is a matrix's. Diagonal 0 is the main one, and positive ones lie above it.
lc_status lc_eye_of_shape(lc_context *context, const lc_shape *shape, int64_t diagonal,
                          lc_placement placement, lc_array *out);
static inline lc_status lc_eye(lc_context *context, int64_t n, lc_placement placement,
                               lc_array *out) {
    return lc_eye_of_shape(context, &(lc_shape){2, {n, n}}, 0, placement, out);
}
lc_status lc_range(lc_context *context, lc_scalar first, lc_scalar last, lc_scalar step,
                   lc_placement placement, lc_array *out);
// The first `count` of the values that go from `first` to `last` in that many equal steps.
lc_status lc_spaced(lc_context *context, lc_scalar first, lc_scalar last, int64_t count,
                    int64_t steps, lc_placement placement, lc_array *out);
static inline lc_status lc_linspace(lc_context *context, lc_scalar first, lc_scalar last,
                                    int64_t count, lc_placement placement, lc_array *out) {
    return lc_spaced(context, first, last, count, count - 1, placement, out);
}
lc_status lc_from_bytes(lc_context *context, const void *bytes, size_t length,
                        const lc_shape *shape, lc_placement placement, lc_array *out);

// A GPU reads only `values`, so there the two dtypes are the same.
typedef struct {
    lc_sequence_job values;
    lc_dtype dtype; // of what `values.out` points to
} lc_converted_sequence;

lc_cpu_runner lc_cpu_sequence;
lc_gpu_runner lc_cuda_sequence;
