// A job is timed between two events. A gate ahead of the first holds the stream until the second
// is queued, so the host's time to queue the job is left out; what the events themselves cost is
// measured once and taken off.
#include "cuda/meter.h"

#include "cuda/catalogue.h"
#include "runtime/trace.h"

#include <math.h>

enum { GATE, READ_CLOCK };

static void name_gate(int variant, lc_text *name) {
    lc_text_format(name, variant == GATE ? "gate" : "read_clock");
}

LC_KERNEL_SET(gate_kernels, "meter.cuh", 2, .name = name_gate)

enum { MOST_PENDING = 64, CALIBRATIONS = 9, CALIBRATION_KERNELS = 8 };

typedef struct lc_meter {
    CUevent events[MOST_PENDING][2];
    int pending;
    uint64_t tickets;
    double overhead, seconds;
    bool calibrated, running;
} lc_meter;

// In the stream's page of host memory, a cache line after the result slot.
static _Atomic uint64_t *gate_word(const lc_cuda_stream *stream) {
    return (_Atomic uint64_t *)((char *)stream->base.slot + 64);
}

static lc_status launch_gate(const lc_queue *queue, const void *word, uint64_t ticket) {
    LC_TRY(lc_launch_builtin(queue, &gate_kernels, GATE, (lc_grid){.x = 1, .threads = 1},
                             (void *[]){&word, &ticket}));
    queue->context->counters.launches--; // not the user's
    return LC_OK;
}

static lc_status collect(lc_gpu *gpu, lc_meter *meter) {
    const int count = meter->pending;
    meter->pending = 0;
    for (int i = 0; i < count; i++) {
        float milliseconds = 0;
        LC_TRY(LC_DRIVER(gpu, cuEventSynchronize, meter->events[i][1]));
        LC_TRY(LC_DRIVER(gpu, cuEventElapsedTime, &milliseconds, meter->events[i][0],
                         meter->events[i][1]));
        meter->seconds += fmax(1e-3 * milliseconds - meter->overhead, 1e-7);
    }
    return LC_OK;
}

static lc_status open_bracket(const lc_queue *queue) {
    lc_meter *meter = queue->stream->meter;
    if (meter->pending == MOST_PENDING) LC_TRY(collect(queue->gpu, meter));
    CUevent *pair = meter->events[meter->pending];
    for (int i = 0; i < 2; i++) {
        if (!pair[i]) LC_TRY(LC_DRIVER(queue->gpu, cuEventCreate, &pair[i], CU_EVENT_DEFAULT));
    }
    LC_TRY(launch_gate(queue, gate_word(queue->stream), ++meter->tickets));
    LC_TRY(LC_DRIVER(queue->gpu, cuEventRecord, pair[0], queue->stream->handle));
    meter->running = true;
    return LC_OK;
}

lc_status lc_meter_stop(const lc_queue *queue) {
    LC_SPAN(span, queue->context, .phase = LC_PHASE_MEASURING);
    lc_meter *meter = queue->stream->meter;
    if (!meter || !meter->running) return LC_OK;
    meter->running = false;
    const CUresult result =
        lc_driver.cuEventRecord(meter->events[meter->pending][1], queue->stream->handle);
    *gate_word(queue->stream) = meter->tickets;
    meter->pending += result == CUDA_SUCCESS;
    return lc_cuda_check(queue->gpu, result, "cuEventRecord");
}

// The shortest reading for a run of kernels that do nothing.
static lc_status time_empty_kernels(const lc_queue *queue, int kernels, double *seconds) {
    lc_meter *meter = queue->stream->meter;
    *seconds = INFINITY;
    for (int trial = 0; trial < CALIBRATIONS; trial++) {
        LC_TRY(open_bracket(queue));
        for (int i = 0; i < kernels; i++) LC_TRY(launch_gate(queue, NULL, 0));
        LC_TRY(lc_meter_stop(queue));
        LC_TRY(collect(queue->gpu, meter));
        *seconds = fmin(*seconds, meter->seconds);
        meter->seconds = 0;
    }
    return LC_OK;
}

lc_status lc_meter_start(const lc_queue *queue) {
    LC_SPAN(span, queue->context, .phase = LC_PHASE_MEASURING);
    lc_meter *meter = queue->stream->meter;
    if (!meter) meter = queue->stream->meter = calloc(1, sizeof *meter);
    if (!meter) return LC_NO_HOST_MEMORY;
    if (!meter->calibrated) {
        double one = 0;
        double more = 0;
        LC_TRY(time_empty_kernels(queue, 1, &one));
        LC_TRY(time_empty_kernels(queue, 1 + CALIBRATION_KERNELS, &more));
        meter->overhead = fmax(0, one - (more - one) / CALIBRATION_KERNELS);
        meter->calibrated = true;
    }
    return open_bracket(queue);
}

lc_status lc_unmetered(const lc_queue *queue, lc_status (*prepare)(const lc_queue *, const void *),
                       const void *what) {
    const bool was_running = queue->stream->meter && queue->stream->meter->running;
    LC_SPAN(span, queue->context, LC_PHASE_COMPILATION, LC_CPU, .cost.name = "compile and load");
    LC_TRY(lc_meter_stop(queue));
    const lc_status status = prepare(queue, what);
    if (was_running) LC_TRY(lc_meter_start(queue));
    return status;
}

static lc_status collect_on(lc_gpu *gpu, lc_meter *meter) {
    LC_ENTER(gpu);
    return collect(gpu, meter);
}

lc_status lc_cuda_read_meter(lc_stream *stream, double *seconds) {
    lc_meter *meter = ((lc_cuda_stream *)stream)->meter;
    if (!meter) return LC_OK;
    lc_status status = LC_OK;
    if (meter->pending > 0) { // or else a lost GPU would fail the timing of the CPU's work
        status = lc_stream_await(stream);
        if (status == LC_OK) status = collect_on(lc_gpu_of(stream->device), meter);
    }
    *seconds += meter->seconds;
    meter->seconds = 0;
    meter->pending = 0;
    return status;
}

void lc_meter_destroy_events(const lc_cuda_stream *stream) {
    for (int i = 0; stream->meter && i < 2 * MOST_PENDING; i++) {
        CUevent event = stream->meter->events[i / 2][i % 2];
        if (event) lc_driver.cuEventDestroy(event);
    }
}

lc_status lc_cuda_read_clock(lc_context *context, lc_stream *stream, double *share) {
    const lc_queue queue = lc_queue_of(context, stream);
    lc_gpu *gpu = queue.gpu;
    LC_ENTER(gpu);
    const lc_counters counters = context->counters;
    const lc_status status =
        lc_launch_builtin(&queue, &gate_kernels, READ_CLOCK, (lc_grid){.x = 1, .threads = 1},
                          (void *[]){&stream->slot});
    context->counters = counters; // not the user's
    LC_TRY(status);
    LC_TRY(lc_cuda_drain(stream, false));
    const double hertz = *(const volatile double *)stream->slot;
    if (hertz > gpu->best_clock) gpu->best_clock = hertz;
    *share = hertz / gpu->best_clock;
    return LC_OK;
}
