#include "ops/index/mask.h"

#include "array/view.h"
#include "ops/elementwise/map.h"
#include "ops/index/put.h"
#include "ops/reduce/reduce.h"
#include "ops/take/take.h"

static void describe_count(const void *work, lc_cost *cost) {
    cost->bytes = (double)((const lc_counted_mask *)work)->size;
}

static const lc_job_type count_type = {
    .name = "count a mask",
    .size = sizeof(lc_counted_mask),
    .outputs = 1,
    .cost = describe_count,
    .on_cpu = lc_cpu_count_mask,
    .on_gpu = LC_IF_CUDA(lc_cuda_count_mask),
};

static void describe_compact(const void *work, lc_cost *cost) {
    const lc_compact_job *job = work;
    if (!job->from) lc_name_cost(cost, "nonzero");
    const int64_t written = job->count * lc_dtype_size(job->dtype);
    cost->bytes = (double)(job->mask.size + (job->from ? 2 * written : written));
}

static const lc_job_type compact_type = {
    .name = "select by a mask",
    .size = sizeof(lc_compact_job),
    .outputs = 1,
    .cost = describe_compact,
    .on_cpu = lc_cpu_compact,
    .on_gpu = LC_IF_CUDA(lc_cuda_compact),
};

typedef struct {
    lc_array packed, counts; // held
    const lc_array *flags;   // the mask, or `packed`
    lc_counted_mask counted;
    int64_t count;
} selection;

static void release_selection(selection *self) {
    lc_array_release(&self->packed);
    lc_array_release(&self->counts);
}

#define SELECTION(name) __attribute__((cleanup(release_selection))) selection name = {0}

// Takes any dtype: what is not 0 is selected.
static lc_status count_selected(lc_context *context, const lc_array *mask, selection *self) {
    // Each segment adds up the counts before it, so they must be few.
    enum { MOST_SEGMENTS = 2048, LEAST_ON_CPU = 16 * LC_MASK_TILE };
    if (context->recording) {
        return LC_FAIL(LC_INVALID,
                       "how many elements are selected is not known while cu.capture is "
                       "recording, since nothing has run yet; cu.where keeps the shape");
    }
    const int64_t size = lc_array_size(mask);
    if (size == 0) return LC_OK;
    self->flags = mask;
    LC_TRY(lc_as_contiguous(context, &self->flags, LC_BOOL, &self->packed));
    const int64_t unit = mask->device == LC_CPU ? LEAST_ON_CPU : LC_MASK_TILE;
    const int64_t length = lc_round_up(lc_ceil_div(size, MOST_SEGMENTS), unit);
    const lc_shape segments = {1, {lc_ceil_div(size, length)}};
    LC_TRY(lc_result_prepare(context, &self->counts, &segments, lc_placed(LC_INT64, mask->device)));
    self->counted = (lc_counted_mask){(const uint8_t *)self->flags->data,
                                      (int64_t *)self->counts.data, size, length};
    LC_TRY(
        LC_SUBMIT(context, &count_type, mask->device, self->counted, &self->counts, self->flags));
    lc_scalar total;
    const lc_reduction sum = {LC_REDUCE_SUM, &self->counts, .axes = 1};
    LC_TRY(lc_reduce_to_scalar(context, &sum, LC_INT64, &total));
    self->count = total.integer;
    return LC_OK;
}

// Finishes and submits `job`. `from` is NULL for positions.
static lc_status compact(lc_context *context, const selection *self, lc_compact_job job,
                         const lc_array *from, const lc_array *out) {
    if (self->count == 0) return LC_OK;
    job.mask = self->counted;
    job.out = out->data;
    job.from = from ? from->data : NULL;
    job.count = self->count;
    job.dtype = out->dtype;
    return LC_SUBMIT(context, &compact_type, out->device, job, out, from, self->flags,
                     &self->counts);
}

static lc_status prepare_positions(lc_context *context, const selection *self, lc_device device,
                                   lc_array *out) {
    const lc_shape shape = {1, {self->count}};
    return lc_result_prepare(context, out, &shape, lc_placed(LC_INT64, device));
}

// In row-major order.
static lc_status find_positions(lc_context *context, const selection *self, const lc_array *mask,
                                lc_array *out) {
    LC_TRY(prepare_positions(context, self, mask->device, out));
    const lc_compact_job job = {.extent = lc_array_size(mask), .inner = 1};
    return compact(context, self, job, NULL, out);
}

lc_status lc_nonzero(lc_context *context, const lc_array *array, lc_array *const *positions) {
    if (array->shape.ndim == 0) {
        return LC_FAIL(LC_INVALID, "a 0-d array has no positions (reshape it to {1})");
    }
    SELECTION(selected);
    LC_TRY(count_selected(context, array, &selected));
    int64_t inner = 1;
    for (int axis = array->shape.ndim - 1; axis >= 0; axis--) {
        const lc_compact_job job = {.extent = array->shape.extents[axis], .inner = inner};
        LC_TRY(prepare_positions(context, &selected, array->device, positions[axis]));
        LC_TRY(compact(context, &selected, job, NULL, positions[axis]));
        inner *= job.extent;
    }
    return LC_OK;
}

