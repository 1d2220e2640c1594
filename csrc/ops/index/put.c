#include "ops/index/put.h"

#include "array/view.h"
#include "ops/copy/copy.h"
#include "ops/create/create.h"
#include "ops/elementwise/map.h"
#include "ops/sort/sort.h"
#include "ops/take/take.h"

static void describe(const void *work, lc_cost *cost) {
    const lc_put_job *job = work;
    const double moved = (double)job->rest.size * (double)lc_dtype_size(job->dtype);
    cost->bytes = (double)job->count * (moved * (job->adds ? 3 : 2) + sizeof *job->indexes);
}

static const lc_job_type put_type = {
    .name = "put",
    .size = sizeof(lc_put_job),
    .outputs = 1,
    .cost = describe,
    .on_cpu = lc_cpu_put,
    .on_gpu = LC_IF_CUDA(lc_cuda_put),
};

lc_status lc_fit_values(const lc_array *array, const lc_array *values, const lc_shape *shape,
                        lc_array *fitted) {
    LC_TRY(lc_check_same_device(array, values));
    LC_TRY(lc_check_conversion(values->dtype, array->dtype));
    LC_TRY(lc_shape_check(shape, array->dtype));
    *fitted = *values;
    while (fitted->shape.ndim > shape->ndim && fitted->shape.extents[0] == 1) {
        lc_drop_axis(fitted, 0);
    }
    if (lc_view_broadcast(fitted, shape) == LC_OK) return LC_OK;
    return LC_FAIL(LC_INVALID, "values of shape %s do not broadcast to the selection's shape, %s",
                   LC_SHAPE_TEXT(&values->shape), LC_SHAPE_TEXT(shape));
}

lc_status lc_reshape_for_indexing(lc_context *context, const lc_array *array, const lc_shape *shape,
                                  lc_array *packed, lc_array *view) {
    *view = *array;
    if (lc_view_reshape(view, shape)) return LC_OK;
    LC_TRY(lc_copy(context, array, lc_placed(array->dtype, array->device), packed));
    *view = *packed;
    lc_array_set_row_major(view, shape);
    return LC_OK;
}

// Points `source` at a contiguous copy in `storage` if writing `array` could change it.
static lc_status set_apart(lc_context *context, const lc_array **source, const lc_array *array,
                           lc_array *storage) {
    if (!lc_arrays_overlap(*source, array)) return LC_OK;
    LC_TRY(lc_copy(context, *source, lc_placed((*source)->dtype, array->device), storage));
    *source = storage;
    return LC_OK;
}

// Sets the job's strides. False if the values' axes that stand for the indexes' are not evenly
// spaced.
static bool plan_strides(lc_put_job *job, const lc_array *to, int axis, const lc_array *values) {
    const int extra = values->shape.ndim - to->shape.ndim;
    lc_layout listed;
    lc_layout_start(&listed);
    for (int i = axis + extra; i >= axis; i--) {
        lc_layout_add(&listed, &(lc_axis){values->shape.extents[i], {values->strides[i]}});
    }
    lc_layout_collapse(&listed);
    lc_layout_start(&job->rest);
    for (int i = to->shape.ndim - 1; i >= 0; i--) {
        if (i == axis) continue;
        const int64_t in_values = values->strides[i < axis ? i : i + extra];
        lc_layout_add(&job->rest, &(lc_axis){to->shape.extents[i], {to->strides[i], in_values}});
    }
    lc_layout_sort(&job->rest, 0);
    lc_layout_collapse(&job->rest);
    job->stride = to->strides[axis];
    job->value_stride = listed.axes[0].strides[0];
    return listed.ndim == 1;
}

