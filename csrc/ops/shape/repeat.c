// repeat and tile: each is one copy, from a view with a broadcast axis beside each of its own.
#include "ops/shape/shape.h"

#include "array/view.h"
#include "ops/elementwise/map.h"

#include <inttypes.h>

// A copy with more axes than an array can have. Strides are the destination's and the source's.
typedef struct {
    lc_axis axes[2 * LC_MAX_DIMS];
    int ndim;
} wide_copy;

static void add_axis(wide_copy *self, int64_t extent, int64_t to_stride, int64_t from_stride) {
    if (extent > 1) self->axes[self->ndim++] = (lc_axis){extent, {to_stride, from_stride}};
}

// Removes the shortest axis, and gives it.
static lc_axis take_shortest(wide_copy *self) {
    int shortest = 0;
    for (int i = 1; i < self->ndim; i++) {
        if (self->axes[i].extent < self->axes[shortest].extent) shortest = i;
    }
    const lc_axis taken = self->axes[shortest];
    self->axes[shortest] = self->axes[--self->ndim];
    return taken;
}

// Only the data, and not the shapes, of `to` and `from` count. Axes past the limit become loops.
static lc_status run_copy(lc_context *context, wide_copy copy, lc_array to, lc_array from) {
    wide_copy loops = {0};
    int64_t turns = 1;
    while (copy.ndim > LC_MAX_DIMS) {
        loops.axes[loops.ndim] = take_shortest(&copy);
        turns *= loops.axes[loops.ndim++].extent;
    }
    to.shape.ndim = copy.ndim;
    for (int i = 0; i < copy.ndim; i++) {
        to.shape.extents[i] = copy.axes[i].extent;
        to.strides[i] = copy.axes[i].strides[0];
        from.strides[i] = copy.axes[i].strides[1];
    }
    from.shape = to.shape;
    for (int64_t turn = 0; turn < turns; turn++) {
        lc_array pair[] = {to, from};
        int64_t rest = turn;
        for (const lc_axis *loop = loops.axes; loop < loops.axes + loops.ndim; loop++) {
            const int64_t bytes = rest % loop->extent * lc_dtype_size(to.dtype);
            pair[0].data += bytes * loop->strides[0];
            pair[1].data += bytes * loop->strides[1];
            rest /= loop->extent;
        }
        LC_TRY(lc_assign(context, &pair[0], &pair[1]));
    }
    return LC_OK;
}

// The array's shape with each extent `counts` times as great.
static lc_status multiplied_shape(const lc_array *array, const int64_t *counts, lc_shape *shape) {
    *shape = array->shape;
    for (int axis = 0; axis < shape->ndim; axis++) {
        if (counts[axis] < 0) {
            return LC_FAIL(LC_INVALID, "a count cannot be negative, got %" PRId64, counts[axis]);
        }
        if (__builtin_mul_overflow(shape->extents[axis], counts[axis], &shape->extents[axis])) {
            return LC_FAIL(LC_INVALID, LC_TOO_LARGE_A_RESULT);
        }
    }
    return lc_shape_check(shape, array->dtype);
}

// Fills `out`, which has the multiplied shape, with copies of the whole or else of each element.
static lc_status multiply_into(lc_context *context, const lc_array *array, const int64_t *counts,
                               bool tiles, const lc_array *out) {
    if (lc_array_size(out) == 0) return LC_OK;
    LC_TEMPORARY(stand_in);
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, !lc_arrays_overlap(out, array), &stand_in, &target));
    wide_copy copy = {0};
    for (int axis = 0; axis < array->shape.ndim; axis++) {
        const int64_t extent = array->shape.extents[axis];
        const int64_t stride = target->strides[axis];
        if (tiles) add_axis(&copy, counts[axis], stride * extent, 0);
        add_axis(&copy, extent, tiles ? stride : stride * counts[axis], array->strides[axis]);
        if (!tiles) add_axis(&copy, counts[axis], stride, 0);
    }
    LC_TRY(run_copy(context, copy, *target, *array));
    return lc_result_deliver(context, out, &stand_in);
}

lc_status lc_repeat(lc_context *context, const lc_array *array, int64_t count, const int64_t *axis,
                    lc_array *out) {
    lc_array source = *array;
    if (!axis && source.shape.ndim == 0) lc_insert_axis(&source, 0, 1);
    int position = 0;
    LC_TRY(lc_resolve_axis(axis ? *axis : -1, source.shape.ndim, &position));
    int64_t counts[LC_MAX_DIMS];
    for (int i = 0; i < LC_MAX_DIMS; i++) counts[i] = i == position ? count : 1;
    lc_shape shape;
    LC_TRY(multiplied_shape(&source, counts, &shape));
    const lc_shape flat = {1, {lc_shape_size(&shape)}};
    LC_TRY(lc_result_prepare(context, out, axis ? &shape : &flat,
                             lc_placed(array->dtype, array->device)));
    lc_array unflattened = *out;
    if (!axis) (void)lc_view_reshape(&unflattened, &shape); // a vector can be viewed in any shape
    return multiply_into(context, &source, counts, false, &unflattened);
}

lc_status lc_tiled(lc_context *context, const lc_array *array, const lc_shape *counts,
                   lc_array *out) {
    lc_array source = *array;
    while (source.shape.ndim < counts->ndim) lc_insert_axis(&source, 0, 1);
    const int uncounted = source.shape.ndim - counts->ndim;
    int64_t all_counts[LC_MAX_DIMS] = {0};
    for (int axis = 0; axis < source.shape.ndim; axis++) {
        all_counts[axis] = axis < uncounted ? 1 : counts->extents[axis - uncounted];
    }
    lc_shape shape;
    LC_TRY(multiplied_shape(&source, all_counts, &shape));
    LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(array->dtype, array->device)));
    return multiply_into(context, &source, all_counts, true, out);
}
