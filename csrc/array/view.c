#include "array/view.h"

#include "base/util.h"

#include <inttypes.h>

static bool resolve(int64_t index, int64_t count, int64_t *position) {
    *position = index < 0 ? index + count : index - 1;
    return *position >= 0 && *position < count;
}

lc_status lc_resolve_axis(int64_t axis, int ndim, int *position) {
    int64_t found = 0;
    if (!resolve(axis, ndim, &found)) {
        return LC_FAIL(LC_INVALID, "axis %" PRId64 " is out of range for %d dimension%s%s", axis,
                       ndim, ndim == 1 ? "" : "s", axis == 0 ? " (axes start at 1)" : "");
    }
    *position = (int)found;
    return LC_OK;
}

lc_status lc_resolve_axes(const lc_shape *axes, int ndim, int *positions) {
    unsigned seen = 0;
    for (int i = 0; i < axes->ndim; i++) {
        LC_TRY(lc_resolve_axis(axes->extents[i], ndim, &positions[i]));
        if (seen >> positions[i] & 1) {
            return LC_FAIL(LC_INVALID, "axes %s repeat axis %d", LC_SHAPE_TEXT(axes),
                           positions[i] + 1);
        }
        seen |= 1U << positions[i];
    }
    return LC_OK;
}

lc_status lc_resolve_index(const lc_array *array, int axis, int64_t index, int64_t *position) {
    if (resolve(index, array->shape.extents[axis], position)) return LC_OK;
    return LC_FAIL(LC_INVALID, "index %" PRId64 " is out of range for axis %d of shape %s%s", index,
                   axis + 1, LC_SHAPE_TEXT(&array->shape),
                   index == 0 ? " (indexes start at 1)" : "");
}

void lc_drop_axis(lc_array *array, int position) {
    array->shape.ndim--;
    for (int axis = position; axis < array->shape.ndim; axis++) {
        array->shape.extents[axis] = array->shape.extents[axis + 1];
        array->strides[axis] = array->strides[axis + 1];
    }
}

void lc_insert_axis(lc_array *array, int position, int64_t extent) {
    for (int axis = array->shape.ndim++; axis > position; axis--) {
        array->shape.extents[axis] = array->shape.extents[axis - 1];
        array->strides[axis] = array->strides[axis - 1];
    }
    array->shape.extents[position] = extent;
    array->strides[position] = 0;
}

void lc_narrow_axis(lc_array *array, int position, int64_t start, int64_t extent) {
    array->shape.extents[position] = extent;
    if (lc_array_size(array) == 0) return;
    array->data += start * array->strides[position] * lc_dtype_size(array->dtype);
}

void lc_join_axes(lc_array *array, int first, int second) {
    int64_t *extents = array->shape.extents;
    extents[first] = lc_min(extents[first], extents[second]);
    array->strides[first] += array->strides[second];
    lc_drop_axis(array, second);
}

void lc_reverse_axis(lc_array *array, int position) {
    const int64_t extent = array->shape.extents[position];
    if (extent < 2) return;
    lc_narrow_axis(array, position, extent - 1, extent);
    array->strides[position] *= -1;
}

lc_status lc_view_select(lc_array *array, int64_t axis, int64_t index) {
    int position = 0;
    int64_t start = 0;
    LC_TRY(lc_resolve_axis(axis, array->shape.ndim, &position));
    LC_TRY(lc_resolve_index(array, position, index, &start));
    lc_narrow_axis(array, position, start, 1);
    lc_drop_axis(array, position);
    return LC_OK;
}

// An empty range may name the place just outside either end, as in 1 to 0 or #a + 1 to #a.
static bool is_empty_range(int64_t first, int64_t last, int64_t step, int64_t extent) {
    if (first < 0) first += extent + 1;
    if (last < 0) last += extent + 1;
    const int64_t low = step > 0 ? first : last;
    const int64_t high = step > 0 ? last : first;
    return low > high && low <= extent + 1 && high >= 0;
}

