// Times jobs on the GPU itself, for timeit's `gpu`.
#pragma once

#include "cuda/queue.h"

// These two go around one job.
lc_status lc_meter_start(const lc_queue *queue);
lc_status lc_meter_stop(const lc_queue *queue);

// Runs `prepare`, a one-time loading or compiling in the middle of a job, with the meter stopped.
lc_status lc_unmetered(const lc_queue *queue, lc_status (*prepare)(const lc_queue *, const void *),
                       const void *what);

lc_status lc_cuda_read_meter(lc_stream *stream, double *seconds);
// Comes before the stream's meter is freed.
void lc_meter_destroy_events(const lc_cuda_stream *stream);

// The backend's read_clock.
lc_status lc_cuda_read_clock(lc_context *context, lc_stream *stream, double *share);
