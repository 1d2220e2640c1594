// cuFFT, opened when a transform first needs it, and each stream's plans.
#pragma once

#include "cuda/queue.h"
#include "ops/fft/job.h"

// Queues a job whose `outer` or `inner` is 1, without its scale. One to reals overwrites its input.
lc_status lc_cufft_run(const lc_queue *queue, const lc_fft_job *job);
// Gives the stream the job's plan, as lc_cufft_run would.
lc_status lc_cufft_plan(const lc_queue *queue, const lc_fft_job *job);