lc_status lc_view_slice(lc_array *array, int64_t axis, int64_t first, int64_t last, int64_t step) {
    int position = 0;
    LC_TRY(lc_resolve_axis(axis, array->shape.ndim, &position));
    if (step == 0) return LC_FAIL(LC_INVALID, "a slice's step cannot be 0");
    if (is_empty_range(first, last, step, array->shape.extents[position])) {
        lc_narrow_axis(array, position, 0, 0);
        return LC_OK;
    }
    int64_t from = 0;
    int64_t to = 0;
    LC_TRY(lc_resolve_index(array, position, first, &from));
    LC_TRY(lc_resolve_index(array, position, last, &to));
    const int64_t count = (to - from) / step + 1;
    lc_narrow_axis(array, position, from, count);
    if (count > 1) array->strides[position] *= step;
    return LC_OK;
}

lc_status lc_view_transpose(lc_array *array, const lc_shape *axes) {
    const lc_array before = *array;
    const int ndim = array->shape.ndim;
    if (axes && axes->ndim != ndim) {
        return LC_FAIL(LC_INVALID, "axes %s must list each of the array's %d axes",
                       LC_SHAPE_TEXT(axes), ndim);
    }
    int positions[LC_MAX_DIMS] = {0};
    if (axes) LC_TRY(lc_resolve_axes(axes, ndim, positions));
    for (int axis = 0; axis < ndim; axis++) {
        const int from = axes ? positions[axis] : ndim - 1 - axis;
        array->shape.extents[axis] = before.shape.extents[from];
        array->strides[axis] = before.strides[from];
    }
    return LC_OK;
}

lc_status lc_view_flip(lc_array *array, const lc_shape *axes) {
    int positions[LC_MAX_DIMS] = {0};
    if (axes) LC_TRY(lc_resolve_axes(axes, array->shape.ndim, positions));
    for (int i = 0; i < (axes ? axes->ndim : array->shape.ndim); i++) {
        lc_reverse_axis(array, axes ? positions[i] : i);
    }
    return LC_OK;
}

lc_status lc_view_move_axes(lc_array *array, const lc_shape *sources,
                            const lc_shape *destinations) {
    if (sources->ndim != destinations->ndim) {
        return LC_FAIL(LC_INVALID, "the axes %s and their destinations %s differ in number",
                       LC_SHAPE_TEXT(sources), LC_SHAPE_TEXT(destinations));
    }
    lc_shape order = {.ndim = array->shape.ndim};
    int from[LC_MAX_DIMS] = {0};
    int to[LC_MAX_DIMS] = {0};
    LC_TRY(lc_resolve_axes(sources, order.ndim, from));
    LC_TRY(lc_resolve_axes(destinations, order.ndim, to));
    unsigned placed = 0;
    for (int i = 0; i < sources->ndim; i++) {
        order.extents[to[i]] = from[i] + 1;
        placed |= 1U << from[i];
    }
    for (int axis = 0; axis < order.ndim; axis++) {
        if (order.extents[axis]) continue;
        const int next = __builtin_ctz(~placed);
        order.extents[axis] = next + 1;
        placed |= 1U << next;
    }
    return lc_view_transpose(array, &order);
}

lc_status lc_view_squeeze(lc_array *array, int64_t axis) {
    int position = 0;
    LC_TRY(lc_resolve_axis(axis, array->shape.ndim, &position));
    if (array->shape.extents[position] != 1) {
        return LC_FAIL(LC_INVALID, "cannot squeeze axis %d of shape %s: its extent is not 1",
                       position + 1, LC_SHAPE_TEXT(&array->shape));
    }
    lc_drop_axis(array, position);
    return LC_OK;
}

void lc_view_squeeze_all(lc_array *array) {
    for (int axis = array->shape.ndim - 1; axis >= 0; axis--) {
        if (array->shape.extents[axis] == 1) lc_drop_axis(array, axis);
    }
}

