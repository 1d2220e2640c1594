// What a host program shares with a context: its own memory, and the order of its own streams.
#pragma once

#include "core/context.h"

typedef struct {
    void (*release)(void *owner); // may be NULL
    void *owner;
} lc_lender;

// Makes `array`, of which all but `buffer` is set, an array of the lender's memory. The lender is
// released after the last reference and the last queued use; if this fails, not at all.
lc_status lc_borrow(lc_context *context, lc_array *array, lc_lender lender);

// Work that the context queues on `gpu` from now on starts after what `host_stream` holds now.
lc_status lc_follow_host(lc_context *context, lc_device gpu, void *host_stream);
// The other way round.
lc_status lc_lead_host(lc_context *context, lc_device gpu, void *host_stream);
