// Random arrays. Each call takes the next draw of its seed; portable/philox.h makes the values.
#include "core/ops.h"
#include "core/util.h"

#include <inttypes.h>

static lc_status plan_integers(lc_random_job *job, int64_t low, int64_t high) {
    const char *dtype = lc_dtype_name(job->dtype);
    if (lc_is_float(job->dtype)) {
        return LC_FAIL(LC_INVALID, "want an integer dtype, got %s (convert with astype)", dtype);
    }
    if (!lc_integer_fits(low, job->dtype) || !lc_integer_fits(high, job->dtype)) {
        return LC_FAIL(LC_INVALID, "%" PRId64 " to %" PRId64 " is out of range for %s", low, high,
                       dtype);
    }
    if (job->dtype == LC_UINT64 ? (uint64_t)low > (uint64_t)high : low > high) {
        return LC_FAIL(LC_INVALID, "the interval from %" PRId64 " to %" PRId64 " is empty", low,
                       high);
    }
    job->low = (uint64_t)low;
    job->span = (uint64_t)high - (uint64_t)low + 1;
    job->reject_below = job->span ? -job->span % job->span : 0;
    return LC_OK;
}

lc_status lc_random(lc_context *context, const lc_random_request *request, const lc_shape *shape,
                    lc_placement placement, lc_array *out) {
    const lc_dtype dtype = placement.dtype;
    lc_random_job job = {.dtype = dtype,
                         .distribution = request->distribution,
                         .seed = request->seed ? *request->seed : context->seed,
                         .draw = request->seed ? 0 : context->draws,
                         .fresh = !request->seed,
                         .digits = dtype == LC_BFLOAT16  ? 8
                                   : dtype == LC_FLOAT16 ? 11
                                                         : 24};
    if (job.distribution == LC_INTEGERS) {
        LC_TRY(plan_integers(&job, request->low, request->high));
    } else if (!lc_is_float(dtype)) {
        return LC_FAIL(LC_INVALID, "want a float dtype, got %s (randint makes integers)",
                       lc_dtype_name(dtype));
    }
    LC_TRY(lc_result_prepare(context, out, shape, placement));
    LC_TEMPORARY(stand_in);
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, lc_array_is_contiguous(out), &stand_in, &target));
    job.out = target->data;
    job.size = lc_array_size(out);
    if (job.size > 0) LC_TRY(LC_SUBMIT(context, LC_JOB_RANDOM, out->device, job, target));
    if (job.fresh && job.size > 0 && !context->recording) context->draws++;
    return lc_result_deliver(context, out, &stand_in);
}