lc_status lc_view_unsqueeze(lc_array *array, int64_t axis) {
    if (array->shape.ndim == LC_MAX_DIMS) {
        return LC_FAIL(LC_INVALID, "an array has at most %d dimensions", LC_MAX_DIMS);
    }
    int position = 0;
    LC_TRY(lc_resolve_axis(axis, array->shape.ndim + 1, &position));
    lc_insert_axis(array, position, 1);
    return LC_OK;
}

lc_status lc_view_broadcast(lc_array *array, const lc_shape *shape) {
    LC_TRY(lc_shape_check(shape, array->dtype));
    lc_shape both = array->shape;
    if (!lc_shape_broadcast(&both, shape) || !lc_shape_equal(&both, shape)) {
        return LC_FAIL(LC_INVALID, "cannot broadcast shape %s to %s", LC_SHAPE_TEXT(&array->shape),
                       LC_SHAPE_TEXT(shape));
    }
    while (array->shape.ndim < shape->ndim) lc_insert_axis(array, 0, 1);
    for (int axis = 0; axis < shape->ndim; axis++) {
        if (array->shape.extents[axis] == 1) array->strides[axis] = 0;
    }
    array->shape = *shape;
    array->read_only = true;
    return LC_OK;
}

lc_status lc_check_has_matrices(const lc_array *array) {
    if (array->shape.ndim >= 2) return LC_OK;
    return LC_FAIL(LC_INVALID, "want at least 2 dimensions, got shape %s",
                   LC_SHAPE_TEXT(&array->shape));
}

void lc_view_part(lc_array *array, bool imaginary) {
    array->dtype = lc_part_dtype(array->dtype);
    for (int axis = 0; axis < array->shape.ndim; axis++) array->strides[axis] *= 2;
    if (imaginary && lc_array_size(array) > 0) array->data += lc_dtype_size(array->dtype);
}

lc_status lc_resolve_reshape(const lc_array *array, lc_shape *shape) {
    lc_shape resolved = *shape;
    int unknown = -1;
    for (int axis = 0; axis < shape->ndim; axis++) {
        if (shape->extents[axis] != -1) continue;
        if (unknown >= 0) {
            return LC_FAIL(LC_INVALID, "only one extent of %s may be -1", LC_SHAPE_TEXT(shape));
        }
        unknown = axis;
        resolved.extents[axis] = 1;
    }
    LC_TRY(lc_shape_check(&resolved, array->dtype));
    const int64_t size = lc_array_size(array);
    const int64_t known = lc_shape_size(&resolved);
    if (unknown >= 0 && known > 0) resolved.extents[unknown] = size / known;
    if (lc_shape_size(&resolved) != size || (unknown >= 0 && known == 0)) {
        return LC_FAIL(LC_INVALID, "cannot reshape %s (%" PRId64 " elements) to %s",
                       LC_SHAPE_TEXT(&array->shape), size, LC_SHAPE_TEXT(shape));
    }
    *shape = resolved;
    return LC_OK;
}

bool lc_view_reshape(lc_array *array, const lc_shape *shape) {
    if (lc_array_is_contiguous(array)) {
        lc_array_set_row_major(array, shape);
        return true;
    }
    // From the last axis on, each new extent is cut from a run of evenly spaced elements.
    lc_array old = *array;
    lc_view_squeeze_all(&old);
    int64_t strides[LC_MAX_DIMS] = {0};
    int64_t run = 1;
    int64_t stride = 1;
    int next = old.shape.ndim - 1;
    for (int axis = shape->ndim - 1; axis >= 0; axis--) {
        const int64_t extent = shape->extents[axis];
        for (; run % extent != 0; next--) {
            if (next < 0 || (run > 1 && old.strides[next] != stride * run)) return false;
            if (run == 1) stride = old.strides[next];
            run *= old.shape.extents[next];
        }
        strides[axis] = stride;
        stride *= extent;
        run /= extent;
    }
    array->shape = *shape;
    for (int axis = 0; axis < shape->ndim; axis++) array->strides[axis] = strides[axis];
    return true;
}
