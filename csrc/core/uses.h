// The order between streams that use the same memory.
#pragma once

#include "core/stream.h"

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
