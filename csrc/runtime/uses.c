#include "runtime/uses.h"

#include "base/util.h"
#include "runtime/backend.h"

static bool is_pending(const lc_uses *uses, int entry) {
    return uses->entries[entry].stream->finished < uses->entries[entry].job;
}

static bool conflict(lc_access a, lc_access b) {
    return (a.writes || b.writes) && a.begin < b.end && b.begin < a.end;
}

static lc_access merge(lc_access a, lc_access b) {
    return (lc_access){lc_min(a.begin, b.begin), lc_max(a.end, b.end), a.writes || b.writes};
}

static lc_status wait_for(lc_stream *stream, lc_stream *earlier) {
    if (!stream || stream->device != earlier->device) return lc_stream_drain(earlier);
    return lc_backend_of(stream->device)->follow(stream, earlier);
}

lc_status lc_uses_order(lc_uses *uses, lc_stream *stream, lc_access access) {
    int own = -1;
    for (int i = 0; i < uses->count;) {
        if (!is_pending(uses, i)) {
            uses->entries[i] = uses->entries[--uses->count];
            continue;
        }
        if (uses->entries[i].stream == stream) {
            own = i;
        } else if (conflict(uses->entries[i].access, access) &&
                   (!stream || uses->entries[i].follower != stream)) {
            LC_TRY(wait_for(stream, uses->entries[i].stream));
            uses->entries[i].follower = stream;
        }
        i++;
    }
    if (!stream) return LC_OK;
    if (own < 0 && uses->count < LC_MAX_USES) {
        own = uses->count++;
        uses->entries[own].access = access;
    } else if (own < 0) {
        own = 0; // No room: follow another stream and stand in for it.
        LC_TRY(wait_for(stream, uses->entries[own].stream));
    }
    uses->entries[own].stream = stream;
    uses->entries[own].follower = NULL;
    uses->entries[own].job = stream->issued + 1;
    uses->entries[own].access = merge(uses->entries[own].access, access);
    return LC_OK;
}

void lc_uses_finish(const lc_uses *uses) {
    for (int i = 0; i < uses->count; i++) {
        // This fails only on a device that has stopped, and then nothing is using the memory.
        if (is_pending(uses, i)) (void)lc_stream_wait(uses->entries[i].stream);
    }
}

bool lc_uses_busy_elsewhere(const lc_uses *uses, const lc_stream *stream) {
    for (int i = 0; i < uses->count; i++) {
        if (uses->entries[i].stream != stream && is_pending(uses, i)) return true;
    }
    return false;
}
