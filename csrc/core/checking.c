#include "core/checking.h"

#include "core/backend.h"
#include "core/util.h"

// What is remembered of a buffer that a checked call has written.
typedef struct lc_check_record {
    lc_holding holding;
    lc_buffer *buffer;   // no reference: the record goes when its array or a graph lets it go
    uint32_t written_by; // the last case to do so
    bool was_blank;
    lc_buffer
        *before; // a copy from before the first case's call; NULL if it was blank, or too large
    lc_buffer *saved; // a copy of what it held when it was reset
} record;

// Overwrites `to` with `from`, or for NULL with the poison, and waits. No counter sees it.
static lc_status overwrite(lc_context *context, lc_buffer *to, const lc_buffer *from) {
    const lc_backend *backend = lc_backend_of(to->device);
    lc_stream *stream = NULL;
    if (to->device != LC_CPU) LC_TRY(lc_context_stream(context, to->device, &stream));
    lc_uses_finish(&to->uses);
    if (from) lc_uses_finish(&from->uses);
    if (stream) LC_TRY(lc_stream_await(stream)); // the case's own work stays on its own time
    const double start = lc_now();
    const lc_transfer_job job = {to->data,  from ? from->data : NULL, to->device, to->device,
                                 to->bytes, context->checking.poison};
    LC_TRY(backend->run(context, stream, LC_JOB_TRANSFER, &job));
    if (stream) LC_TRY(backend->drain(stream, false));
    context->checking.seconds += lc_now() - start;
    return LC_OK;
}

// Leaves `copy` NULL if there is no room for one: the case itself may still run.
static lc_status try_copy(lc_context *context, const lc_buffer *buffer, lc_buffer **copy) {
    const lc_buffer_request request = {buffer->device, buffer->bytes, LC_PIN_ON_TRANSFER, NULL};
    const double start = lc_now();
    bool missed = false;
    const lc_status status = lc_buffer_acquire(&request, copy, &missed);
    context->checking.seconds += lc_now() - start;
    if (status == LC_NO_MEMORY) return LC_OK;
    LC_TRY(status);
    const lc_status copied = overwrite(context, *copy, buffer);
    if (copied != LC_OK) lc_buffer_drop(copy);
    return copied;
}

static lc_status remember(lc_context *context, lc_buffer *buffer) {
    record *made = calloc(1, sizeof *made);
    if (!made) return LC_NO_HOST_MEMORY;
    made->buffer = buffer;
    made->written_by = context->checking.case_number;
    made->was_blank = buffer->blank;
    lc_hold(&context->checking.records, &made->holding, NULL);
    buffer->check_record = made;
    return buffer->blank ? LC_OK : try_copy(context, buffer, &made->before);
}

static lc_status reset(lc_context *context, record *self) {
    self->written_by = context->checking.case_number;
    if (self->was_blank || self->before) LC_TRY(try_copy(context, self->buffer, &self->saved));
    if (self->saved) return overwrite(context, self->buffer, self->before);
    context->checking.incomplete = true;
    return LC_OK;
}

static lc_status before_write(lc_context *context, lc_buffer *buffer) {
    const lc_checking *checking = &context->checking;
    if (checking->phase == LC_CHECK_SET_UP) {
        lc_check_forget(buffer);
        return LC_OK;
    }
    record *known = buffer->check_record;
    if (known) return known->written_by == checking->case_number ? LC_OK : reset(context, known);
    // What a case has made is its own. Lent memory may have gaps that the host is using.
    const bool may_be_shared = buffer->made_in_case != checking->case_number && !buffer->borrowed;
    return may_be_shared ? remember(context, buffer) : LC_OK;
}

lc_status lc_check_use(lc_context *context, lc_buffer *buffer, bool writes) {
    if (buffer->blank) LC_TRY(overwrite(context, buffer, NULL));
    return writes ? before_write(context, buffer) : LC_OK;
}

void lc_check_next_case(lc_context *context, bool is_first) {
    lc_checking *checking = &context->checking;
    checking->phase = LC_CHECK_SET_UP;
    checking->case_number++;
    checking->poison = is_first ? LC_FIRST_POISON : LC_LATER_POISON;
    checking->incomplete = false;
}

lc_status lc_check_end_case(lc_context *context) {
    lc_holding *records = &context->checking.records;
    lc_status status = LC_OK;
    context->checking.phase = LC_CHECK_PAUSED;
    for (lc_holding *link = records->next; link != records; link = link->next) {
        record *self = LC_HOLDER(record, link);
        if (self->saved && status == LC_OK) status = overwrite(context, self->buffer, self->saved);
        lc_buffer_drop(&self->saved);
    }
    return status;
}

void lc_check_forget(lc_buffer *buffer) {
    record *self = buffer->check_record;
    if (!self) return;
    buffer->check_record = NULL;
    lc_let_go(&self->holding);
    lc_buffer_drop(&self->before);
    lc_buffer_drop(&self->saved);
    free(self);
}

void lc_check_forget_all(lc_context *context) {
    const lc_holding *records = &context->checking.records;
    context->checking.phase = LC_CHECK_PAUSED;
    while (records->next != records) lc_check_forget(LC_HOLDER(record, records->next)->buffer);
}
