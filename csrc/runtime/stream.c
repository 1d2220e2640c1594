#include "runtime/stream.h"

#include "base/lock.h"
#include "base/system.h"
#include "runtime/backend.h"

#include <sched.h>

// An open stream holds megabytes of its card, and more with a cuBLAS handle.
enum { MOST_IDLE = 16 };

// The streams of one device that no context has.
typedef struct {
    lc_stream *idle, *closed;
    int idle_count;
} reserve;

static reserve reserves[LC_MAX_DEVICES];

static lc_stream *pop(lc_stream **list) {
    lc_stream *stream = *list;
    if (stream) *list = stream->next;
    return stream;
}

static void push(lc_stream **list, lc_stream *stream) {
    stream->next = *list;
    *list = stream;
}

// NULL unless more than `keep` are idle.
static lc_stream *take_idle(lc_device device, int keep) {
    LC_LOCKED(LC_LOCK_IDLE_STREAMS);
    if (reserves[device].idle_count <= keep) return NULL;
    reserves[device].idle_count--;
    return pop(&reserves[device].idle);
}

static lc_stream *take_closed(lc_device device) {
    LC_LOCKED(LC_LOCK_IDLE_STREAMS);
    return pop(&reserves[device].closed);
}

static void keep_closed(lc_stream *stream) {
    LC_LOCKED(LC_LOCK_IDLE_STREAMS);
    push(&reserves[stream->device].closed, stream);
}

static void keep_idle(lc_stream *stream) {
    LC_LOCKED(LC_LOCK_IDLE_STREAMS);
    reserves[stream->device].idle_count++;
    push(&reserves[stream->device].idle, stream);
}

lc_status lc_stream_acquire(lc_device device, lc_stream **stream) {
    lc_stream *opened = take_idle(device, 0);
    if (!opened) opened = take_closed(device);
    const lc_status status = lc_backend_of(device)->open_stream(device, &opened);
    if (status != LC_OK) {
        if (opened) keep_closed(opened);
        return status;
    }
    opened->fork_depth = lc_fork_depth();
    *stream = opened;
    return LC_OK;
}

static bool is_inherited(const lc_stream *stream) { return stream->fork_depth != lc_fork_depth(); }

static void close_idle(lc_device device, int keep) {
    for (lc_stream *stream; (stream = take_idle(device, keep));) {
        lc_backend_of(device)->close_stream(stream);
        keep_closed(stream);
    }
}

void lc_stream_release(lc_stream *stream) {
    const lc_device device = stream->device;
    (void)lc_stream_wait(stream); // it fails only on a lost device, where nothing runs
    // A buffer may name the next job, which an error kept from being queued.
    stream->finished = stream->issued + 1;
    stream->issued++;
    // Another thread may have begun to wait for it, through a pooled buffer, before it finished.
    while (stream->waiters > 0 && !is_inherited(stream)) sched_yield();
    lc_backend_of(device)->rest_stream(stream);
    keep_idle(stream);
    close_idle(device, MOST_IDLE);
}

void lc_close_idle_streams(lc_device device) { close_idle(device, 0); }

lc_status lc_report_fault(lc_fault *fault) {
    if (!fault->raised) return LC_OK;
    fault->raised = 0;
    if (!fault->has_index) return LC_FAIL(LC_INVALID, "%.*s", LC_FAULT_TEXT, fault->text);
    return LC_FAIL(LC_INVALID, "%.*s: index %lld is out of range (1 to %lld)", LC_FAULT_TEXT,
                   fault->text, (long long)fault->index, (long long)fault->extent);
}

static lc_status wait_for_jobs(lc_stream *stream, bool interruptible) {
    const uint64_t issued = stream->issued;
    if (stream->finished >= issued) return LC_OK;
    stream->waiters++;
    uint64_t finished = stream->finished; // read again, now that it cannot be closed
    const lc_status status =
        finished < issued ? lc_backend_of(stream->device)->drain(stream, interruptible) : LC_OK;
    stream->waiters--;
    if (interruptible) stream->abandoned = status == LC_INTERRUPTED;
    if (status == LC_INTERRUPTED) return status;
    // Work that failed is over too, and must not hold up the CPU's.
    while (finished < issued &&
           !atomic_compare_exchange_weak(&stream->finished, &finished, issued)) {
    }
    return status;
}

lc_status lc_stream_wait(lc_stream *stream) { return wait_for_jobs(stream, false); }

lc_status lc_stream_await(lc_stream *stream) { return wait_for_jobs(stream, true); }

bool lc_stream_has_fault(const lc_stream *stream) {
    return !is_inherited(stream) && lc_stream_fault(stream)->raised; // a child lacks the page
}

lc_status lc_stream_drain(lc_stream *stream) {
    LC_TRY(lc_stream_await(stream));
    return lc_stream_has_fault(stream) ? lc_report_fault(lc_stream_fault(stream)) : LC_OK;
}
