// The result of an operation. Each takes `out`: either the user's array, which must match, or one
// that is yet to be allocated. If the operation fails, the caller still releases `out`.
#pragma once

#include "array/operand.h"
#include "runtime/context.h"

// Where and how a new array is made.
typedef struct {
    lc_dtype dtype;
    lc_device device;
    lc_pinning pinning;
} lc_placement;

static inline lc_placement lc_placed(lc_dtype dtype, lc_device device) {
    return (lc_placement){dtype, device, LC_PIN_ON_TRANSFER};
}

// Allocates `out`, or checks that the user's has this shape and placement and can be written.
lc_status lc_result_prepare(lc_context *context, lc_array *out, const lc_shape *shape,
                            lc_placement placement);

// For an operation that cannot write `out` directly when `usable` is false: gives the array to
// write, which is then `stand_in`. lc_result_deliver copies that to `out`.
lc_status lc_result_target(lc_context *context, const lc_array *out, bool usable,
                           lc_array *stand_in, const lc_array **target);
lc_status lc_result_deliver(lc_context *context, const lc_array *out, const lc_array *stand_in);

lc_status lc_check_writable(const lc_array *array);
lc_status lc_check_same_device(const lc_array *a, const lc_array *b);
// The shape and device that inputs broadcast to; with only numbers, the device is `out`'s.
lc_status lc_find_extent(const lc_input *inputs, int count, const lc_array *out, lc_shape *shape,
                         lc_device *device);

// Points `array` at a copy in `storage` if it has another dtype.
lc_status lc_as_dtype(lc_context *context, const lc_array **array, lc_dtype dtype,
                      lc_array *storage);
// The same if it has another dtype or is not contiguous.
lc_status lc_as_contiguous(lc_context *context, const lc_array **array, lc_dtype dtype,
                           lc_array *storage);
