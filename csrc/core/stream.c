#include "core/stream.h"

#include "core/backend.h"
#include "core/lock.h"
#include "core/system.h"
#include "core/util.h"

static lc_stream *idle[LC_MAX_DEVICES];

static lc_stream *take_idle(lc_device device) {
    LC_LOCKED(LC_LOCK_IDLE_STREAMS);
    lc_stream *stream = idle[device];
    if (stream) idle[device] = stream->next;
    return stream;
}

lc_status lc_stream_acquire(lc_device device, lc_stream **stream) {
    *stream = take_idle(device);
    if (*stream) return LC_OK;
    LC_TRY(lc_backend_of(device)->create_stream(device, stream));
    (*stream)->fork_depth = lc_fork_depth();
    return LC_OK;
}

void lc_stream_release(lc_stream *stream) {
    LC_LOCKED(LC_LOCK_IDLE_STREAMS);
    stream->next = idle[stream->device];
    idle[stream->device] = stream;
}

lc_status lc_report_fault(lc_fault *fault) {
    if (!fault->raised) return LC_OK;
    fault->raised = 0;
    if (!fault->has_index) return LC_FAIL(LC_INVALID, "%.104s", fault->text);
    return LC_FAIL(LC_INVALID, "%.104s: index %lld is out of range (1 to %lld)", fault->text,
                   (long long)fault->index, (long long)fault->extent);
}

lc_status lc_stream_wait(lc_stream *stream) {
    const uint64_t issued = stream->issued;
    uint64_t finished = stream->finished;
    if (finished >= issued) return LC_OK;
    const lc_status status = lc_backend_of(stream->device)->drain(stream);
    // Work that failed is over too, and must not hold up the CPU's.
    while (finished < issued &&
           !atomic_compare_exchange_weak(&stream->finished, &finished, issued)) {
    }
    return status;
}

lc_status lc_stream_drain(lc_stream *stream) {
    LC_TRY(lc_stream_wait(stream));
    if (stream->fork_depth != lc_fork_depth()) return LC_OK; // a child lacks the record's page
    return lc_report_fault(lc_stream_fault(stream));
}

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
