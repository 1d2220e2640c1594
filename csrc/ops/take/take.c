#include "ops/take/take.h"

#include "array/view.h"
#include "ops/compile/record.h"

static void describe_take(const void *work, lc_cost *cost) {
    const lc_take_job *job = work;
    cost->bytes = (double)(2 * job->size * lc_dtype_size(job->dtype));
}

const lc_job_type lc_take_type = {
    .name = "take",
    .size = sizeof(lc_take_job),
    .outputs = 1,
    .cost = describe_take,
    .on_cpu = lc_cpu_take,
    .on_gpu = LC_IF_CUDA(lc_cuda_take),
};

static void describe_gather(const void *work, lc_cost *cost) {
    const lc_gather_job *job = work;
    cost->bytes = 2 * (double)job->layout.size * (double)lc_dtype_size(job->dtype) +
                  lc_layout_distinct(&job->layout, 1) * sizeof *job->indexes;
}

static const lc_job_type gather_type = {
    .name = "take",
    .size = sizeof(lc_gather_job),
    .outputs = 1,
    .cost = describe_gather,
    .on_cpu = lc_cpu_gather,
    .on_gpu = LC_IF_CUDA(lc_cuda_gather),
};

static lc_status check_operands(const lc_array *array, const lc_array *indexes) {
    LC_TRY(lc_check_same_device(array, indexes));
    if (lc_is_integer(indexes->dtype)) return LC_OK;
    return LC_FAIL(LC_INVALID, "the indexes must be integers, got %s",
                   lc_dtype_name(indexes->dtype));
}

lc_status lc_plan_indexing(const lc_array *array, const lc_array *indexes, const int64_t *axis,
                           lc_indexing *plan) {
    LC_TRY(check_operands(array, indexes));
    plan->from = axis ? array->shape : (lc_shape){1, {lc_array_size(array)}};
    plan->axis = 0;
    if (axis) LC_TRY(lc_resolve_axis(*axis, plan->from.ndim, &plan->axis));
    if (plan->from.ndim - 1 + indexes->shape.ndim > LC_MAX_DIMS) {
        return LC_FAIL(LC_INVALID, "an array has at most %d dimensions", LC_MAX_DIMS);
    }
    lc_shape *taken = &plan->taken;
    taken->ndim = 0;
    for (int i = 0; i < plan->from.ndim; i++) {
        for (int j = 0; i == plan->axis && j < indexes->shape.ndim; j++) {
            taken->extents[taken->ndim++] = indexes->shape.extents[j];
        }
        if (i != plan->axis) taken->extents[taken->ndim++] = plan->from.extents[i];
    }
    return LC_OK;
}

static bool can_write(const lc_array *out, const lc_array *array, const lc_array *indexes) {
    return lc_array_is_contiguous(out) && !lc_arrays_overlap(out, array) &&
           !lc_arrays_overlap(out, indexes);
}

// `others` is the array with an extent of 1 for each of the indexes' own axes, in place of its
// `axis`. It and `indexes` broadcast to `out`.
static lc_status gather(lc_context *context, const lc_array *array, int axis,
                        const lc_array *others, const lc_array *indexes, const lc_array *out) {
    LC_TEMPORARY(wide_indexes);
    LC_TEMPORARY(stand_in);
    LC_TRY(lc_as_dtype(context, &indexes, LC_INT64, &wide_indexes));
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, can_write(out, array, indexes), &stand_in, &target));
    lc_gather_job job = {.out = target->data,
                         .from = array->data,
                         .indexes = (const int64_t *)indexes->data,
                         .dtype = array->dtype,
                         .extent = array->shape.extents[axis],
                         .stride = array->strides[axis]};
    lc_layout_start(&job.layout);
    for (int back = 1; back <= out->shape.ndim; back++) {
        const lc_axis along = {
            out->shape.extents[out->shape.ndim - back],
            {lc_broadcast_stride(others, back), lc_broadcast_stride(indexes, back)}};
        lc_layout_add(&job.layout, &along);
    }
    lc_layout_collapse(&job.layout);
    LC_TRY(LC_SUBMIT(context, &gather_type, out->device, job, target, array, indexes));
    return lc_result_deliver(context, out, &stand_in);
}

