// Where a context's time goes, event by event, for cu.profile. Events nest: an inner one's time is
// taken off the outer one's.
#pragma once

#include "core/context.h"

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
    char name[48];
    lc_device device;
    lc_dtype dtype; // of a product
    double bytes, operations;
    double start, host, busy; // seconds: when, on the host, and on a GPU
} lc_event;

typedef struct lc_trace {
    lc_text events;
    double accounted; // host time in the events so far
} lc_trace;

lc_event lc_describe_job(lc_job_kind kind, const void *job, lc_device device);

typedef struct {
    lc_trace *trace; // NULL when nothing is traced
    double accounted;
    lc_event event;
} lc_span;

void lc_span_record(lc_span *span);
void lc_span_start(lc_span *span, lc_trace *trace, const lc_event *event);

static inline void lc_span_end(lc_span *span) {
    if (span->trace) lc_span_record(span);
}

// Records the rest of the scope as an event, if the context is tracing.
#define LC_SPAN(span, context, ...) \
    __attribute__((cleanup(lc_span_end))) lc_span span; \
    (span).trace = NULL; \
    if ((context)->trace) lc_span_start(&(span), (context)->trace, &(lc_event){__VA_ARGS__})
