#include "ops/reduce/reduce.h"

#include "ops/compile/record.h"
#include "ops/compile/run.h"

#define NOT_YET 0xa5c3a5c3a5c3a5c3U

#define REDUCE_TRAITS(NAME, name, second, total, fold, reals, complexes) \
    {name, #NAME, LC_TOTAL_##total, LC_REDUCE_##fold, LC_HAS(reals), LC_HAS(complexes)},
const lc_reduce_traits lc_reduce_ops[LC_REDUCE_OP_COUNT] = {LC_REDUCE_OPS(REDUCE_TRAITS)};

lc_dtype lc_total_dtype(lc_reduce_op op, lc_dtype input) {
    const lc_dtype wide = lc_dtypes[input].accumulator;
    switch (lc_reduce_ops[op].total) {
    case LC_TOTAL_RING: return lc_is_inexact(input) ? wide : LC_UINT64;
    case LC_TOTAL_MEAN: return lc_is_inexact(input) ? wide : LC_FLOAT64;
    case LC_TOTAL_REAL: return LC_FLOAT64;
    case LC_TOTAL_COUNT: return LC_INT64;
    default: return wide;
    }
}

static void describe(const void *work, lc_cost *cost) {
    const lc_reduce_job *job = work;
    if (job->rescue) { // nearly always, it reads the results and finds nothing to do
        lc_name_cost(cost, "check for overflow");
        cost->bytes = lc_operand_bytes(&job->operands[0]) * (double)job->kept.size;
        return;
    }
    lc_name_cost(cost, lc_reduce_ops[job->gives_position ? LC_REDUCE_FIND : job->op].name);
    for (int i = 0; i < LC_COUNT(job->operands); i++) {
        const double count =
            lc_layout_distinct(&job->kept, i) * lc_layout_distinct(&job->reduced, i);
        cost->bytes += lc_operand_bytes(&job->operands[i]) * count;
    }
    cost->arithmetic = (double)job->kept.size * (double)job->reduced.size;
}

const lc_job_type lc_reduce_type = {
    .name = "reduce",
    .size = sizeof(lc_reduce_job),
    .outputs = 1,
    .cost = describe,
    .on_cpu = lc_cpu_reduce,
    .on_gpu = LC_IF_CUDA(lc_cuda_reduce),
};

// The total of no terms, or its real part.
static lc_word identity(lc_reduce_op fold, lc_dtype dtype) {
    const bool real = lc_is_inexact(dtype);
    const bool has_sign = dtype == LC_INT64;
    switch (fold) {
    case LC_REDUCE_PROD: return real ? (lc_word){.real = 1} : (lc_word){.bits = 1};
    case LC_REDUCE_MIN:
        return real ? (lc_word){.real = INFINITY} : (lc_word){.integer = has_sign ? INT64_MAX : -1};
    case LC_REDUCE_MAX:
        return real ? (lc_word){.real = -INFINITY} : (lc_word){.integer = has_sign ? INT64_MIN : 0};
    default: return (lc_word){.bits = 0};
    }
}

void lc_start_reduce_job(lc_reduce_job *job, lc_reduce_op op, lc_dtype dtype) {
    job->op = op;
    job->finish = LC_FINISH_KEEP;
    job->total_dtype = lc_total_dtype(op, dtype);
    job->identity = (lc_total){{identity(lc_reduce_ops[op].fold, job->total_dtype)}};
    job->p = 0;
    job->q = 0;
    job->rescue = false;
    job->gives_position = false;
}

void lc_order_reduce_job(lc_reduce_job *job) {
    lc_layout_sort(&job->kept, 1);
    if (job->op != LC_REDUCE_FIND && !job->gives_position) lc_layout_sort(&job->reduced, 1);
    lc_layout_collapse(&job->kept);
    lc_layout_collapse(&job->reduced);
}

// Deals x's axes out to the job's two layouts.
static void plan_layouts(lc_reduce_job *job, const lc_reduction *reduction, const lc_array *out) {
    const lc_array *x = reduction->x;
    const lc_array *y = reduction->y;
    lc_layout_start(&job->kept);
    lc_layout_start(&job->reduced);
    int out_axis = out->shape.ndim;
    for (int i = x->shape.ndim - 1; i >= 0; i--) {
        const bool reduced = reduction->axes >> i & 1;
        const lc_axis axis = {
            x->shape.extents[i],
            {reduced ? 0 : out->strides[--out_axis], x->strides[i], y ? y->strides[i] : 0}};
        lc_layout_add(reduced ? &job->reduced : &job->kept, &axis);
    }
    lc_order_reduce_job(job);
}

static lc_status submit(lc_context *context, const lc_reduction *reduction, bool rescue,
                        const lc_array *out) {
    const lc_array *x = reduction->x;
    const lc_array *y = reduction->y;
    lc_reduce_job job;
    lc_start_reduce_job(&job, reduction->op, x->dtype);
    job.finish = reduction->finish;
    job.p = reduction->p;
    job.q = reduction->q;
    job.rescue = rescue;
    job.gives_position = reduction->gives_position;
    job.operands[0] = lc_operand_of(out);
    job.operands[1] = lc_operand_of(x);
    job.operands[2] = y ? lc_operand_of(y) : (lc_operand){.dtype = x->dtype};
    plan_layouts(&job, reduction, out);
    return LC_SUBMIT(context, &lc_reduce_type, x->device, job, out, x, y);
}

lc_status lc_reduce_into(lc_context *context, const lc_reduction *reduction, const lc_array *out) {
    if (lc_array_size(out) == 0) return LC_OK;
    if (context->defers) return lc_defer_reduction(context, reduction, out);
    LC_TRY(submit(context, reduction, false, out));
    return reduction->may_need_rescue ? submit(context, reduction, true, out) : LC_OK;
}

lc_status lc_reduce_over(lc_context *context, const lc_reduction *reduction, const lc_array *out) {
    const bool overlaps = lc_arrays_overlap(out, reduction->x) ||
                          (reduction->y && lc_arrays_overlap(out, reduction->y));
    LC_TEMPORARY(stand_in);
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, !overlaps, &stand_in, &target));
    LC_TRY(lc_reduce_into(context, reduction, target));
    return lc_result_deliver(context, out, &stand_in);
}

