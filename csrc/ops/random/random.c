#include "ops/random/random.h"

#include "ops/compile/record.h"
#include "ops/elementwise/map.h"

#include <inttypes.h>

static lc_draw *draw_of(void *job) { return &((lc_random_job *)job)->draw; }

static void count_bytes(const void *work, lc_cost *cost) {
    const lc_random_job *job = work;
    cost->bytes = (double)(job->size * lc_dtype_size(job->dtype));
}

const lc_job_type lc_random_type = {
    .name = "random",
    .size = sizeof(lc_random_job),
    .outputs = 1,
    .cost = count_bytes,
    .on_cpu = lc_cpu_random,
    .on_gpu = LC_IF_CUDA(lc_cuda_random),
    .draw_of = draw_of,
};

// Checks the interval, and puts it in the job.
static lc_status plan_integers(lc_random_job *job, int64_t low, int64_t high) {
    const char *dtype = lc_dtype_name(job->dtype);
    if (lc_is_inexact(job->dtype)) {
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

// Gives complex normal values a variance of 1, as PyTorch and JAX do, given their parts.
static lc_status halve_variance(lc_context *context, const lc_array *values) {
    lc_array parts = *values;
    parts.dtype = lc_part_dtype(values->dtype);
    lc_array_set_row_major(&parts, &(lc_shape){1, {2 * lc_array_size(values)}});
    const lc_input factors[] = {{.array = &parts}, {.scalar = lc_real(M_SQRT1_2)}};
    return lc_map_into(context, LC_MAP_MUL, parts.dtype, factors, 2, &parts);
}

lc_status lc_random(lc_context *context, const lc_random_request *request, const lc_shape *shape,
                    lc_placement placement, lc_array *out) {
    const lc_draw next_draw = {context->seed, context->draws, .is_fresh = true};
    lc_random_job job = {.dtype = placement.dtype,
                         .distribution = request->distribution,
                         .draw = request->seed ? (lc_draw){.seed = *request->seed} : next_draw,
                         .digits = lc_dtypes[placement.dtype].digits};
    if (job.distribution == LC_INTEGERS) {
        LC_TRY(plan_integers(&job, request->low, request->high));
    } else if (!lc_is_inexact(job.dtype)) {
        return LC_FAIL(LC_INVALID, "want a float dtype, got %s (randint makes integers)",
                       lc_dtype_name(job.dtype));
    }
    LC_TRY(lc_result_prepare(context, out, shape, placement));
    if (lc_array_size(out) == 0) return LC_OK;
    LC_TEMPORARY(stand_in);
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, lc_array_is_contiguous(out), &stand_in, &target));
    job.out = target->data;
    job.dtype = lc_part_dtype(out->dtype); // each part is drawn as a value of its own
    job.size = lc_array_bytes(out) / lc_dtype_size(job.dtype);
    LC_TRY(context->defers ? lc_defer_random(context, &job, target)
                           : LC_SUBMIT(context, &lc_random_type, out->device, job, target));
    if (job.draw.is_fresh && !context->recording) context->draws++;
    const bool needs_scaling = job.distribution == LC_NORMAL && lc_is_complex(out->dtype);
    if (needs_scaling) LC_TRY(halve_variance(context, target));
    return lc_result_deliver(context, out, &stand_in);
}
