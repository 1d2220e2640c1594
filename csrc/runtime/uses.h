// The order between streams that use the same memory.
#pragma once

#include "array/buffer.h"
#include "runtime/stream.h"

// Makes the next job on `stream` (or the host, for NULL) wait for the uses that conflict with
// `access`, and records it. Reads run side by side, as does work on separate ranges.
lc_status lc_uses_order(lc_uses *uses, lc_stream *stream, lc_access access);

// Waits for them all, before the memory goes away.
void lc_uses_finish(const lc_uses *uses);

// Whether a stream other than `stream` may still be at work on the buffer.
bool lc_uses_busy_elsewhere(const lc_uses *uses, const lc_stream *stream);
