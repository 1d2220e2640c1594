// The CUDA backend's jobs. Each queues its work and returns.
#pragma once

#include "cuda/catalogue.h"

lc_status lc_cuda_dispatch(const lc_queue *queue, lc_job_kind kind, const void *job);

lc_status lc_cuda_take(const lc_queue *queue, const lc_take_job *job);
lc_status lc_cuda_map(const lc_queue *queue, const lc_map_job *job);
lc_status lc_cuda_reduce(const lc_queue *queue, const lc_reduce_job *job);
lc_status lc_cuda_matmul(const lc_queue *queue, const lc_matmul_job *job);
lc_status lc_cuda_random(const lc_queue *queue, const lc_random_job *job);
lc_status lc_cuda_sequence(const lc_queue *queue, const lc_sequence_job *job);
lc_status lc_cuda_mandelbrot(const lc_queue *queue, const lc_mandelbrot_job *job);

lc_status lc_cuda_compile_kernel(const lc_kernel_source *source, const lc_kernel **kernel,
                                 bool *compiled);
lc_status lc_cuda_launch_kernel(const lc_queue *queue, const lc_launch_job *job);

void lc_cuda_mark(const char *name);

// Sets up what the product will need and a capturing stream cannot make.
lc_status lc_cuda_prepare_matmul(const lc_queue *queue, const lc_matmul_job *job);
lc_status lc_cuda_fuse(lc_context *context, lc_stream *stream, const lc_any_job *jobs,
                       int64_t count, lc_fused_job *fused);
lc_status lc_cuda_launch_fused(const lc_queue *queue, const lc_fused_job *fused);
void lc_cuda_free_fused(lc_device device, const lc_fused_job *fused);
