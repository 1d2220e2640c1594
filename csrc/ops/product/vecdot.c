#include "array/view.h"
#include "ops/product/product.h"

// Makes the user's axis the array's last.
static lc_status move_axis_last(lc_array *array, int64_t axis) {
    int position = 0;
    LC_TRY(lc_resolve_axis(axis, array->shape.ndim, &position));
    const int64_t extent = array->shape.extents[position];
    const int64_t stride = array->strides[position];
    lc_drop_axis(array, position);
    lc_insert_axis(array, array->shape.ndim, extent);
    array->strides[array->shape.ndim - 1] = stride;
    return LC_OK;
}

// Gives x and y one shape, with the axis last.
static lc_status align(lc_array *x, lc_array *y, int64_t axis) {
    const lc_shape first = x->shape;
    const lc_shape second = y->shape;
    LC_TRY(move_axis_last(x, axis));
    LC_TRY(move_axis_last(y, axis));
    lc_shape both = x->shape;
    const bool lengths_agree = both.extents[both.ndim - 1] == y->shape.extents[y->shape.ndim - 1];
    if (!lengths_agree || !lc_shape_broadcast(&both, &y->shape)) {
        return LC_FAIL(LC_INVALID, "cannot multiply shapes %s and %s: %s", LC_SHAPE_TEXT(&first),
                       LC_SHAPE_TEXT(&second),
                       lengths_agree ? "the other axes do not broadcast"
                                     : "the vectors' lengths differ");
    }
    LC_TRY(lc_view_broadcast(x, &both));
    return lc_view_broadcast(y, &both);
}

lc_status lc_vecdot(lc_context *context, const lc_array *a, const lc_array *b, int64_t axis,
                    lc_array *out, lc_scalar *value) {
    LC_TRY(lc_check_same_device(a, b));
    lc_array x = *a;
    lc_array y = *b;
    LC_TRY(align(&x, &y, axis));
    lc_shape shape = x.shape;
    shape.ndim--;
    const lc_dtype dtype = lc_promote(a->dtype, b->dtype);
    if (out) LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(dtype, a->device)));
    lc_reduction dots = {lc_is_complex(dtype) ? LC_REDUCE_VECDOT : LC_REDUCE_DOT, &x, &y,
                         .axes = 1U << shape.ndim};
    LC_TEMPORARY(converted_x);
    LC_TEMPORARY(converted_y);
    LC_TRY(lc_as_dtype(context, &dots.x, dtype, &converted_x));
    LC_TRY(lc_as_dtype(context, &dots.y, dtype, &converted_y));
    return out ? lc_reduce_over(context, &dots, out)
               : lc_reduce_to_scalar(context, &dots, dtype, value);
}
