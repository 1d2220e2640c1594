// pad: the array is copied to the middle, which then grows along one axis after another.
#include "ops/shape/shape.h"

#include "array/view.h"
#include "ops/elementwise/map.h"

static lc_array stretch(lc_array array, int axis, int64_t start, int64_t count) {
    lc_narrow_axis(&array, axis, start, count);
    return array;
}

// Extends a pattern with that period, which fills `filled` places, to the end of the axis. Each
// copy doubles it.
static lc_status continue_pattern(lc_context *context, const lc_array *line, int axis,
                                  int64_t filled, int64_t period) {
    while (filled < line->shape.extents[axis]) {
        const int64_t distance = filled / period * period;
        const int64_t count = lc_min(distance, line->shape.extents[axis] - filled);
        const lc_array to = stretch(*line, axis, filled, count);
        const lc_array from = stretch(*line, axis, filled - distance, count);
        LC_TRY(lc_assign(context, &to, &from));
        filled += count;
    }
    return LC_OK;
}

// Fills the rest of an axis that starts with `own` places of the array's.
static lc_status pad_after(lc_context *context, const lc_array *line, int axis, int64_t own,
                           const lc_padding *padding) {
    const int64_t width = line->shape.extents[axis] - own;
    if (width == 0) return LC_OK;
    const lc_array margin = stretch(*line, axis, own, width);
    if (padding->mode == LC_PAD_CONSTANT) return lc_fill(context, &margin, padding->constant);
    if (padding->mode == LC_PAD_EDGE || own == 1) {
        const lc_array edge = stretch(*line, axis, own - 1, 1);
        return lc_assign(context, &margin, &edge);
    }
    if (padding->mode == LC_PAD_WRAP) return continue_pattern(context, line, axis, own, own);
    const int64_t mirrored = padding->mode == LC_PAD_REFLECT ? own - 1 : own;
    const int64_t count = lc_min(mirrored, width);
    const lc_array image = stretch(*line, axis, own, count);
    lc_array source = stretch(*line, axis, mirrored - count, count);
    lc_reverse_axis(&source, axis);
    LC_TRY(lc_assign(context, &image, &source));
    return continue_pattern(context, line, axis, own + count, 2 * mirrored);
}

// The part of `whole` that is the array's own along the axes from `first` on.
static lc_array middle(lc_array whole, const lc_shape *own, const lc_padding *padding, int first) {
    for (int axis = first; axis < own->ndim; axis++) {
        lc_narrow_axis(&whole, axis, padding->widths[axis][0], own->extents[axis]);
    }
    return whole;
}

static lc_status padded_shape(const lc_array *array, const lc_padding *padding, lc_shape *shape) {
    *shape = array->shape;
    for (int axis = 0; axis < shape->ndim; axis++) {
        int64_t *extent = &shape->extents[axis];
        if (__builtin_add_overflow(*extent, padding->widths[axis][0], extent) ||
            __builtin_add_overflow(*extent, padding->widths[axis][1], extent)) {
            return LC_FAIL(LC_INVALID, LC_TOO_LARGE_A_RESULT);
        }
        if (padding->mode != LC_PAD_CONSTANT && array->shape.extents[axis] == 0 && *extent > 0) {
            return LC_FAIL(LC_INVALID, "axis %d is empty, so only a constant can pad it", axis + 1);
        }
    }
    return LC_OK;
}

lc_status lc_pad(lc_context *context, const lc_array *array, const lc_padding *padding,
                 lc_array *out) {
    lc_shape shape;
    LC_TRY(padded_shape(array, padding, &shape));
    LC_TRY(lc_scalar_store(array->dtype, &(lc_any_element){0}, padding->constant));
    // A copy within the result may take memory, which must not fail with the user's half written.
    const bool usable =
        !out->buffer || (padding->mode == LC_PAD_CONSTANT && !lc_arrays_overlap(out, array));
    LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(array->dtype, array->device)));
    if (lc_array_size(out) == 0) return LC_OK;

    LC_TEMPORARY(stand_in);
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, usable, &stand_in, &target));
    const lc_array own = middle(*target, &array->shape, padding, 0);
    LC_TRY(lc_assign(context, &own, array));
    for (int axis = 0; axis < shape.ndim; axis++) {
        lc_array band = middle(*target, &array->shape, padding, axis + 1);
        for (int side = 0; side < 2; side++) {
            const int64_t start = padding->widths[axis][side];
            const lc_array line = stretch(band, axis, start, shape.extents[axis] - start);
            LC_TRY(pad_after(context, &line, axis, array->shape.extents[axis], padding));
            lc_reverse_axis(&band, axis);
        }
    }
    return lc_result_deliver(context, out, &stand_in);
}
