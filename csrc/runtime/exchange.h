// What a host program shares with a context: its own memory, and the order of its own streams.
#pragma once

#include "runtime/context.h"

typedef struct {
    void (*release)(void *owner); // may be NULL
    void *owner;
    lc_buffer *source; // if the memory is an export of our own: the buffer that `owner` holds
} lc_lender;

// Makes `array`, of which all but `buffer` is set, an array of the lender's memory. The lender is
// released after the last reference and the last queued use; if this fails, not at all.
lc_status lc_borrow(lc_context *context, lc_array *array, lc_lender lender);

// The buffer that keeps this one's memory alive. An export holds that one, so that passing an array
// back and forth builds no chain.
lc_buffer *lc_source_of(lc_buffer *buffer);

// How much of a device's memory the process's arrays keep from being released to their lenders.
int64_t lc_borrowed_bytes(lc_device device);

// Work that the context queues on `gpu` from now on starts after what `host_stream` holds now.
lc_status lc_follow_host(lc_context *context, lc_device gpu, void *host_stream);
// The other way round.
lc_status lc_lead_host(lc_context *context, lc_device gpu, void *host_stream);
