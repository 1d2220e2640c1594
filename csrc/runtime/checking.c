#include "runtime/checking.h"

#include "runtime/backend.h"

// What is remembered of a buffer that a checked call has written.
typedef struct lc_check_record {
    lc_holding holding;
    lc_buffer *buffer;   // no reference: the record goes when its array or a graph lets it go
    uint32_t written_by; // the last case to do so
    bool was_blank;
    bool is_staged; // by one of the library's own operations, in that case's call
    bool is_input;  // a kernel then took it, so later ones may well read it through any pointer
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
    LC_TRY(backend->overwrite(stream, to, from, context->checking.poison));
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
    made->is_staged = !context->checking.in_launch;
    lc_hold(&context->checking.records, &made->holding, NULL);
    buffer->check_record = made;
    return buffer->blank ? LC_OK : try_copy(context, buffer, &made->before);
}

static lc_status reset(lc_context *context, record *self) {
    self->written_by = context->checking.case_number;
    self->is_staged = !context->checking.in_launch;
    if (self->is_input) return LC_OK;
    context->checking.was_reset = true;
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
    // What a call makes is its own, and so, to spare a copy, is what its set-up has filled. Lent
    // memory may have gaps that the host is using.
    const uint32_t age = checking->case_number - buffer->made_in_case;
    const bool is_own = age == 0 || (age == 1 && !buffer->blank);
    return is_own || buffer->borrowed ? LC_OK : remember(context, buffer);
}

lc_status lc_check_use(lc_context *context, lc_buffer *buffer, bool writes) {
    const lc_checking *checking = &context->checking;
    record *known = buffer->check_record;
    if (known && known->written_by == checking->case_number && known->is_staged) {
        known->is_input = known->is_input || checking->in_launch;
    }
    if (buffer->blank) LC_TRY(overwrite(context, buffer, NULL));
    return writes ? before_write(context, buffer) : LC_OK;
}

static lc_array as_bytes(lc_buffer *buffer) {
    return (lc_array){.buffer = buffer,
                      .data = buffer->data,
                      .dtype = LC_UINT8,
                      .device = buffer->device,
                      .shape = {1, {buffer->bytes}},
                      .strides = {1}};
}

lc_status lc_check_is_stale(lc_context *context, lc_buffer *buffer, lc_equality *equal,
                            bool *is_stale) {
    const record *self = buffer->check_record;
    *is_stale = self && self->written_by != context->checking.case_number;
    if (!self || *is_stale || !self->before) return LC_OK;
    const lc_array now = as_bytes(buffer);
    const lc_array before = as_bytes(self->before);
    return equal(context, &now, &before, is_stale);
}

void lc_check_start_call(lc_context *context) {
    context->checking.phase = LC_CHECK_CALL;
    context->checking.case_number++;
}

void lc_check_restore_blanks(lc_context *context) {
    const lc_holding *records = &context->checking.records;
    for (lc_holding *link = records->next; link != records; link = link->next) {
        const record *self = LC_HOLDER(record, link);
        if (self->was_blank && !self->is_input) self->buffer->blank = true;
    }
}

void lc_check_next_case(lc_context *context, bool is_first) {
    lc_checking *checking = &context->checking;
    checking->phase = LC_CHECK_SET_UP;
    checking->case_number++;
    checking->poison = is_first ? LC_FIRST_POISON : LC_LATER_POISON;
    checking->was_reset = false;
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
