#include "runtime/context.h"

#include "base/util.h"
#include "runtime/backend.h"
#include "runtime/graph.h"
#include "runtime/trace.h"
#include "runtime/zeros.h"

#include <sys/random.h>

void lc_context_open(lc_context *context) {
    *context = (lc_context){0};
    lc_start_ring(&context->holdings);
    lc_start_ring(&context->checking.records);
    context->marking = getenv("NVTX_INJECTION64_PATH") && lc_backend_of(LC_FIRST_GPU)->mark;
    if (getrandom(&context->seed, sizeof context->seed, GRND_NONBLOCK) < 0) {
        context->seed = (uint64_t)(lc_now() * 1e9) ^ (uintptr_t)context;
    }
}

lc_status lc_context_close(lc_context *context) {
    context->deferral = NULL; // nothing is left that could see that work
    double unread = 0;
    (void)lc_context_read_meter(context, &unread); // the waits below meet the same failure
    for (lc_stream *stream = context->streams; stream; stream = stream->next) {
        (void)lc_stream_wait(stream); // and the sync meets this one
    }
    lc_check_forget_all(context);
    while (context->holdings.next != &context->holdings) {
        context->holdings.next->release(context->holdings.next);
    }
    const lc_status status = lc_context_sync(context, LC_ALL_DEVICES);
    lc_context_release_streams(context);
    *context = (lc_context){0};
    return status;
}

lc_status lc_context_read_meter(lc_context *context, double *seconds) {
    *seconds = 0;
    if (!context->metering) return LC_OK;
    context->metering = false;
    for (lc_stream *stream = context->streams; stream; stream = stream->next) {
        LC_TRY(lc_backend_of(stream->device)->read_meter(stream, seconds));
    }
    return LC_OK;
}

lc_status lc_context_use(lc_context *context, lc_buffer *buffer, lc_stream *stream,
                         lc_access access) {
    if (context->checking.phase) LC_TRY(lc_check_use(context, buffer, access.writes));
    if (access.writes) buffer->blank = false;
    return lc_uses_order(&buffer->uses, stream, access);
}

// lc_context_use for an array, which may be NULL or in no buffer. It is inlined since, on the CPU,
// it seldom gets past its tests.
LC_INLINE lc_status order(lc_context *context, const lc_array *array, lc_stream *stream,
                          bool writes) {
    if (!array || !array->buffer) return LC_OK;
    const lc_buffer *buffer = array->buffer;
    if (!stream && buffer->uses.count == 0 && !buffer->blank && !context->checking.phase) {
        return LC_OK;
    }
    return lc_context_use(context, array->buffer, stream, lc_array_access(array, writes));
}

lc_status lc_before_use(lc_context *context, const lc_array *array, bool writes) {
    if (!context->deferral || !array || !array->buffer) return LC_OK;
    const lc_buffer *buffer = array->buffer;
    const bool may_alias = buffer->borrowed || context->deferral->has_borrowed;
    if (!buffer->place_on_tape && !may_alias && buffer != &lc_placeholder) return LC_OK;
    return context->deferral->before_use(context, array->buffer, lc_array_access(array, writes));
}

lc_status lc_host_access(lc_context *context, const lc_array *array, bool writes) {
    LC_TRY(lc_before_use(context, array, writes));
    return order(context, array, NULL, writes);
}

lc_status lc_check_not_recording(const lc_context *context) {
    if (!context->recording) return LC_OK;
    return LC_FAIL(LC_INVALID,
                   "a value cannot be read while cu.capture is recording, since nothing has run "
                   "yet; keep it in an array (out =, or keepdims = true)");
}

// Hands a job to its backend.
static lc_status run(lc_context *context, lc_stream *stream, const lc_job_type *type,
                     const void *job) {
    const lc_status status =
        lc_backend_of(stream ? stream->device : LC_CPU)->run(context, stream, type, job);
    // A job that failed may have queued some of its work.
    if (stream) atomic_store_explicit(&stream->issued, stream->issued + 1, memory_order_release);
    return status;
}

// A traced job runs alone, and is waited for, so that its time is its own.
static lc_status run_traced(lc_context *context, lc_stream *stream, const lc_job_type *type,
                            const void *job, const lc_event *event) {
    __attribute__((cleanup(lc_span_end))) lc_span span;
    lc_span_start(&span, context->trace, event);
    context->trace->job = &span.event;
    if (!stream) return run(context, stream, type, job);
    context->metering = true;
    const lc_status status = run(context, stream, type, job);
    LC_SPAN(waiting, context, .phase = LC_PHASE_MEASURING);
    LC_TRY(lc_context_read_meter(context, &span.event.busy));
    return status == LC_OK ? lc_stream_drain(stream) : status;
}

// Runs a job for cu.profile, or for one of NVIDIA's profilers.
static lc_status run_observed(lc_context *context, lc_stream *stream, const lc_job_type *type,
                              const void *job) {
    lc_event event = {.phase = LC_PHASE_KERNELS, .device = stream ? stream->device : LC_CPU};
    event.remark = context->remark;
    lc_name_cost(&event.cost, type->name);
    if (type->cost) type->cost(job, &event.cost);
    if (context->marking) lc_backend_of(LC_FIRST_GPU)->mark(event.cost.name);
    const lc_status status = context->trace ? run_traced(context, stream, type, job, &event)
                                            : run(context, stream, type, job);
    if (context->marking) lc_backend_of(LC_FIRST_GPU)->mark(NULL);
    return status;
}

