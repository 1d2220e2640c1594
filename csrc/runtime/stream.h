// Queues of device work.
#pragma once

#include "array/portable/fault.h"
#include "runtime/device.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// A backend's stream starts with this. Streams pass from one context to the next. A closed one
// keeps this much, so a pooled buffer may name it for as long as it likes.
typedef struct lc_stream {
    lc_device device;
    _Atomic uint64_t issued;   // jobs queued so far
    _Atomic uint64_t finished; // how many of them are known to be done
    void *slot;                // host memory where a job can leave an element for Lua
    int fork_depth;            // of the process that made it
    atomic_int waiters;        // threads, of any context, that are waiting for it
    int graphs;                // those whose kernels leave their faults in its record
    bool abandoned;            // a wait was interrupted, so an old job may yet write the slot
    bool spare;                // its context has no use for it now
    struct lc_stream *next;    // in its context's list, or among the idle
} lc_stream;

enum { LC_FAULT_OFFSET = 128, LC_SLOT_PAGE_BYTES = LC_FAULT_OFFSET + sizeof(lc_fault) };

// It shares the slot's page.
static inline lc_fault *lc_stream_fault(const lc_stream *stream) {
    return (lc_fault *)((char *)stream->slot + LC_FAULT_OFFSET);
}
// Fails if it was raised, and clears it.
lc_status lc_report_fault(lc_fault *fault);

lc_status lc_stream_acquire(lc_device device, lc_stream **stream);
// Waits for its work first.
void lc_stream_release(lc_stream *stream);
// Gives back what the device's released streams still hold.
void lc_close_idle_streams(lc_device device);

// Waits for its work, whatever happens.
lc_status lc_stream_wait(lc_stream *stream);
// The same, but an interrupt ends the wait, though not the work.
lc_status lc_stream_await(lc_stream *stream);
// Awaits it and reports a kernel's fault, so this is for waits whose status reaches the user.
lc_status lc_stream_drain(lc_stream *stream);
// Whether a kernel has left a fault that no drain has reported.
bool lc_stream_has_fault(const lc_stream *stream);
