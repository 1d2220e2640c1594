#include "ops/histogram/histogram.h"

#include "array/view.h"
#include "ops/copy/copy.h"
#include "ops/create/create.h"
#include "ops/elementwise/functions.h"
#include "ops/index/put.h"
#include "ops/reduce/reduce.h"
#include "ops/scan/scan.h"
#include "ops/sort/sort.h"

static void describe(const void *work, lc_cost *cost) {
    const lc_histogram_job *job = work;
    const lc_sample *sample = &job->sample;
    cost->bytes = lc_operand_bytes(&sample->operand) * lc_layout_distinct(&sample->layout, 0) +
                  (double)job->bins.bins * sizeof *job->counts;
}

static const lc_job_type histogram_type = {
    .name = "histogram",
    .size = sizeof(lc_histogram_job),
    .outputs = 1,
    .cost = describe,
    .on_cpu = lc_cpu_histogram,
    .on_gpu = LC_IF_CUDA(lc_cuda_histogram),
};

lc_sample lc_sample_of(const lc_array *array, lc_dtype edges) {
    const lc_dtype common = lc_promote(array->dtype, edges);
    lc_sample sample = {lc_operand_of(array), .compared = lc_term_dtype(common)};
    lc_layout_start(&sample.layout);
    for (int axis = array->shape.ndim - 1; axis >= 0; axis--) {
        lc_layout_add(&sample.layout,
                      &(lc_axis){array->shape.extents[axis], {array->strides[axis]}});
    }
    lc_layout_sort(&sample.layout, 0);
    lc_layout_collapse(&sample.layout);
    return sample;
}

static lc_status count(lc_context *context, const lc_array *array, const lc_array *edges,
                       lc_bins bins, lc_array *counts) {
    const lc_shape shape = {1, {bins.bins}};
    LC_TRY(lc_result_prepare(context, counts, &shape, lc_placed(LC_INT64, array->device)));
    if (lc_array_size(array) == 0) return lc_fill(context, counts, lc_integer(0));
    lc_histogram_job job = {(int64_t *)counts->data, bins, lc_sample_of(array, edges->dtype)};
    LC_TEMPORARY(converted);
    LC_TRY(lc_as_dtype(context, &edges, job.sample.compared, &converted));
    job.bins.edges = edges->data;
    return LC_SUBMIT(context, &histogram_type, array->device, job, counts, array, edges);
}

// Gives each value's slot: 1 if it is in no bin, and else 2 for the first bin, and so on.
static lc_status find_slots(lc_context *context, const lc_array *array, const lc_array *edges,
                            lc_array *slots) {
    const int64_t bins = lc_array_size(edges) - 1;
    lc_array lower = *edges;
    lc_array last = *edges;
    lc_narrow_axis(&lower, 0, 0, bins);
    LC_TRY(lc_view_select(&last, 1, -1));
    LC_TEMPORARY(is_not_above);
    LC_TRY(lc_search_sorted(context, &lower, array, true, slots));
    LC_TRY(lc_apply(context, LC_FUNCTION_LE, (lc_input[]){{.array = array}, {.array = &last}},
                    &is_not_above));
    const lc_input choices[] = {
        {.array = &is_not_above}, {.array = slots}, {.scalar = lc_integer(1)}};
    return lc_apply(context, LC_FUNCTION_WHERE, choices, slots);
}

// Through put, whose sums are the same on every run.
static lc_status add_weights(lc_context *context, const lc_array *array, const lc_array *edges,
                             const lc_array *weights, lc_array *sums) {
    lc_array spread = *weights;
    LC_TRY(lc_check_same_device(array, weights));
    if (lc_view_broadcast(&spread, &array->shape) != LC_OK) {
        return LC_FAIL(LC_INVALID, "the weights have shape %s, which does not broadcast to %s",
                       LC_SHAPE_TEXT(&weights->shape), LC_SHAPE_TEXT(&array->shape));
    }
    const lc_dtype wide = lc_dtypes[weights->dtype].accumulator;
    LC_TEMPORARY(slots);
    LC_TEMPORARY(totals);
    LC_TRY(find_slots(context, array, edges, &slots));
    LC_TRY(lc_full(context, &edges->shape, lc_integer(0), lc_placed(wide, array->device), &totals));
    const lc_put_request request = {.adds = true, .is_in_range = true};
    LC_TRY(lc_put(context, &request, &totals, &slots, (lc_input){.array = &spread}));
    lc_narrow_axis(&totals, 0, 1, lc_array_size(edges) - 1);
    const lc_dtype dtype = weights->dtype == LC_BOOL ? wide : weights->dtype;
    return lc_copy(context, &totals, lc_placed(dtype, array->device), sums);
}

// Divides by the total and by each bin's width.
static lc_status to_density(lc_context *context, const lc_array *counts, const lc_array *edges,
                            lc_array *density) {
    const lc_dtype dtype = lc_promote(counts->dtype, LC_FLOAT64);
    const lc_placement placement = lc_placed(dtype, counts->device);
    LC_TEMPORARY(widths);
    LC_TEMPORARY(total);
    LC_TRY(lc_diff(context, &(lc_diff_request){.axis = 1, .order = 1}, edges, &widths));
    LC_TRY(lc_result_prepare(context, &total, &(lc_shape){0}, placement));
    LC_TRY(lc_result_prepare(context, density, &counts->shape, placement));
    LC_TRY(lc_reduce_into(context, &(lc_reduction){LC_REDUCE_MEAN, counts, .axes = 1, .q = 1},
                          &total));
    const lc_input by_widths[] = {{.array = counts}, {.array = &widths}};
    const lc_input by_total[] = {{.array = density}, {.array = &total}};
    LC_TRY(lc_map_into(context, LC_MAP_DIV, dtype, by_widths, 2, density));
    return lc_map_into(context, LC_MAP_DIV, dtype, by_total, 2, density);
}

static lc_status check_real(const lc_array *array) {
    if (!lc_is_complex(array->dtype)) return LC_OK;
    return LC_FAIL(LC_INVALID, LC_UNORDERED, lc_dtype_name(array->dtype));
}

lc_status lc_histogram(lc_context *context, const lc_histogram_request *request,
                       const lc_array *array, lc_array *counts, lc_array *edges) {
    LC_TRY(check_real(array));
    lc_bins bins = {.doubt = 1};
    if (request->edges) {
        LC_TRY(check_real(request->edges));
        LC_TRY(lc_check_same_device(array, request->edges));
        LC_TRY(lc_copy_given_edges(context, request->edges, edges));
    } else {
        LC_TRY(lc_make_even_edges(context, request, array, edges, &bins));
    }
    bins.bins = (int32_t)(lc_array_size(edges) - 1);
    LC_TEMPORARY(raw);
    lc_array *totals = request->is_density ? &raw : counts;
    LC_TRY(request->weights ? add_weights(context, array, edges, request->weights, totals)
                            : count(context, array, edges, bins, totals));
    return request->is_density ? to_density(context, &raw, edges, counts) : LC_OK;
}