lc_status lc_context_run(lc_context *context, lc_stream *stream, const lc_job_type *type,
                         const void *job) {
    const lc_device device = stream ? stream->device : LC_CPU;
    context->counters.jobs[device]++;
    if (context->metering && !stream && type->cost) {
        lc_cost cost = {0};
        type->cost(job, &cost);
        context->metered_bytes += cost.bytes;
    }
    if (context->trace || context->marking) return run_observed(context, stream, type, job);
    return run(context, stream, type, job);
}

// Makes the command's job wait for the work that it conflicts with.
static lc_status order_all(lc_context *context, const lc_command *command, lc_stream *stream) {
    lc_status status = LC_OK;
    context->checking.in_launch = command->type->is_users;
    for (int i = 0; i < command->array_count && status == LC_OK; i++) {
        status = order(context, command->arrays[i], stream, command->written >> i & 1);
    }
    context->checking.in_launch = false;
    return status;
}

lc_status lc_submit_empty(lc_context *context, const lc_command *command) {
    if (context->recording || !context->checking.phase) return LC_OK;
    return order_all(context, command, NULL);
}

// Whether the command is the CPU's, nothing watches it, and it has nothing to wait for.
static bool can_run_at_once(const lc_context *context, const lc_command *command) {
    if (command->device != LC_CPU || context->deferral || context->recording) return false;
    if (context->checking.phase || context->metering) return false;
    if (context->trace || context->marking) return false;
    for (int i = 0; i < command->array_count; i++) {
        const lc_buffer *buffer = command->arrays[i] ? command->arrays[i]->buffer : NULL;
        if (buffer && (buffer->uses.count > 0 || buffer->blank)) return false;
    }
    return true;
}

static bool touches_float64(const lc_command *command) {
    for (int i = 0; i < command->array_count; i++) {
        const lc_array *array = command->arrays[i];
        if (array && array->device == LC_CPU) return false; // a transfer has no arithmetic
    }
    for (int i = 0; i < command->array_count; i++) {
        const lc_array *array = command->arrays[i];
        const bool counts = array && lc_array_size(array) > 1; // a narrow sum's total does not
        if (counts && lc_part_dtype(array->dtype) == LC_FLOAT64) return true;
    }
    return false;
}

__attribute__((noinline)) static lc_status submit_in_order(lc_context *context,
                                                           const lc_command *command) {
    for (int i = 0; context->deferral && i < command->array_count; i++) {
        LC_TRY(lc_before_use(context, command->arrays[i], command->written >> i & 1));
    }
    if (context->recording) return lc_graph_record(context, command);
    lc_stream *stream = NULL;
    if (command->device != LC_CPU) LC_TRY(lc_context_stream(context, command->device, &stream));
    LC_TRY(order_all(context, command, stream));
    if (context->metering && stream) context->counters.float64_jobs += touches_float64(command);
    return lc_context_run(context, stream, command->type, command->job);
}

lc_status lc_submit(lc_context *context, const lc_command *command) {
    if (!can_run_at_once(context, command)) return submit_in_order(context, command);
    context->counters.jobs[LC_CPU]++;
    return run(context, NULL, command->type, command->job);
}

lc_status lc_context_allocate(lc_context *context, lc_device device, int64_t bytes,
                              lc_pinning pinning, lc_buffer **buffer) {
    LC_SPAN(span, context, LC_PHASE_ALLOCATION, device, .cost = {"allocate", (double)bytes});
    const lc_buffer_request request = {device, bytes, pinning, context->current[device]};
    bool missed = false;
    LC_TRY(lc_buffer_acquire(&request, buffer, &missed));
    (*buffer)->made_in_case = context->checking.case_number;
    if (bytes > LC_PETTY_BYTES || device != LC_CPU) context->is_paused = false;
    (*buffer)->allocated_at = context->counters.allocated;
    context->allocated_on |= 1U << device;
    context->counters.allocated += (*buffer)->capacity;
    if (missed) context->counters.missed += (*buffer)->capacity;
    return LC_OK;
}

static void release_held(lc_holding *holding) {
    lc_array_release(&(lc_array){.buffer = LC_HOLDER(lc_buffer, holding)});
}

void lc_context_hold(lc_context *context, lc_buffer *buffer) {
    lc_hold(&context->holdings, &buffer->holding, release_held);
}

void lc_context_settle_zeros(lc_context *context) {
    const lc_holding *head = &context->holdings;
    for (lc_holding *link = head->next; link != head; link = link->next) {
        if (link->release == release_held) lc_settle_lazy_zeros(LC_HOLDER(lc_buffer, link));
    }
}

lc_status lc_context_workspace(lc_context *context, lc_device device, int64_t bytes,
                               lc_buffer **buffer) {
    if (context->building) return lc_graph_workspace(context, device, bytes, buffer);
    LC_TRY(lc_context_allocate(context, device, bytes, LC_PIN_ON_TRANSFER, buffer));
    return lc_uses_order(&(*buffer)->uses, context->current[device], (lc_access){0, bytes, true});
}
