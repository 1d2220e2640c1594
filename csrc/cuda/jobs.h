// The CUDA backend's jobs. Each queues its work and returns.
#pragma once

#include "cuda/catalogue.h"

lc_status lc_cuda_map(const lc_queue *queue, const lc_map_job *job);
lc_status lc_cuda_reduce(const lc_queue *queue, const lc_reduce_job *job);
lc_status lc_cuda_matmul(const lc_queue *queue, const lc_matmul_job *job);
lc_status lc_cuda_random(const lc_queue *queue, const lc_random_job *job);
lc_status lc_cuda_sequence(const lc_queue *queue, const lc_sequence_job *job);
lc_status lc_cuda_mandelbrot(const lc_queue *queue, const lc_mandelbrot_job *job);

lc_status lc_cuda_compile_kernel(const lc_kernel_source *source, const lc_kernel **kernel,
                                 bool *compiled);
lc_status lc_cuda_launch_kernel(const lc_queue *queue, const lc_launch_job *job);
