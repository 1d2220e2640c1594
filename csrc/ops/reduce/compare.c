// Whether two arrays, on any devices, hold the same values.
#include "array/view.h"
#include "ops/copy/copy.h"
#include "ops/reduce/reduce.h"

// True if `reduction`, whose op counts mismatches, finds none once both operands are `dtype`.
static lc_status none_differ(lc_context *context, lc_reduction reduction, const lc_shape *shape,
                             lc_dtype dtype, bool *none) {
    LC_TEMPORARY(moved);
    LC_TEMPORARY(converted_x);
    LC_TEMPORARY(converted_y);
    if (reduction.x->device != reduction.y->device) {
        const lc_array **guest = reduction.x->device == LC_CPU ? &reduction.y : &reduction.x;
        const lc_device meeting = (guest == &reduction.x ? reduction.y : reduction.x)->device;
        LC_TRY(lc_copy(context, *guest, lc_placed((*guest)->dtype, meeting), &moved));
        *guest = &moved;
    }
    LC_TRY(lc_as_dtype(context, &reduction.x, dtype, &converted_x));
    LC_TRY(lc_as_dtype(context, &reduction.y, dtype, &converted_y));
    lc_array x = *reduction.x;
    lc_array y = *reduction.y;
    LC_TRY(lc_view_broadcast(&x, shape));
    LC_TRY(lc_view_broadcast(&y, shape));
    reduction.x = &x;
    reduction.y = &y;
    reduction.axes = lc_all_axes(&x);
    reduction.finish = LC_FINISH_IS_ZERO;
    lc_scalar result;
    LC_TRY(lc_reduce_to_scalar(context, &reduction, LC_BOOL, &result));
    *none = result.integer;
    return LC_OK;
}

lc_status lc_equal(lc_context *context, const lc_array *a, const lc_array *b, bool *equal) {
    *equal = false;
    if (!lc_shape_equal(&a->shape, &b->shape)) return LC_OK;
    lc_dtype dtype = lc_promote(a->dtype, b->dtype);
    if (lc_is_float(dtype) && lc_is_integer(a->dtype) && lc_is_integer(b->dtype)) {
        // Signed against uint64, where float64 would round.
        const lc_array *has_sign = a->dtype == LC_UINT64 ? b : a;
        const lc_reduction least = {LC_REDUCE_MIN, has_sign, .axes = lc_all_axes(has_sign)};
        lc_scalar lowest;
        LC_TRY(lc_reduce_to_scalar(context, &least, LC_INT64, &lowest));
        if (lowest.integer < 0) return LC_OK;
        dtype = LC_UINT64;
    }
    const lc_reduction unequal = {.op = LC_REDUCE_UNEQUAL, .x = a, .y = b};
    return none_differ(context, unequal, &a->shape, dtype, equal);
}

lc_status lc_allclose(lc_context *context, const lc_array *a, const lc_array *b, double rtol,
                      double atol, bool *close) {
    if (!(rtol >= 0 && atol >= 0)) {
        return LC_FAIL(LC_INVALID, "rtol and atol must be 0 or more, got %g and %g", rtol, atol);
    }
    lc_shape shape = a->shape;
    if (!lc_shape_broadcast(&shape, &b->shape)) {
        return LC_FAIL(LC_INVALID, "shapes %s and %s do not broadcast", LC_SHAPE_TEXT(&a->shape),
                       LC_SHAPE_TEXT(&b->shape));
    }
    const lc_reduction far = {LC_REDUCE_FAR, a, b, .p = rtol, .q = atol};
    return none_differ(context, far, &shape, lc_promote(a->dtype, b->dtype), close);
}
