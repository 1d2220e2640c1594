#include "array/array.h"

#include "base/util.h"

#include <inttypes.h>
#include <stdio.h>

lc_label lc_shape_label(const lc_shape *shape) {
    lc_label label;
    size_t used = 0;
    label.text[used++] = '{';
    for (int axis = 0; axis < shape->ndim; axis++) {
        used += (size_t)snprintf(label.text + used, sizeof label.text - used, "%s%" PRId64,
                                 axis ? ", " : "", shape->extents[axis]);
    }
    snprintf(label.text + used, sizeof label.text - used, "}");
    return label;
}

lc_status lc_shape_check(const lc_shape *shape, lc_dtype dtype) {
    int64_t bytes = lc_dtype_size(dtype);
    for (int axis = 0; axis < shape->ndim; axis++) {
        if (shape->extents[axis] < 0) {
            return LC_FAIL(LC_INVALID, "shape %s has a negative extent", LC_SHAPE_TEXT(shape));
        }
        // Empty arrays count too: their strides must not overflow.
        if (__builtin_mul_overflow(bytes, lc_max(shape->extents[axis], 1), &bytes)) {
            return LC_FAIL(LC_INVALID, "shape %s is too large: its size in bytes overflows",
                           LC_SHAPE_TEXT(shape));
        }
    }
    return LC_OK;
}

static int64_t extent_from_end(const lc_shape *shape, int back) {
    return back <= shape->ndim ? shape->extents[shape->ndim - back] : 1;
}

bool lc_shape_broadcast(lc_shape *shape, const lc_shape *other) {
    lc_shape both = {.ndim = (int)lc_max(shape->ndim, other->ndim)};
    for (int back = 1; back <= both.ndim; back++) {
        const int64_t a = extent_from_end(shape, back);
        const int64_t b = extent_from_end(other, back);
        if (a != b && a != 1 && b != 1) return false;
        both.extents[both.ndim - back] = a == 1 ? b : a;
    }
    *shape = both;
    return true;
}

void lc_array_set_row_major(lc_array *array, const lc_shape *shape) {
    int64_t stride = 1;
    array->shape.ndim = shape->ndim;
    // An axis at a time: a wide load of a shape that was just written waits for its stores.
    for (int axis = shape->ndim - 1; axis >= 0; axis--) {
        const int64_t extent = shape->extents[axis];
        array->shape.extents[axis] = extent;
        array->strides[axis] = stride;
        stride *= lc_max(extent, 1);
    }
}

bool lc_array_is_contiguous(const lc_array *array) {
    int64_t stride = 1;
    bool contiguous = true;
    for (int axis = array->shape.ndim - 1; axis >= 0; axis--) {
        if (array->shape.extents[axis] != 1 && array->strides[axis] != stride) contiguous = false;
        stride *= array->shape.extents[axis];
    }
    return contiguous || stride == 0;
}

lc_buffer lc_placeholder;

lc_access lc_array_access(const lc_array *array, bool writes) {
    int64_t low = 0;
    int64_t high = 1;
    for (int axis = 0; axis < array->shape.ndim; axis++) {
        if (array->shape.extents[axis] == 0) return (lc_access){0, 0, writes};
        const int64_t reach = (array->shape.extents[axis] - 1) * array->strides[axis];
        *(reach < 0 ? &low : &high) += reach;
    }
    const int64_t start = (intptr_t)array->data - (intptr_t)array->buffer->data;
    const int64_t size = lc_dtype_size(array->dtype);
    return (lc_access){start + low * size, start + high * size, writes};
}

bool lc_spans_overlap(const lc_array *a, const lc_array *b) {
    const lc_access first = lc_array_access(a, false);
    const lc_access second = lc_array_access(b, false);
    const intptr_t shift = (intptr_t)b->buffer->data - (intptr_t)a->buffer->data;
    return first.begin < second.end + shift && second.begin + shift < first.end;
}
