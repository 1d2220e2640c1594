#include "ops/take/take.h"

#include "array/view.h"
#include "ops/compile/record.h"
#include "ops/reduce/reduce.h"

#include <inttypes.h>

static void count_bytes(const void *work, lc_cost *cost) {
    const lc_take_job *job = work;
    cost->bytes = (double)(2 * job->size * lc_dtype_size(job->dtype));
}

const lc_job_type lc_take_type = {
    .name = "take",
    .size = sizeof(lc_take_job),
    .outputs = 1,
    .cost = count_bytes,
    .on_cpu = lc_cpu_take,
    .on_gpu = LC_IF_CUDA(lc_cuda_take),
};

// Fails, naming an index, unless all are in range. It waits for the device.
static lc_status check_indexes(lc_context *context, const lc_array *indexes, int64_t extent) {
    lc_reduction reduction = {LC_REDUCE_OUTSIDE, indexes, .axes = lc_all_axes(indexes),
                              .p = (double)extent};
    lc_scalar outside;
    lc_scalar lowest;
    lc_scalar highest;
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

// The axis is replaced by the indexes' own.
static lc_status taken_shape(const lc_shape *from, int axis, const lc_shape *indexes,
                             lc_shape *shape) {
    if (from->ndim - 1 + indexes->ndim > LC_MAX_DIMS) {
        return LC_FAIL(LC_INVALID, "an array has at most %d dimensions", LC_MAX_DIMS);
    }
    shape->ndim = 0;
    for (int i = 0; i < from->ndim; i++) {
        for (int j = 0; i == axis && j < indexes->ndim; j++) {
            shape->extents[shape->ndim++] = indexes->extents[j];
        }
        if (i != axis) shape->extents[shape->ndim++] = from->extents[i];
    }
    return LC_OK;
}

lc_status lc_take(lc_context *context, const lc_array *array, const lc_array *indexes,
                  const int64_t *axis, lc_array *out) {
    LC_TRY(lc_check_same_device(array, indexes));
    if (!lc_is_integer(indexes->dtype)) {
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
    LC_TRY(lc_as_contiguous(context, &array, array->dtype, &packed));
    LC_TRY(lc_as_contiguous(context, &indexes, LC_INT64, &wide_indexes));
    const bool usable = lc_array_is_contiguous(out) && !lc_arrays_overlap(out, array) &&
                        !lc_arrays_overlap(out, indexes);
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, usable, &stand_in, &target));
    lc_take_job job = {.out = target->data,
                       .from = array->data,
                       .indexes = (const int64_t *)indexes->data,
                       .dtype = array->dtype,
                       .size = lc_array_size(out),
                       .extent = from.extents[position],
                       .count = lc_array_size(indexes),
                       .inner = 1};
    for (int i = position + 1; i < from.ndim; i++) job.inner *= from.extents[i];
    LC_TRY(context->defers
               ? lc_defer_take(context, &job, target, array, indexes)
               : LC_SUBMIT(context, &lc_take_type, out->device, job, target, array, indexes));
    return lc_result_deliver(context, out, &stand_in);
}
