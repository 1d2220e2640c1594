// An array is a strided view of a buffer.
#pragma once

#include "array/buffer.h"
#include "array/dtype.h"
#include "base/text.h"

typedef struct {
    int ndim;
    int64_t extents[LC_MAX_DIMS];
} lc_shape;

typedef struct {
    lc_buffer *buffer; // NULL in an array that is yet to be allocated
    char *data;        // the first element; not to be read by the host unless `device` is the CPU
    lc_dtype dtype;
    lc_device device;
    bool read_only;
    lc_shape shape;
    int64_t strides[LC_MAX_DIMS]; // in elements
} lc_array;

static inline int64_t lc_shape_size(const lc_shape *shape) {
    int64_t size = 1;
    for (int axis = 0; axis < shape->ndim; axis++) size *= shape->extents[axis];
    return size;
}

static inline bool lc_shape_equal(const lc_shape *a, const lc_shape *b) {
    if (a->ndim != b->ndim) return false;
    for (int axis = 0; axis < a->ndim; axis++) {
        if (a->extents[axis] != b->extents[axis]) return false;
    }
    return true;
}

// As in "{2, 3}".
lc_label lc_shape_label(const lc_shape *shape);
#define LC_SHAPE_TEXT(shape) (lc_shape_label(shape).text)

// Refuses negative extents, and shapes whose bytes overflow.
lc_status lc_shape_check(const lc_shape *shape, lc_dtype dtype);
// Widens `shape` to what it and `other` broadcast to. If they do not, it is left as it was.
bool lc_shape_broadcast(lc_shape *shape, const lc_shape *other);

static inline int64_t lc_array_size(const lc_array *array) { return lc_shape_size(&array->shape); }
static inline int64_t lc_array_bytes(const lc_array *array) {
    return lc_array_size(array) * lc_dtype_size(array->dtype);
}

void lc_array_set_row_major(lc_array *array, const lc_shape *shape);
bool lc_array_is_contiguous(const lc_array *array);
// The bytes of its buffer that lie between its lowest and highest element.
lc_access lc_array_access(const lc_array *array, bool writes);
// May say yes for interleaved views that share no element.
bool lc_spans_overlap(const lc_array *a, const lc_array *b);
// The same, but first by their buffers, which nearly always settles it.
static inline bool lc_arrays_overlap(const lc_array *a, const lc_array *b) {
    if (!a->buffer || !b->buffer) return false;
    if (a->buffer != b->buffer && !a->buffer->borrowed && !b->buffer->borrowed) return false;
    return lc_spans_overlap(a, b);
}