// Gives the array's shape with the masked axes made one.
static lc_status check_mask(const lc_array *array, const lc_array *mask, lc_shape *rows) {
    LC_TRY(lc_check_same_device(array, mask));
    lc_shape first = array->shape;
    first.ndim = (int)lc_min(first.ndim, mask->shape.ndim);
    if (!lc_shape_equal(&first, &mask->shape)) {
        return LC_FAIL(LC_INVALID,
                       "the mask has shape %s, but must have the array's, %s, or its first extents",
                       LC_SHAPE_TEXT(&mask->shape), LC_SHAPE_TEXT(&array->shape));
    }
    if (array->shape.ndim - first.ndim == LC_MAX_DIMS) {
        return LC_FAIL(LC_INVALID, "an array has at most %d dimensions", LC_MAX_DIMS);
    }
    *rows = (lc_shape){1, {lc_array_size(mask)}};
    for (int axis = first.ndim; axis < array->shape.ndim; axis++) {
        rows->extents[rows->ndim++] = array->shape.extents[axis];
    }
    return LC_OK;
}

lc_status lc_select_masked(lc_context *context, const lc_array *array, const lc_array *mask,
                           lc_array *out) {
    lc_shape all_rows;
    SELECTION(selected);
    LC_TRY(check_mask(array, mask, &all_rows));
    LC_TRY(count_selected(context, mask, &selected));
    lc_shape shape = all_rows;
    shape.extents[0] = selected.count;
    LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(array->dtype, array->device)));
    if (lc_array_size(out) == 0) return LC_OK;

    lc_array rows;
    LC_TEMPORARY(packed);
    LC_TRY(lc_reshape_for_indexing(context, array, &all_rows, &packed, &rows));
    if (lc_array_size(out) == selected.count && lc_array_is_contiguous(&rows)) {
        return compact(context, &selected, (lc_compact_job){0}, &rows, out);
    }
    LC_TEMPORARY(positions);
    LC_TRY(find_positions(context, &selected, mask, &positions));
    return lc_take_unchecked(context, &rows, &positions, &(int64_t){1}, out);
}

bool lc_varies_under_mask(const lc_array *array, const lc_array *mask, const lc_array *values) {
    const int row_ndim = (int)lc_max(array->shape.ndim - mask->shape.ndim, 0);
    for (int axis = 0; axis < values->shape.ndim - row_ndim; axis++) {
        if (values->shape.extents[axis] != 1) return true;
    }
    return false;
}

// Gives every selected row the same values.
static lc_status fill_masked(lc_context *context, const lc_array *array, const lc_array *mask,
                             lc_shape one_row, lc_input values) {
    lc_array row;
    LC_TEMPORARY(converted);
    if (values.array) {
        one_row.extents[0] = 1;
        LC_TRY(lc_fit_values(array, values.array, &one_row, &row));
        lc_drop_axis(&row, 0);
        values.array = &row;
        LC_TRY(lc_as_dtype(context, &values.array, array->dtype, &converted));
    }
    lc_array condition = *mask;
    for (int axis = mask->shape.ndim; axis < array->shape.ndim; axis++) {
        lc_insert_axis(&condition, axis, 1);
    }
    const lc_input inputs[] = {{.array = &condition}, values, {.array = array}};
    return lc_map_into(context, LC_MAP_WHERE, array->dtype, inputs, LC_COUNT(inputs), array);
}

// Whether counting the mask costs little beside a pass over the array, and waits for nothing.
static bool is_worth_counting(const lc_context *context, const lc_array *array,
                              const lc_array *mask) {
    enum { LEAST_BYTES_A_FLAG = 4, LEAST_FLAGS = 1 << 16 };
    if (array->device != LC_CPU || context->recording || context->deferral) return false;
    if (!lc_array_is_contiguous(array) || !lc_array_is_contiguous(mask)) return false;
    const int64_t flags = lc_array_size(mask);
    return flags >= LEAST_FLAGS && lc_array_bytes(array) / flags >= LEAST_BYTES_A_FLAG;
}

static lc_status put_selected(lc_context *context, const lc_array *array, const lc_array *mask,
                              const selection *selected, const lc_shape *all_rows,
                              lc_input values) {
    LC_TEMPORARY(positions);
    LC_TEMPORARY(packed);
    lc_array rows;
    LC_TRY(find_positions(context, selected, mask, &positions));
    LC_TRY(lc_reshape_for_indexing(context, array, all_rows, &packed, &rows));
    const lc_put_request request = {
        .axis = &(int64_t){1}, .is_in_range = true, .is_distinct = true};
    LC_TRY(lc_put(context, &request, &rows, &positions, values));
    return lc_result_deliver(context, array, &packed);
}

lc_status lc_assign_masked(lc_context *context, const lc_array *array, const lc_array *mask,
                           lc_input values) {
    enum { SPARSE = 64 }; // under one flag in so many, visiting them beats a pass over the array
    lc_shape all_rows;
    SELECTION(selected);
    LC_TRY(lc_check_writable(array));
    LC_TRY(check_mask(array, mask, &all_rows));
    if (values.array && lc_varies_under_mask(array, mask, values.array)) {
        LC_TRY(count_selected(context, mask, &selected));
        return put_selected(context, array, mask, &selected, &all_rows, values);
    }
    if (!values.array && is_worth_counting(context, array, mask)) {
        LC_TRY(count_selected(context, mask, &selected));
        if (selected.count < lc_array_size(mask) / SPARSE) {
            return put_selected(context, array, mask, &selected, &all_rows, values);
        }
    }
    return fill_masked(context, array, mask, all_rows, values);
}
