#include "ops/sort/sort.h"

#include "array/view.h"

#include <inttypes.h>

static void count_bytes(const void *work, lc_cost *cost) {
    const lc_sort_job *job = work;
    const int64_t position_bytes = job->positions ? (int64_t)sizeof(int64_t) : 0;
    const int64_t written = (job->values ? job->size : 0) + position_bytes;
    cost->bytes = (double)job->rows * (double)(job->length * job->size + job->count * written);
}

static const lc_job_type sort_type = {
    .name = "sort",
    .size = sizeof(lc_sort_job),
    .outputs = 2,
    .cost = count_bytes,
    .on_cpu = lc_cpu_sort,
    .on_gpu = LC_IF_CUDA(lc_cuda_sort),
};

static lc_order order_of(lc_dtype dtype, bool is_descending) {
    const uint64_t top = (uint64_t)1 << (8 * lc_dtype_size(dtype) - 1);
    lc_order order = {.flip = is_descending ? 2 * top - 1 : 0};
    if (lc_dtype_kind(dtype) == LC_SIGNED) order.flip ^= top;
    if (!lc_is_float(dtype)) return order;
    order.sign = top;
    order.infinity = top - (top >> lc_dtypes[dtype].exponent);
    return order;
}

static lc_array with_axis_last(const lc_array *array, int axis) {
    lc_array view = *array;
    lc_drop_axis(&view, axis);
    view.shape.extents[view.shape.ndim] = array->shape.extents[axis];
    view.strides[view.shape.ndim++] = array->strides[axis];
    return view;
}

// One of the two results, with the sorted axis last.
typedef struct {
    lc_array view;
    const lc_array *target; // what the job writes; NULL if it is not wanted
} result;

static lc_status find_target(lc_context *context, const lc_array *out, const lc_array *rows,
                             int axis, lc_array *stand_in, result *found) {
    found->target = NULL;
    if (!out) return LC_OK;
    found->view = with_axis_last(out, axis);
    const bool usable = lc_array_is_contiguous(&found->view) && !lc_arrays_overlap(out, rows);
    return lc_result_target(context, &found->view, usable, stand_in, &found->target);
}

static lc_status sort_rows(lc_context *context, const lc_array *array, int axis, lc_sort_job *job,
                           const lc_array *values, const lc_array *positions) {
    LC_TEMPORARY(packed);
    LC_TEMPORARY(values_stand_in);
    LC_TEMPORARY(positions_stand_in);
    const lc_array view = with_axis_last(array, axis);
    const lc_array *rows = &view;
    result sorted;
    result order;
    LC_TRY(lc_as_contiguous(context, &rows, array->dtype, &packed));
    LC_TRY(find_target(context, values, rows, axis, &values_stand_in, &sorted));
    LC_TRY(find_target(context, positions, rows, axis, &positions_stand_in, &order));
    job->values = sorted.target ? sorted.target->data : NULL;
    job->positions = order.target ? (int64_t *)order.target->data : NULL;
    job->from = rows->data;
    LC_TRY(LC_SUBMIT(context, &sort_type, array->device, *job, sorted.target, order.target, rows));
    LC_TRY(lc_result_deliver(context, &sorted.view, &values_stand_in));
    return lc_result_deliver(context, &order.view, &positions_stand_in);
}

lc_status lc_sort_ranks(lc_context *context, const lc_array *array, lc_sort_request request,
                        lc_array *values, lc_array *positions) {
    const lc_dtype dtype = array->dtype;
    if (lc_is_complex(dtype)) return LC_FAIL(LC_INVALID, LC_UNORDERED, lc_dtype_name(dtype));
    int axis = 0;
    LC_TRY(lc_resolve_axis(request.axis, array->shape.ndim, &axis));
    lc_sort_job job = {.length = array->shape.extents[axis],
                       .first = request.is_partial ? request.first : 0,
                       .order = order_of(dtype, request.is_descending),
                       .size = (int)lc_dtype_size(dtype)};
    job.count = request.is_partial ? request.count : job.length;
    if (job.first < 0 || job.count < 0 || job.count > job.length - job.first) {
        return LC_FAIL(LC_INVALID, "cannot take %" PRId64 " of the %" PRId64 " along axis %d",
                       job.count, job.length, axis + 1);
    }
    lc_shape shape = array->shape;
    shape.extents[axis] = job.count;
    if (values) LC_TRY(lc_result_prepare(context, values, &shape, lc_placed(dtype, array->device)));
    if (positions) {
        LC_TRY(lc_result_prepare(context, positions, &shape, lc_placed(LC_INT64, array->device)));
    }
    if (lc_shape_size(&shape) == 0) return LC_OK;
    job.rows = lc_array_size(array) / job.length;
    return sort_rows(context, array, axis, &job, values, positions);
}