// Makes equal indexes neighbours, in their own order. `order` may be NULL.
static lc_status sort_indexes(lc_context *context, const lc_array *indexes, int64_t extent,
                              lc_array *sorted, lc_array *order) {
    const lc_dtype narrowest = extent <= UINT8_MAX    ? LC_UINT8
                               : extent <= UINT16_MAX ? LC_UINT16
                               : extent <= UINT32_MAX ? LC_UINT32
                                                      : LC_INT64;
    LC_TEMPORARY(keys);
    LC_TEMPORARY(sorted_keys);
    LC_TRY(
        lc_result_prepare(context, &keys, &indexes->shape, lc_placed(narrowest, indexes->device)));
    // Modulo extent + 1, a negative index is the positive one for its place.
    const lc_input inputs[] = {{.array = indexes}, {.scalar = lc_integer(extent + 1)}};
    LC_TRY(lc_map_into(context, LC_MAP_MOD, LC_INT64, inputs, LC_COUNT(inputs), &keys));
    lc_array_set_row_major(&keys, &(lc_shape){1, {lc_array_size(indexes)}});
    LC_TRY(lc_sort(context, &keys, 1, false, &sorted_keys, order));
    return lc_copy(context, &sorted_keys, lc_placed(LC_INT64, keys.device), sorted);
}

// `values` has the shape that lc_take would give, and `to` has the axis.
static lc_status put_fitted(lc_context *context, const lc_put_request *request, const lc_array *to,
                            int axis, const lc_array *indexes, const lc_array *values,
                            const lc_array *outside) {
    LC_TEMPORARY(converted);
    LC_TEMPORARY(apart);
    LC_TEMPORARY(packed);
    LC_TEMPORARY(wide_indexes);
    LC_TEMPORARY(indexes_apart);
    LC_TEMPORARY(sorted);
    LC_TEMPORARY(order);
    lc_put_job job = {.dtype = lc_put_dtype(to->dtype, request->adds),
                      .adds = request->adds,
                      .count = lc_array_size(indexes),
                      .extent = to->shape.extents[axis]};
    LC_TRY(lc_as_dtype(context, &values, to->dtype, &converted));
    LC_TRY(set_apart(context, &values, to, &apart));
    if (!plan_strides(&job, to, axis, values)) {
        LC_TRY(lc_as_contiguous(context, &values, to->dtype, &packed));
        plan_strides(&job, to, axis, values);
    }
    LC_TRY(lc_as_contiguous(context, &indexes, LC_INT64, &wide_indexes));
    const bool may_repeat = !request->is_distinct && job.count > 1;
    const bool order_matters = to->device != LC_CPU && may_repeat && (job.adds || job.value_stride);
    const bool table_is_cheap = job.count <= UINT32_MAX && job.extent <= 8 * job.count + 65536;
    job.competes = order_matters && !job.adds && table_is_cheap;
    if (order_matters && !job.competes) {
        LC_TRY(
            sort_indexes(context, indexes, job.extent, &sorted, job.value_stride ? &order : NULL));
        indexes = &sorted;
    }
    LC_TRY(set_apart(context, &indexes, to, &indexes_apart));
    job.to = to->data;
    job.values = values->data;
    job.indexes = (const int64_t *)indexes->data;
    job.order = order.buffer ? (const int64_t *)order.data : NULL;
    job.outside = outside ? (const int64_t *)outside->data : NULL;
    return LC_SUBMIT(context, &put_type, to->device, job, to, values, indexes,
                     order.buffer ? &order : NULL, outside);
}

lc_status lc_put(lc_context *context, const lc_put_request *request, const lc_array *array,
                 const lc_array *indexes, lc_input values) {
    lc_indexing plan;
    LC_TRY(lc_check_writable(array));
    LC_TRY(lc_plan_indexing(array, indexes, request->axis, &plan));
    LC_TEMPORARY(number);
    if (!values.array) {
        LC_TRY(lc_full(context, &(lc_shape){0}, values.scalar,
                       lc_placed(array->dtype, array->device), &number));
    }
    lc_array fitted;
    LC_TRY(lc_fit_values(array, values.array ? values.array : &number, &plan.taken, &fitted));
    LC_TEMPORARY(outside);
    if (!request->is_in_range) {
        LC_TRY(lc_check_indexes(context, indexes, plan.from.extents[plan.axis], &outside));
    }
    if (lc_array_size(&fitted) == 0 || lc_array_size(array) == 0) return LC_OK;

    lc_array to;
    LC_TEMPORARY(packed);
    LC_TRY(lc_reshape_for_indexing(context, array, &plan.from, &packed, &to));
    LC_TRY(put_fitted(context, request, &to, plan.axis, indexes, &fitted,
                      outside.buffer ? &outside : NULL));
    return lc_result_deliver(context, array, &packed);
}
