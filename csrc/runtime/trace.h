// Where a context's time goes, event by event, for cu.profile. Events nest: an inner one's time is
// taken off the outer one's.
#pragma once

#include "base/list.h"
#include "runtime/context.h"

typedef enum {
    LC_PHASE_UPLOAD,
    LC_PHASE_KERNELS,
    LC_PHASE_DOWNLOAD,
    LC_PHASE_ALLOCATION,
    LC_PHASE_COMPILATION,
    LC_PHASE_MEASURING, // the tracing's own cost
} lc_phase;

typedef struct {
    lc_phase phase;
    lc_device device;
    lc_cost cost;
    const char *algorithm; // NULL for a job that has only one
    lc_remark remark;
    double start, host, busy; // seconds: when, on the host, and on a GPU
} lc_event;

typedef struct lc_trace {
    LC_LIST(lc_event) events;
    bool lost_events; // for want of memory
    double accounted; // host time in the events so far
    lc_event *job;    // that of the job being run
} lc_trace;

// For a job's runner, which may have more to say than its type's `cost` knew: the job's event, or
// NULL if nothing is traced.
static inline lc_event *lc_traced_job(const lc_context *context) {
    return context->trace && !context->building ? context->trace->job : NULL;
}

typedef struct {
    lc_trace *trace; // NULL when nothing is traced
    double accounted;
    lc_event event;
} lc_span;

// The two ends of LC_SPAN.
void lc_span_start(lc_span *span, lc_trace *trace, const lc_event *event);
void lc_span_record(lc_span *span);

static inline void lc_span_end(lc_span *span) {
    if (span->trace) lc_span_record(span);
}

// Records the rest of the scope as an event, if the context is tracing.
#define LC_SPAN(span, context, ...) \
    __attribute__((cleanup(lc_span_end))) lc_span span; \
    (span).trace = NULL; \
    if ((context)->trace) lc_span_start(&(span), (context)->trace, &(lc_event){__VA_ARGS__})
