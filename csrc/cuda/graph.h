// Runs of jobs as CUDA graphs.
#pragma once

#include "cuda/queue.h"

// The backend's build_graph and free_graph.
lc_status lc_cuda_build_graph(lc_context *context, lc_stream *stream, const lc_any_job *jobs,
                              int64_t count, lc_device_graph *graph);
void lc_cuda_free_graph(lc_device device, const lc_device_graph *graph);
