// Times jobs on the GPU itself, for timeit's `gpu`.
#pragma once

#include "cuda/queue.h"

// These two go around one job.
lc_status lc_meter_start(const lc_queue *queue);
lc_status lc_meter_stop(const lc_queue *queue);

lc_status lc_cuda_read_meter(lc_stream *stream, double *seconds);
