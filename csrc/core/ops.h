// The operations on arrays. Each checks its operands, prepares `out` (see result.h) and submits
// jobs. One that runs out of memory has not yet changed an array of the user's, so it can be
// retried.
#pragma once

#include "core/result.h"

// ---- map.c

// An array, or a Lua value when `array` is NULL.
typedef struct {
    const lc_array *array;
    lc_scalar scalar;
} lc_input;

// Runs `op` in `dtype` over inputs that broadcast to `out`, which exists and is on their device.
lc_status lc_map_into(lc_context *context, lc_map_op op, lc_dtype dtype, const lc_input *inputs,
                      int count, const lc_array *out);
// Broadcasts and converts.
lc_status lc_assign(lc_context *context, const lc_array *to, const lc_array *from);
lc_status lc_fill(lc_context *context, const lc_array *to, lc_scalar value);

// ---- transfer.c

// A copy with any dtype, on any device. Between devices it has finished on return unless `async`.
lc_status lc_transfer(lc_context *context, const lc_array *from, lc_placement placement, bool async,
                      lc_array *out);
static inline lc_status lc_copy(lc_context *context, const lc_array *from, lc_placement placement,
                                lc_array *out) {
    return lc_transfer(context, from, placement, false, out);
}
// `element` is a 0-d view.
lc_status lc_read_element(lc_context *context, const lc_array *element, lc_scalar *value);

// ---- create.c

lc_status lc_full(lc_context *context, const lc_shape *shape, lc_scalar value,
                  lc_placement placement, lc_array *out);
lc_status lc_eye(lc_context *context, int64_t n, lc_placement placement, lc_array *out);
lc_status lc_range(lc_context *context, lc_scalar first, lc_scalar last, lc_scalar step,
                   lc_placement placement, lc_array *out);
lc_status lc_linspace(lc_context *context, lc_scalar first, lc_scalar last, int64_t count,
                      lc_placement placement, lc_array *out);
lc_status lc_from_bytes(lc_context *context, const void *bytes, size_t length,
                        const lc_shape *shape, lc_placement placement, lc_array *out);

// ---- random.c

typedef struct {
    lc_distribution distribution;
    int64_t low, high;    // for LC_INTEGERS
    const uint64_t *seed; // NULL for the context's
} lc_random_request;

lc_status lc_random(lc_context *context, const lc_random_request *request, const lc_shape *shape,
                    lc_placement placement, lc_array *out);

// ---- mandelbrot.c

// Reads every field of `picture` but `out`.
lc_status lc_mandelbrot(lc_context *context, const lc_mandelbrot_job *picture,
                        lc_placement placement, lc_array *out);

// ---- reduce.c

typedef struct {
    lc_reduce_op op;
    const lc_array *x, *y; // of one shape; y as the op's row says
    unsigned axes;         // a bit a reduced axis
    lc_finish finish;
    double p, q;
    bool may_need_rescue; // see portable/reduce_ops.h
} lc_reduction;

// `out` exists, has the axes that are kept, and overlaps no input.
lc_status lc_reduce_into(lc_context *context, const lc_reduction *reduction, const lc_array *out);
// For a reduction over all axes: waits for its value as a `dtype`.
lc_status lc_reduce_to_scalar(lc_context *context, const lc_reduction *reduction, lc_dtype dtype,
                              lc_scalar *value);

static inline unsigned lc_all_axes(const lc_array *array) { return (1U << array->shape.ndim) - 1; }

// ---- compare.c

lc_status lc_equal(lc_context *context, const lc_array *a, const lc_array *b, bool *equal);
lc_status lc_allclose(lc_context *context, const lc_array *a, const lc_array *b, double rtol,
                      double atol, bool *close);

// ---- rearrange.c

// With `axis` NULL, from the array's elements in row-major order. Waits, to check the indexes.
lc_status lc_take(lc_context *context, const lc_array *array, const lc_array *indexes,
                  const int64_t *axis, lc_array *out);

typedef struct {
    const lc_array **parts;
    int64_t count, axis;
    bool stack; // along a new axis
} lc_join_request;

lc_status lc_join(lc_context *context, const lc_join_request *request, lc_array *out);

// ---- matmul.c

lc_status lc_matmul(lc_context *context, const lc_array *a, const lc_array *b,
                    lc_precision precision, lc_array *out);
// Of two vectors.
lc_status lc_dot(lc_context *context, const lc_array *a, const lc_array *b, lc_scalar *value);
