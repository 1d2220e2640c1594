#include "ops/result.h"

#include "array/view.h"
#include "ops/compile/record.h"
#include "ops/copy/copy.h"
#include "ops/elementwise/map.h"

lc_status lc_check_writable(const lc_array *array) {
    if (!array->read_only) return LC_OK;
    return LC_FAIL(LC_INVALID, "cannot write to %s: it is read-only (use copy)",
                   array->buffer->borrowed ? "this view of the host program's memory"
                                           : "a broadcast view");
}

lc_status lc_check_same_device(const lc_array *a, const lc_array *b) {
    if (a->device == b->device) return LC_OK;
    return LC_FAIL(LC_INVALID,
                   "the operands are on two devices, %s and %s; move one with to_device",
                   lc_device_name(a->device), lc_device_name(b->device));
}

lc_status lc_find_extent(const lc_input *inputs, int count, const lc_array *out, lc_shape *shape,
                         lc_device *device) {
    const lc_array *first = NULL;
    shape->ndim = 0;
    *device = out->buffer ? out->device : LC_CPU;
    for (int i = 0; i < count; i++) {
        const lc_array *array = inputs[i].array;
        if (!array) continue;
        if (!first) {
            first = array;
            *shape = array->shape;
            *device = array->device;
        }
        LC_TRY(lc_check_same_device(first, array));
        if (lc_shape_equal(shape, &array->shape) || lc_shape_broadcast(shape, &array->shape)) {
            continue;
        }
        return LC_FAIL(LC_INVALID, "shapes %s and %s do not broadcast", LC_SHAPE_TEXT(shape),
                       LC_SHAPE_TEXT(&array->shape));
    }
    return LC_OK;
}

static lc_status check_given(const lc_array *out, const lc_shape *shape, lc_placement placement) {
    if (!lc_shape_equal(&out->shape, shape)) {
        return LC_FAIL(LC_INVALID, "out has shape %s, but the result has shape %s",
                       LC_SHAPE_TEXT(&out->shape), LC_SHAPE_TEXT(shape));
    }
    if (out->dtype != placement.dtype) {
        return LC_FAIL(LC_INVALID, "out has dtype %s, but the result has dtype %s",
                       lc_dtype_name(out->dtype), lc_dtype_name(placement.dtype));
    }
    if (out->device != placement.device) {
        return LC_FAIL(LC_INVALID, "out is on device %s, but the result is on %s (see to_device)",
                       lc_device_name(out->device), lc_device_name(placement.device));
    }
    return lc_check_writable(out);
}

lc_status lc_result_prepare(lc_context *context, lc_array *out, const lc_shape *shape,
                            lc_placement placement) {
    if (out->buffer) return check_given(out, shape, placement);
    LC_TRY(lc_shape_check(shape, placement.dtype));
    if (placement.device != LC_CPU && placement.pinning == LC_PIN_NOW) {
        return LC_FAIL(LC_INVALID, "pinned = true is for arrays on cpu, and this one is on %s",
                       lc_device_name(placement.device));
    }
    out->dtype = placement.dtype;
    out->device = placement.device;
    out->read_only = false;
    lc_array_set_row_major(out, shape);
    const bool may_wait = context->defers && placement.pinning == LC_PIN_ON_TRANSFER;
    if (may_wait && lc_defer_allocation(context->tape, out)) return LC_OK;
    LC_TRY(lc_context_allocate(context, out->device, lc_array_bytes(out), placement.pinning,
                               &out->buffer));
    lc_context_hold(context, out->buffer);
    out->data = out->buffer->data;
    return LC_OK;
}

lc_status lc_result_target(lc_context *context, const lc_array *out, bool usable,
                           lc_array *stand_in, const lc_array **target) {
    *target = usable ? out : stand_in;
    if (usable) return LC_OK;
    return lc_result_prepare(context, stand_in, &out->shape, lc_placed(out->dtype, out->device));
}

lc_status lc_result_deliver(lc_context *context, const lc_array *out, const lc_array *stand_in) {
    return stand_in->buffer ? lc_assign(context, out, stand_in) : LC_OK;
}

lc_status lc_as_dtype(lc_context *context, const lc_array **array, lc_dtype dtype,
                      lc_array *storage) {
    if ((*array)->dtype == dtype) return LC_OK;
    // What is broadcast stays so: only distinct elements are converted.
    lc_array distinct = **array;
    for (int axis = 0; axis < distinct.shape.ndim; axis++) {
        if (distinct.strides[axis] == 0 && distinct.shape.extents[axis] > 1) {
            lc_narrow_axis(&distinct, axis, 0, 1);
        }
    }
    LC_TRY(lc_copy(context, &distinct, lc_placed(dtype, distinct.device), storage));
    LC_TRY(lc_view_broadcast(storage, &(*array)->shape));
    *array = storage;
    return LC_OK;
}

lc_status lc_as_contiguous(lc_context *context, const lc_array **array, lc_dtype dtype,
                           lc_array *storage) {
    if ((*array)->dtype == dtype && lc_array_is_contiguous(*array)) return LC_OK;
    LC_TRY(lc_copy(context, *array, lc_placed(dtype, (*array)->device), storage));
    *array = storage;
    return LC_OK;
}
