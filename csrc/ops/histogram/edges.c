// A histogram's edges: even ones over a range, or the user's.
#include "array/view.h"
#include "ops/copy/copy.h"
#include "ops/elementwise/map.h"
#include "ops/histogram/histogram.h"
#include "ops/reduce/reduce.h"

#include <inttypes.h>

static void describe_extremes(const void *work, lc_cost *cost) {
    const lc_sample *sample = &((const lc_extremes_job *)work)->sample;
    cost->bytes = lc_operand_bytes(&sample->operand) * lc_layout_distinct(&sample->layout, 0);
}

static const lc_job_type extremes_type = {
    .name = "min and max",
    .size = sizeof(lc_extremes_job),
    .cost = describe_extremes,
    .on_gpu = LC_IF_CUDA(lc_cuda_extremes),
};

static const lc_job_type edges_type = {
    .name = "histogram's edges",
    .size = sizeof(lc_edges_job),
    .outputs = 1,
    .on_cpu = lc_cpu_edges,
    .on_gpu = LC_IF_CUDA(lc_cuda_edges),
};

static lc_status find_extremes(lc_context *context, const lc_array *array, lc_edges_job *edges) {
    if (array->device != LC_CPU) {
        lc_stream *stream = NULL;
        LC_TRY(lc_context_stream(context, array->device, &stream));
        const lc_extremes_job job = {stream->slot, lc_sample_of(array, edges->dtype)};
        LC_TRY(LC_SUBMIT(context, &extremes_type, array->device, job, array));
        LC_TRY(lc_stream_drain(stream));
        context->counters.downloaded += 2 * sizeof *job.out;
        edges->first = job.out[0];
        edges->last = job.out[1];
        return LC_OK;
    }
    lc_scalar least;
    lc_scalar greatest;
    lc_reduction reduction = {LC_REDUCE_MIN, array, .axes = lc_all_axes(array)};
    LC_TRY(lc_reduce_to_scalar(context, &reduction, LC_FLOAT64, &least));
    reduction.op = LC_REDUCE_MAX;
    LC_TRY(lc_reduce_to_scalar(context, &reduction, LC_FLOAT64, &greatest));
    edges->first = least.real;
    edges->last = greatest.real;
    return LC_OK;
}

// Sets the job's first, last and arithmetic.
static lc_status find_range(lc_context *context, const lc_histogram_request *request,
                            const lc_array *array, lc_edges_job *job) {
    job->first = request->has_range ? request->first : 0;
    job->last = request->has_range ? request->last : 1;
    job->arithmetic = LC_FLOAT64;
    if (request->has_range || lc_array_size(array) == 0) {
        if (isfinite(job->first) && isfinite(job->last) && job->first <= job->last) return LC_OK;
        return LC_FAIL(LC_INVALID,
                       "the range must be finite, and start at its lower end, got {%g, %g}",
                       job->first, job->last);
    }
    if (context->recording) {
        return LC_FAIL(LC_INVALID, "the values' range is not known while cu.capture is recording, "
                                   "since nothing has run yet; give range =");
    }
    LC_TRY(find_extremes(context, array, job));
    if (!isfinite(job->first) || !isfinite(job->last)) {
        return LC_FAIL(LC_INVALID,
                       "the values include %s, so they have no finite range; give range =",
                       isnan(job->first) ? "NaN" : "an infinity");
    }
    if (isfinite(lc_rounded_to(job->dtype, job->last - job->first))) job->arithmetic = job->dtype;
    return LC_OK;
}

// Fails unless the edges rise, and finds how far their places stray: see lc_bins.
static lc_status measure_edges(const lc_edges_job *job, lc_bins *bins) {
    const lc_dtype compared = lc_working_dtype(job->dtype);
    const double first = lc_even_edge(job, 0);
    const double width = lc_even_edge(job, job->bins) - first;
    const double scale = lc_rounded_to(compared, (double)job->bins / width);
    if (!isfinite(width)) {
        return LC_FAIL(LC_INVALID, "the range from %g to %g is too wide for %s", job->first,
                       job->last, lc_dtype_name(job->dtype));
    }
    double doubt = 0;
    double below = first;
    for (int64_t i = 1; i <= job->bins; i++) {
        const double edge = lc_even_edge(job, i);
        if (!(edge > below)) {
            return LC_FAIL(LC_INVALID,
                           "%s has too few values from %.17g to %.17g for %" PRId64 " bins",
                           lc_dtype_name(job->dtype), job->first, job->last, job->bins);
        }
        const double place = lc_rounded_to(compared, lc_rounded_to(compared, edge - first) * scale);
        doubt = fmax(doubt, fabs(place - (double)i));
        below = edge;
    }
    const bool can_guess = doubt < 1 && job->bins < (int64_t)1 << lc_dtypes[compared].digits;
    bins->scale = can_guess ? scale : 0;
    bins->doubt = can_guess ? doubt : 1;
    return LC_OK;
}

lc_status lc_make_even_edges(lc_context *context, const lc_histogram_request *request,
                             const lc_array *array, lc_array *edges, lc_bins *bins) {
    lc_edges_job job = {.bins = request->bins,
                        .dtype = lc_is_float(array->dtype) ? array->dtype : LC_FLOAT64};
    const lc_shape shape = {1, {job.bins + 1}};
    LC_TRY(lc_result_prepare(context, edges, &shape, lc_placed(job.dtype, array->device)));
    LC_TRY(find_range(context, request, array, &job));
    if (job.first == job.last) {
        job.first = lc_rounded_to(job.arithmetic, job.first - 0.5);
        job.last = lc_rounded_to(job.arithmetic, job.last + 0.5);
    }
    const double width = lc_rounded_to(job.arithmetic, job.last - job.first);
    job.step =
        lc_rounded_to(job.arithmetic, width / lc_rounded_to(job.arithmetic, (double)job.bins));
    job.out = edges->data;
    LC_TRY(measure_edges(&job, bins));
    return LC_SUBMIT(context, &edges_type, edges->device, job, edges);
}

lc_status lc_copy_given_edges(lc_context *context, const lc_array *given, lc_array *edges) {
    const int64_t bins = lc_array_size(given) - 1;
    if (given->shape.ndim != 1 || bins < 1 || bins > LC_MOST_BINS) {
        return LC_FAIL(LC_INVALID,
                       "the edges must be a list of 2 to 2^30 + 1 numbers, got shape %s",
                       LC_SHAPE_TEXT(&given->shape));
    }
    if (context->recording) {
        return LC_FAIL(LC_INVALID, "edges cannot be checked while cu.capture is recording, since "
                                   "nothing has run yet; give a number of bins and range =");
    }
    lc_array lower = *given;
    lc_array upper = *given;
    lc_narrow_axis(&lower, 0, 0, bins);
    lc_narrow_axis(&upper, 0, 1, bins);
    LC_TEMPORARY(rises);
    LC_TRY(lc_result_prepare(context, &rises, &lower.shape, lc_placed(LC_BOOL, given->device)));
    const lc_input neighbours[] = {{.array = &lower}, {.array = &upper}};
    LC_TRY(lc_map_into(context, LC_MAP_LE, given->dtype, neighbours, 2, &rises));
    lc_scalar falls;
    const lc_reduction count = {LC_REDUCE_ZERO, &rises, .axes = 1};
    LC_TRY(lc_reduce_to_scalar(context, &count, LC_INT64, &falls));
    if (falls.integer > 0) {
        return LC_FAIL(LC_INVALID, "the edges must be in rising order, with no NaN");
    }
    return lc_copy(context, given, lc_placed(given->dtype, given->device), edges);
}
