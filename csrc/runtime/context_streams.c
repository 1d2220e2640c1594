// A context's streams: lending them, waiting for them, and letting them go.
#include "base/util.h"
#include "runtime/backend.h"

// About what a stream takes of its card.
#define STREAM_BYTES (4 * LC_MIB)
// Each wait for a device goes through the spare streams too.
enum { MOST_SPARE_STREAMS = 16 };

lc_status lc_context_take_stream(lc_context *context, lc_device gpu, lc_stream **stream) {
    LC_TRY(lc_stream_acquire(gpu, stream));
    context->allocated_on |= 1U << gpu;
    context->counters.allocated += STREAM_BYTES;
    context->counters.missed += STREAM_BYTES;
    return LC_OK;
}

static lc_stream *find_stream(const lc_context *context, lc_device gpu, bool spare) {
    lc_stream *found = context->streams;
    while (found && (found->device != gpu || (spare && !found->spare))) found = found->next;
    return found;
}

lc_status lc_context_new_stream(lc_context *context, lc_device gpu, lc_stream **stream) {
    lc_stream *found = context->spare_streams > 0 ? find_stream(context, gpu, true) : NULL;
    if (!found) {
        lc_stream *older = find_stream(context, gpu, false);
        LC_TRY(lc_context_take_stream(context, gpu, &found));
        found->next = context->streams;
        context->streams = found;
        lc_context_spare_stream(context, found);
        // The older ones have waited for the host's work, which this one must not overtake.
        if (context->follows_host >> gpu & 1) LC_TRY(lc_backend_of(gpu)->follow(found, older));
    }
    found->spare = false;
    context->spare_streams--;
    *stream = found;
    return LC_OK;
}

void lc_context_spare_stream(lc_context *context, lc_stream *stream) {
    stream->spare = true;
    context->spare_streams++;
}

lc_status lc_context_stream(lc_context *context, lc_device gpu, lc_stream **stream) {
    if (!context->current[gpu]) LC_TRY(lc_context_new_stream(context, gpu, &context->current[gpu]));
    *stream = context->current[gpu];
    return LC_OK;
}

static bool is_on(const lc_stream *stream, lc_device device) {
    return device == LC_ALL_DEVICES || device == stream->device;
}

// Whether a stream that has finished its work has nothing more to tell, or to pass on.
static bool is_needless(const lc_context *context, const lc_stream *stream) {
    if (stream->graphs > 0 || lc_stream_has_fault(stream)) return false;
    const bool leads_later_ones = context->follows_host >> stream->device & 1;
    return !leads_later_ones || find_stream(context, stream->device, false) != stream;
}

// Waits for spare streams, and releases them.
static void release_spare(lc_context *context, lc_device device) {
    if (context->metering) return; // they may hold readings
    for (lc_stream **link = &context->streams; *link;) {
        lc_stream *stream = *link;
        const bool is_done =
            stream->spare && is_on(stream, device) && lc_stream_await(stream) == LC_OK;
        if (!is_done || !is_needless(context, stream)) {
            link = &stream->next;
            continue;
        }
        *link = stream->next;
        context->spare_streams--;
        lc_stream_release(stream);
    }
}

void lc_context_release_streams(lc_context *context) {
    while (context->streams) {
        lc_stream *stream = context->streams;
        context->streams = stream->next;
        if (lc_stream_has_fault(stream)) {
            lc_stream_fault(stream)->raised = 0; // not its next owner's
        }
        lc_stream_release(stream);
    }
}

void lc_context_trim(lc_context *context, lc_device device) {
    release_spare(context, device);
    for (lc_device each = 0; each < LC_MAX_DEVICES; each++) {
        if (device != LC_ALL_DEVICES && device != each) continue;
        lc_pool_trim(each);
        lc_close_idle_streams(each);
        if (each != LC_CPU && context->allocated_on >> each & 1) lc_backend_of(each)->trim(each);
    }
}

void lc_context_accept_losses(lc_context *context) {
    for (lc_stream *stream = context->streams; stream; stream = stream->next) {
        if (lc_backend_of(stream->device)->check_health(stream->device) == LC_OK) continue;
        context->known_lost |= 1U << stream->device;
        (void)lc_stream_wait(stream); // which marks its jobs as over
    }
}

// The library's own waits may have met a loss, and had nobody to tell.
static lc_status await_stream(const lc_context *context, lc_stream *stream) {
    if (context->known_lost >> stream->device & 1) return LC_OK;
    LC_TRY(lc_stream_await(stream));
    return lc_backend_of(stream->device)->check_health(stream->device);
}

lc_status lc_context_sync(lc_context *context, lc_device device) {
    LC_TRY(lc_finish_deferred(context, LC_FINISH_RESULTS));
    // All wait before any reports, since a graph's fault may be in another stream's record.
    for (lc_stream *stream = context->streams; stream; stream = stream->next) {
        const lc_status status = is_on(stream, device) ? await_stream(context, stream) : LC_OK;
        if (status == LC_DEVICE_LOST) lc_context_accept_losses(context);
        LC_TRY(status);
    }
    for (lc_stream *stream = context->streams; stream; stream = stream->next) {
        if (is_on(stream, device) && lc_stream_has_fault(stream)) {
            return lc_report_fault(lc_stream_fault(stream));
        }
    }
    if (context->spare_streams > MOST_SPARE_STREAMS) release_spare(context, device);
    return LC_OK;
}
