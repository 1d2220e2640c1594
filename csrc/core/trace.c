#include "core/trace.h"

#include "core/kernel.h"
#include "core/util.h"

#include <stdio.h>

void lc_span_start(lc_span *span, lc_trace *trace, const lc_event *event) {
    *span = (lc_span){trace, trace->accounted, *event};
    span->event.start = lc_now();
}

void lc_span_record(lc_span *span) {
    lc_trace *trace = span->trace;
    const double whole = lc_now() - span->event.start;
    span->event.host = whole - (trace->accounted - span->accounted);
    trace->accounted = span->accounted + whole;
    lc_text_append(&trace->events, &span->event, sizeof span->event);
    span->trace = NULL;
}

static void set_name(lc_event *event, const char *name) {
    snprintf(event->name, sizeof event->name, "%s", name);
}

// A table row's symbol, in lower case.
static void set_symbol(lc_event *event, const char *symbol) {
    set_name(event, symbol);
    for (char *letter = event->name; *letter; letter++) {
        if (*letter >= 'A' && *letter <= 'Z') *letter += 'a' - 'A';
    }
}

// How many different elements an operand has in a layout: those it repeats count once.
static double distinct(const lc_layout *layout, int operand) {
    double count = 1;
    for (int i = 0; i < layout->ndim; i++) {
        if (layout->axes[i].strides[operand]) count *= (double)layout->axes[i].extent;
    }
    return count;
}

static double size_of(const lc_operand *operand) {
    return operand->data ? (double)lc_dtype_size(operand->dtype) : 0;
}

static void describe_map(const lc_map_job *job, lc_event *event) {
    set_symbol(event, job->op == LC_MAP_COPY && !job->operands[1].data
                          ? "fill"
                          : lc_map_ops[job->op].symbol);
    for (int i = 0; i <= lc_map_ops[job->op].inputs; i++) {
        event->bytes += size_of(&job->operands[i]) * distinct(&job->layout, i);
    }
}

static void describe_reduce(const lc_reduce_job *job, lc_event *event) {
    // The loops that are not named after the functions that use them.
    static const char *const names[LC_REDUCE_OP_COUNT] = {
        [LC_REDUCE_REAL_SUM] = "mean",        [LC_REDUCE_SQUARES] = "norm",
        [LC_REDUCE_DEVIATION] = "var",        [LC_REDUCE_FIND] = "argmin, argmax",
        [LC_REDUCE_NONZERO] = "any",          [LC_REDUCE_ZERO] = "all",
        [LC_REDUCE_OUTSIDE] = "take's check", [LC_REDUCE_UNEQUAL] = "equal",
        [LC_REDUCE_FAR] = "allclose",         [LC_REDUCE_GAPS] = "mean"};
    if (job->rescue) { // nearly always, it reads the results and finds nothing to do
        set_name(event, "check for overflow");
        event->bytes = size_of(&job->operands[0]) * (double)job->kept.size;
        return;
    }
    set_symbol(event, names[job->op] ? names[job->op] : lc_reduce_ops[job->op].symbol);
    for (int i = 0; i < 3; i++) {
        event->bytes +=
            size_of(&job->operands[i]) * distinct(&job->kept, i) * distinct(&job->reduced, i);
    }
}

static void describe_matmul(const lc_matmul_job *job, lc_event *event) {
    const double m = (double)job->m, n = (double)job->n, k = (double)job->k,
                 count = (double)job->batch.size;
    set_name(event, "matmul");
    event->dtype = job->dtype;
    event->operations = 2 * m * n * k * count;
    event->bytes = (m * k + k * n + m * n) * count * (double)lc_dtype_size(job->dtype);
}

static void describe_transfer(const lc_transfer_job *job, lc_event *event) {
    const bool down = job->to_device == LC_CPU;
    event->phase = down ? LC_PHASE_DOWNLOAD : LC_PHASE_UPLOAD;
    set_name(event, down ? "copy_to_host" : "to_device");
    event->bytes = (double)job->bytes;
}

lc_event lc_describe_job(lc_job_kind kind, const void *job, lc_device device) {
    lc_event event = {.phase = LC_PHASE_KERNELS, .name = "graph", .device = device};
    const lc_random_job *random = job;
    const lc_mandelbrot_job *picture = job;
    const lc_take_job *take = job;
    const lc_launch_job *launch = job;
    int64_t bytes = 0;
    switch (kind) {
    case LC_JOB_MAP: describe_map(job, &event); break;
    case LC_JOB_REDUCE: describe_reduce(job, &event); break;
    case LC_JOB_MATMUL: describe_matmul(job, &event); break;
    case LC_JOB_TRANSFER: describe_transfer(job, &event); break;
    case LC_JOB_RANDOM:
        set_name(&event, "random"), bytes = random->size * lc_dtype_size(random->dtype);
        break;
    case LC_JOB_SEQUENCE:
        set_name(&event, "range"), bytes = 8 * ((const lc_sequence_job *)job)->size;
        break;
    case LC_JOB_MANDELBROT:
        set_name(&event, "mandelbrot"), bytes = 4 * picture->rows * picture->columns;
        break;
    case LC_JOB_TAKE:
        set_name(&event, "take"), bytes = 2 * take->size * lc_dtype_size(take->dtype);
        break;
    case LC_JOB_LAUNCH: set_name(&event, launch->kernel->name), bytes = launch->bytes; break;
    case LC_JOB_FUSED: break;
    }
    event.bytes += (double)bytes;
    return event;
}