// Reads only what is taken, where packing the array would read all of it.
static lc_status take_from_view(lc_context *context, const lc_array *array, int axis,
                                const lc_array *indexes, const lc_array *out) {
    lc_array others = *array;
    lc_array spread = *indexes;
    lc_drop_axis(&others, axis);
    for (int i = 0; i < indexes->shape.ndim; i++) lc_insert_axis(&others, axis, 1);
    for (int i = axis + 1; i < array->shape.ndim; i++) {
        lc_insert_axis(&spread, spread.shape.ndim, 1);
    }
    return gather(context, array, axis, &others, &spread, out);
}

static lc_status take_packed(lc_context *context, const lc_array *array, const lc_indexing *plan,
                             const lc_array *indexes, const lc_array *out) {
    LC_TEMPORARY(packed);
    LC_TEMPORARY(wide_indexes);
    LC_TEMPORARY(stand_in);
    LC_TRY(lc_as_contiguous(context, &array, array->dtype, &packed));
    LC_TRY(lc_as_contiguous(context, &indexes, LC_INT64, &wide_indexes));
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, can_write(out, array, indexes), &stand_in, &target));
    lc_take_job job = {.out = target->data,
                       .from = array->data,
                       .indexes = (const int64_t *)indexes->data,
                       .dtype = array->dtype,
                       .size = lc_array_size(out),
                       .extent = plan->from.extents[plan->axis],
                       .count = lc_array_size(indexes),
                       .inner = 1};
    for (int i = plan->axis + 1; i < plan->from.ndim; i++) job.inner *= plan->from.extents[i];
    LC_TRY(context->defers
               ? lc_defer_take(context, &job, target, array, indexes)
               : LC_SUBMIT(context, &lc_take_type, out->device, job, target, array, indexes));
    return lc_result_deliver(context, out, &stand_in);
}

static lc_status take(lc_context *context, const lc_array *array, const lc_array *indexes,
                      const int64_t *axis, bool checks, lc_array *out) {
    lc_indexing plan;
    LC_TRY(lc_plan_indexing(array, indexes, axis, &plan));
    LC_TRY(lc_result_prepare(context, out, &plan.taken, lc_placed(array->dtype, array->device)));
    if (checks) LC_TRY(lc_check_indexes(context, indexes, plan.from.extents[plan.axis], NULL));
    if (lc_array_size(out) == 0) return LC_OK;
    const bool keeps_shape = lc_shape_equal(&plan.from, &array->shape);
    if (keeps_shape && !lc_array_is_contiguous(array) && !context->defers) {
        return take_from_view(context, array, plan.axis, indexes, out);
    }
    return take_packed(context, array, &plan, indexes, out);
}

lc_status lc_take(lc_context *context, const lc_array *array, const lc_array *indexes,
                  const int64_t *axis, lc_array *out) {
    return take(context, array, indexes, axis, !context->recording, out);
}

lc_status lc_take_unchecked(lc_context *context, const lc_array *array, const lc_array *indexes,
                            const int64_t *axis, lc_array *out) {
    return take(context, array, indexes, axis, false, out);
}

static lc_status take_along(lc_context *context, const lc_array *array, const lc_array *indexes,
                            int64_t axis, bool checks, lc_array *out) {
    int position = 0;
    LC_TRY(check_operands(array, indexes));
    LC_TRY(lc_resolve_axis(axis, array->shape.ndim, &position));
    lc_array others = *array;
    others.shape.extents[position] = 1;
    lc_shape shape = others.shape;
    if (indexes->shape.ndim != shape.ndim || !lc_shape_broadcast(&shape, &indexes->shape)) {
        return LC_FAIL(LC_INVALID,
                       "the indexes have shape %s, which does not fit the array's %s: they need as "
                       "many dimensions, and must broadcast along all but axis %d",
                       LC_SHAPE_TEXT(&indexes->shape), LC_SHAPE_TEXT(&array->shape), position + 1);
    }
    LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(array->dtype, array->device)));
    LC_TEMPORARY(outside);
    if (checks) {
        LC_TRY(lc_check_indexes(context, indexes, array->shape.extents[position], &outside));
    }
    if (lc_array_size(out) == 0) return LC_OK;
    return gather(context, array, position, &others, indexes, out);
}

lc_status lc_take_along_axis(lc_context *context, const lc_array *array, const lc_array *indexes,
                             int64_t axis, lc_array *out) {
    return take_along(context, array, indexes, axis, true, out);
}

lc_status lc_take_along_axis_unchecked(lc_context *context, const lc_array *array,
                                       const lc_array *indexes, int64_t axis, lc_array *out) {
    return take_along(context, array, indexes, axis, false, out);
}
