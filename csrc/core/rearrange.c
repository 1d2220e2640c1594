// New arrays made of other arrays' elements: take, concat and stack.
#include "core/ops.h"
#include "core/util.h"
#include "core/view.h"

#include <inttypes.h>

static lc_status check_indexes(lc_context *context, const lc_array *indexes, int64_t extent) {
    lc_reduction reduction = {LC_REDUCE_OUTSIDE, indexes, .axes = lc_all_axes(indexes),
                              .p = (double)extent};
    lc_scalar outside, lowest, highest;
    LC_TRY(lc_reduce_to_scalar(context, &reduction, LC_INT64, &outside));
    if (outside.integer == 0) return LC_OK;
    reduction.op = LC_REDUCE_MIN;
    LC_TRY(lc_reduce_to_scalar(context, &reduction, LC_FLOAT64, &lowest));
    reduction.op = LC_REDUCE_MAX;
    LC_TRY(lc_reduce_to_scalar(context, &reduction, LC_FLOAT64, &highest));
    const double culprit = highest.real > reduction.p   ? highest.real
                           : -lowest.real > reduction.p ? lowest.real
                                                        : 0;
    return LC_FAIL(LC_INVALID, "index %.0f is out of range for an extent of %" PRId64 "%s", culprit,
                   extent, culprit == 0 ? " (indexes start at 1)" : "");
}

// Points `array` at a contiguous copy in `storage`, unless it is contiguous and has that dtype.
static lc_status as_contiguous(lc_context *context, const lc_array **array, lc_dtype dtype,
                               lc_array *storage) {
    if ((*array)->dtype == dtype && lc_array_is_contiguous(*array)) return LC_OK;
    LC_TRY(lc_copy(context, *array, lc_placed(dtype, (*array)->device), storage));
    *array = storage;
    return LC_OK;
}

// The axis is replaced by the indexes' own.
static lc_status taken_shape(const lc_shape *from, int axis, const lc_shape *indexes,
                             lc_shape *shape) {
    if (from->ndim - 1 + indexes->ndim > LC_MAX_DIMS) {
        return LC_FAIL(LC_INVALID, "an array has at most %d dimensions", LC_MAX_DIMS);
    }
    shape->ndim = 0;
    for (int i = 0; i < from->ndim; i++) {
        for (int j = 0; i == axis && j < indexes->ndim; j++)
            shape->extents[shape->ndim++] = indexes->extents[j];
        if (i != axis) shape->extents[shape->ndim++] = from->extents[i];
    }
    return LC_OK;
}

lc_status lc_take(lc_context *context, const lc_array *array, const lc_array *indexes,
                  const int64_t *axis, lc_array *out) {
    LC_TRY(lc_check_same_device(array, indexes));
    if (lc_is_float(indexes->dtype) || indexes->dtype == LC_BOOL) {
        return LC_FAIL(LC_INVALID, "the indexes must be integers, got %s",
                       lc_dtype_name(indexes->dtype));
    }
    const lc_shape from = axis ? array->shape : (lc_shape){1, {lc_array_size(array)}};
    int position = 0;
    lc_shape shape;
    if (axis) LC_TRY(lc_resolve_axis(*axis, from.ndim, &position));
    LC_TRY(taken_shape(&from, position, &indexes->shape, &shape));
    LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(array->dtype, array->device)));
    if (!context->recording) LC_TRY(check_indexes(context, indexes, from.extents[position]));
    if (lc_array_size(out) == 0) return LC_OK;

    LC_TEMPORARY(packed);
    LC_TEMPORARY(wide_indexes);
    LC_TEMPORARY(stand_in);
    LC_TRY(as_contiguous(context, &array, array->dtype, &packed));
    LC_TRY(as_contiguous(context, &indexes, LC_INT64, &wide_indexes));
    const bool usable = lc_array_is_contiguous(out) && !lc_arrays_overlap(out, array) &&
                        !lc_arrays_overlap(out, indexes);
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, usable, &stand_in, &target));
    lc_take_job job = {target->data,
                       array->data,
                       (const int64_t *)indexes->data,
                       array->dtype,
                       lc_array_size(out),
                       from.extents[position],
                       lc_array_size(indexes),
                       1};
    for (int i = position + 1; i < from.ndim; i++) job.inner *= from.extents[i];
    LC_TRY(LC_SUBMIT(context, LC_JOB_TAKE, out->device, job, target, array, indexes));
    return lc_result_deliver(context, out, &stand_in);
}

// A part as it is joined: stacking gives it a new axis first.
static lc_status view_part(const lc_join_request *request, int64_t index, lc_array *part) {
    *part = *request->parts[index];
    return request->stack ? lc_view_unsqueeze(part, request->axis) : LC_OK;
}

static lc_status joined_shape(const lc_join_request *request, lc_shape *shape, lc_dtype *dtype,
                              int *axis) {
    lc_array part;
    LC_TRY(view_part(request, 0, &part));
    LC_TRY(lc_resolve_axis(request->axis, part.shape.ndim, axis));
    *shape = part.shape;
    *dtype = part.dtype;
    for (int64_t i = 1; i < request->count; i++) {
        LC_TRY(lc_check_same_device(request->parts[0], request->parts[i]));
        const bool same_rank = request->parts[i]->shape.ndim == request->parts[0]->shape.ndim;
        if (same_rank) LC_TRY(view_part(request, i, &part));
        const int64_t extent = part.shape.extents[*axis];
        part.shape.extents[*axis] = shape->extents[*axis];
        if (!same_rank || !lc_shape_equal(&part.shape, shape)) {
            return LC_FAIL(LC_INVALID,
                           "array %" PRId64 " has shape %s, which does not fit the first one's %s",
                           i + 1, LC_SHAPE_TEXT(&request->parts[i]->shape),
                           LC_SHAPE_TEXT(&request->parts[0]->shape));
        }
        if (__builtin_add_overflow(shape->extents[*axis], extent, &shape->extents[*axis])) {
            return LC_FAIL(LC_INVALID, "the result is too large: its size overflows");
        }
        *dtype = lc_promote(*dtype, part.dtype);
    }
    return LC_OK;
}

lc_status lc_join(lc_context *context, const lc_join_request *request, lc_array *out) {
    if (request->count == 0) return LC_FAIL(LC_INVALID, "the list has no arrays");
    lc_shape shape;
    lc_dtype dtype = LC_BOOL;
    int axis = 0;
    LC_TRY(joined_shape(request, &shape, &dtype, &axis));
    LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(dtype, request->parts[0]->device)));
    bool usable = true;
    for (int64_t i = 0; i < request->count; i++)
        usable = usable && !lc_arrays_overlap(out, request->parts[i]);
    LC_TEMPORARY(stand_in);
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, usable, &stand_in, &target));
    for (int64_t i = 0, start = 0; i < request->count; i++) {
        lc_array part, place = *target;
        LC_TRY(view_part(request, i, &part));
        lc_narrow_axis(&place, axis, start, part.shape.extents[axis]);
        LC_TRY(lc_assign(context, &place, &part));
        start += part.shape.extents[axis];
    }
    return lc_result_deliver(context, out, &stand_in);
}
