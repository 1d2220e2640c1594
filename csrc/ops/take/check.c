// Checks that indexes are in range.
#include "ops/reduce/reduce.h"
#include "ops/take/take.h"

#include <inttypes.h>
#include <stdio.h>

static lc_status sound_on_cpu(lc_context *context, const void *work) {
    (void)context;
    const lc_alarm_job *job = work;
    return *job->count == 0 ? LC_OK : LC_FAIL(LC_INVALID, "%s", job->message.text);
}

static const lc_job_type alarm_type = {
    .name = "check of indexes",
    .size = sizeof(lc_alarm_job),
    .on_cpu = sound_on_cpu,
    .on_gpu = LC_IF_CUDA(lc_cuda_alarm),
};

static lc_status record_check(lc_context *context, const lc_reduction *strays, int64_t extent,
                              lc_array *outside) {
    const lc_device device = strays->x->device;
    LC_TRY(lc_result_prepare(context, outside, &(lc_shape){0}, lc_placed(LC_INT64, device)));
    LC_TRY(lc_reduce_into(context, strays, outside));
    lc_alarm_job job = {.count = (const int64_t *)outside->data};
    snprintf(job.message.text, sizeof job.message.text,
             "in a graph's replay, an index is out of range for an extent of %" PRId64, extent);
    return LC_SUBMIT(context, &alarm_type, device, job, outside);
}

lc_status lc_check_indexes(lc_context *context, const lc_array *indexes, int64_t extent,
                           lc_array *outside) {
    lc_reduction reduction = {LC_REDUCE_OUTSIDE, indexes, .axes = lc_all_axes(indexes),
                              .p = (double)extent};
    if (context->recording) return record_check(context, &reduction, extent, outside);
    lc_scalar strays;
    lc_scalar lowest;
    lc_scalar highest;
    LC_TRY(lc_reduce_to_scalar(context, &reduction, LC_INT64, &strays));
    if (strays.integer == 0) return LC_OK;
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
