// Queues of device work, and the order between queues that use the same memory.
#pragma once

#include "core/device.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// A backend's stream starts with this. Streams pass from one context to the next and are never
// destroyed, so a pooled buffer may name one for as long as it likes.
typedef struct lc_stream {
    lc_device device;
    _Atomic uint64_t issued;   // jobs queued so far
    _Atomic uint64_t finished; // how many of them are known to be done
    void *slot;                // 8 bytes of host memory where a job can leave a value for Lua
    int fork_depth;            // of the process that made it
    bool spare;                // its context has no use for it now
    struct lc_stream *next;    // in its context's list, or among the idle
} lc_stream;

// Where a kernel written in Lua leaves its first error. lua/luacuda/jit/runtime.lua has its twin.
typedef struct {
    int32_t raised, has_index;
    int64_t index, extent;
    char text[104];
} lc_fault;

// It shares the slot's page.
static inline lc_fault *lc_stream_fault(const lc_stream *stream) {
    return (lc_fault *)((char *)stream->slot + 128);
}
// Fails if it was raised, and clears it.
lc_status lc_report_fault(lc_fault *fault);

lc_status lc_stream_acquire(lc_device device, lc_stream **stream);
void lc_stream_release(lc_stream *stream);
// Both wait for its work. A drain also reports a kernel's fault, so it is for the waits whose
// status reaches the user.
lc_status lc_stream_wait(lc_stream *stream);
lc_status lc_stream_drain(lc_stream *stream);

// Bytes [begin, end) of a buffer, and whether they are written.
typedef struct {
    int64_t begin, end;
    bool writes;
} lc_access;

enum { LC_MAX_USES = 4 };

// The queued work that may still touch one buffer, an entry a stream.
typedef struct {
    int count;
    struct {
        lc_stream *stream;
        const lc_stream *follower; // a stream that already waits for this entry
        uint64_t job;
        lc_access access;
    } entries[LC_MAX_USES];
} lc_uses;

// Makes the next job on `stream` (or the host, for NULL) wait for the uses that conflict with
// `access`, and records it. Reads run side by side, as does work on separate ranges.
lc_status lc_uses_order(lc_uses *uses, lc_stream *stream, lc_access access);

// Waits for them all, before the memory goes away.
void lc_uses_finish(const lc_uses *uses);

// Whether a stream other than `stream` may still be at work on the buffer.
bool lc_uses_busy_elsewhere(const lc_uses *uses, const lc_stream *stream);
