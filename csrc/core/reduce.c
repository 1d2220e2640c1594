// Turns a reduction over any axes of any views into one job.
#include "core/ops.h"
#include "core/util.h"

#define NOT_YET 0xa5c3a5c3a5c3a5c3U

static lc_total identity(lc_reduce_op fold, lc_dtype dtype) {
    const bool real = dtype == LC_FLOAT64, has_sign = dtype == LC_INT64;
    switch (fold) {
    case LC_REDUCE_PROD: return real ? (lc_total){.real = 1} : (lc_total){.bits = 1};
    case LC_REDUCE_MIN:
        return real ? (lc_total){.real = INFINITY}
                    : (lc_total){.integer = has_sign ? INT64_MAX : -1};
    case LC_REDUCE_MAX:
        return real ? (lc_total){.real = -INFINITY}
                    : (lc_total){.integer = has_sign ? INT64_MIN : 0};
    default: return (lc_total){.bits = 0};
    }
}

static void plan_layouts(lc_reduce_job *job, const lc_reduction *reduction, const lc_array *out) {
    const lc_array *x = reduction->x, *y = reduction->y;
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
    lc_layout_sort(&job->kept, 1);
    if (job->op != LC_REDUCE_FIND) lc_layout_sort(&job->reduced, 1); // its result is a position
    lc_layout_collapse(&job->kept);
    lc_layout_collapse(&job->reduced);
}

static lc_status submit(lc_context *context, const lc_reduction *reduction, bool rescue,
                        const lc_array *out) {
    const lc_array *x = reduction->x, *y = reduction->y;
    lc_reduce_job job;
    job.op = reduction->op;
    job.finish = reduction->finish;
    job.total_dtype = lc_total_dtype(job.op, x->dtype);
    job.identity = identity(lc_reduce_ops[job.op].fold, job.total_dtype);
    job.p = reduction->p;
    job.q = reduction->q;
    job.rescue = rescue;
    job.operands[0] = (lc_operand){.data = out->data, .dtype = out->dtype};
    job.operands[1] = (lc_operand){.data = x->data, .dtype = x->dtype};
    job.operands[2] = (lc_operand){.data = y ? y->data : NULL, .dtype = y ? y->dtype : x->dtype};
    plan_layouts(&job, reduction, out);
    return LC_SUBMIT(context, LC_JOB_REDUCE, x->device, job, out, x, y);
}

lc_status lc_reduce_into(lc_context *context, const lc_reduction *reduction, const lc_array *out) {
    if (lc_array_size(out) == 0) return LC_OK;
    LC_TRY(submit(context, reduction, false, out));
    return reduction->may_need_rescue ? submit(context, reduction, true, out) : LC_OK;
}

// The value reaches host memory some microseconds before the driver would say so. If it does not
// come soon, or has the very bits that mark its absence, the driver is asked after all.
static lc_status await_slot(lc_stream *stream) {
    if (stream->abandoned) return lc_stream_drain(stream);
    const double deadline = lc_now() + 30e-6;
    do {
        if (*(_Atomic uint64_t *)stream->slot != NOT_YET)
            return lc_report_fault(lc_stream_fault(stream));
    } while (lc_now() < deadline);
    return lc_stream_drain(stream);
}

lc_status lc_reduce_to_scalar(lc_context *context, const lc_reduction *reduction, lc_dtype dtype,
                              lc_scalar *value) {
    LC_TRY(lc_check_not_recording(context));
    lc_total on_host = {0};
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
        *(_Atomic uint64_t *)stream->slot = NOT_YET;
        context->counters.downloaded += lc_dtype_size(dtype);
    }
    LC_TRY(submit(context, reduction, false, &slot));
    if (stream) LC_TRY(await_slot(stream));
    if (reduction->may_need_rescue &&
        lc_rescue_scale(*(double *)slot.data, reduction->finish) != 0) {
        LC_TRY(submit(context, reduction, true, &slot));
        if (stream) LC_TRY(lc_stream_drain(stream));
    }
    context->dtypes_read |= 1U << dtype;
    *value = lc_scalar_load(dtype, slot.data);
    return LC_OK;
}
