#include "ops/copy/copy.h"

#include "ops/elementwise/map.h"
#include "runtime/trace.h"

static void describe(const void *work, lc_cost *cost) {
    const lc_transfer_job *job = work;
    if (job->to_device == LC_CPU) lc_name_cost(cost, "copy_to_host");
    cost->bytes = (double)job->bytes;
}

static const lc_job_type transfer_type = {
    .name = "to_device",
    .size = sizeof(lc_transfer_job),
    .outputs = 1,
    .cost = describe,
    .on_gpu = LC_IF_CUDA(lc_cuda_transfer),
    .meets_host = true,
};

// The GPU whose stream moves the bytes.
static lc_device carrier(const lc_array *to, const lc_array *from) {
    return from->device != LC_CPU ? from->device : to->device;
}

// Between contiguous arrays of one dtype and size.
static lc_status move_bytes(lc_context *context, const lc_array *to, const lc_array *from) {
    const lc_transfer_job job = {to->data, from->data, to->device, from->device,
                                 .bytes = lc_array_bytes(to)};
    const lc_device gpu = carrier(to, from);
    const lc_array *host = to->device == LC_CPU ? to : from;
    // Locking a large buffer to move a sliver of it would cost more than it saves.
    if (host->device == LC_CPU && host->buffer && !host->buffer->pinned_for &&
        job.bytes >= lc_min(host->buffer->bytes / 16, LC_MIB)) {
        LC_SPAN(span, context, LC_PHASE_ALLOCATION, LC_CPU, .cost.name = "page-lock");
        lc_buffer_try_pin(host->buffer, gpu);
    }
    return LC_SUBMIT(context, &transfer_type, gpu, job, to, from);
}

static lc_status wait_for_carrier(lc_context *context, const lc_array *to, const lc_array *from) {
    return lc_stream_drain(context->current[carrier(to, from)]);
}

lc_status lc_transfer(lc_context *context, const lc_array *from, lc_placement placement, bool async,
                      lc_array *out) {
    LC_TRY(lc_check_conversion(from->dtype, placement.dtype));
    LC_TRY(lc_result_prepare(context, out, &from->shape, placement));
    if (from->device == out->device) return lc_assign(context, out, from);
    if (lc_array_size(from) == 0) return LC_OK;

    LC_TEMPORARY(packed);
    LC_TEMPORARY(stand_in);
    if (!lc_array_is_contiguous(from) || from->dtype != out->dtype) {
        LC_TRY(lc_copy(context, from, lc_placed(out->dtype, from->device), &packed));
        from = &packed;
    }
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, lc_array_is_contiguous(out), &stand_in, &target));
    LC_TRY(move_bytes(context, target, from));
    if (!async && !context->recording) LC_TRY(wait_for_carrier(context, target, from));
    return lc_result_deliver(context, out, &stand_in);
}

lc_status lc_read_element(lc_context *context, const lc_array *element, lc_scalar *value) {
    LC_TRY(lc_check_not_recording(context));
    const void *readable = element->data;
    if (element->device == LC_CPU) {
        LC_TRY(lc_host_access(context, element, false));
    } else {
        lc_stream *stream = NULL;
        LC_TRY(lc_context_stream(context, element->device, &stream));
        const lc_array slot = {.data = stream->slot, .dtype = element->dtype, .device = LC_CPU};
        LC_TRY(move_bytes(context, &slot, element));
        LC_TRY(lc_stream_drain(stream));
        readable = stream->slot;
    }
    lc_note_read(context, element->dtype);
    *value = lc_scalar_load(element->dtype, readable);
    return LC_OK;
}
