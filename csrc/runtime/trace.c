#include "runtime/trace.h"

void lc_span_start(lc_span *span, lc_trace *trace, const lc_event *event) {
    *span = (lc_span){trace, trace->accounted, *event};
    span->event.start = lc_now();
}

void lc_span_record(lc_span *span) {
    lc_trace *trace = span->trace;
    const double whole = lc_now() - span->event.start;
    span->event.host = whole - (trace->accounted - span->accounted);
    trace->accounted = span->accounted + whole;
    if (LC_APPEND(&trace->events, span->event) != LC_OK) trace->lost_events = true;
    span->trace = NULL;
}