// The value reaches host memory some microseconds before the driver would say so. If it does not
// come soon, or has the very bits that mark its absence, the driver is asked after all.
static lc_status await_slot(lc_stream *stream, int words) {
    const _Atomic uint64_t *slot = stream->slot;
    if (stream->abandoned) return lc_stream_drain(stream);
    const double deadline = lc_now() + 30e-6;
    do {
        if (slot[0] != NOT_YET && slot[words - 1] != NOT_YET) {
            return lc_report_fault(lc_stream_fault(stream));
        }
    } while (lc_now() < deadline);
    return lc_stream_drain(stream);
}

// A rescue is never fused, so it needs its inputs in memory.
static lc_status submit_rescue(lc_context *context, const lc_reduction *reduction,
                               const lc_array *out) {
    lc_array inputs[] = {*reduction->x, *(reduction->y ? reduction->y : reduction->x)};
    for (int i = 0; i < LC_COUNT(inputs); i++) {
        LC_TRY(lc_compute_array(context, &inputs[i],
                                "a reduction of it has overflowed or underflowed"));
    }
    lc_reduction again = *reduction;
    again.x = &inputs[0];
    again.y = reduction->y ? &inputs[1] : NULL;
    return submit(context, &again, true, out);
}

lc_status lc_reduce_to_scalar(lc_context *context, const lc_reduction *reduction, lc_dtype dtype,
                              lc_scalar *value) {
    LC_TRY(lc_check_not_recording(context));
    const int words = lc_words_in(dtype);
    lc_any_element on_host = {0};
    lc_array slot;
    slot.buffer = NULL;
    slot.data = (char *)&on_host;
    slot.dtype = dtype;
    slot.device = reduction->x->device;
    slot.shape.ndim = 0;
    lc_stream *stream = NULL;
    if (slot.device != LC_CPU) { // the kernel writes to host memory, which saves a copy
        LC_TRY(lc_context_stream(context, slot.device, &stream));
        slot.data = stream->slot;
        for (int i = 0; i < words; i++) ((_Atomic uint64_t *)stream->slot)[i] = NOT_YET;
        context->counters.downloaded += lc_dtype_size(dtype);
    }
    const bool waits =
        lc_is_deferred(reduction->x) || (reduction->y && lc_is_deferred(reduction->y));
    LC_TRY(waits ? lc_reduce_deferred(context, reduction, &slot)
                 : submit(context, reduction, false, &slot));
    if (stream) LC_TRY(await_slot(stream, words));
    if (reduction->may_need_rescue &&
        lc_rescue_scale((const double *)slot.data, words, reduction->finish) != 0) {
        LC_TRY(submit_rescue(context, reduction, &slot));
        if (stream) LC_TRY(lc_stream_drain(stream));
    }
    lc_note_read(context, dtype);
    *value = lc_scalar_load(dtype, slot.data);
    return LC_OK;
}
