// Shares a sequence between threads.
#include "ops/create/create.h"
#include "runtime/parallel.h"

// Writes elements [begin, end).
static void count_through(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_sequence_job job = *(const lc_sequence_job *)work;
    if (job.dtype == LC_INT64) {
        uint64_t *integers = job.out;
        for (int64_t i = begin; i < end; i++) {
            integers[i] = lc_integer_at(&job.integers, (uint64_t)i);
        }
        return;
    }
    double *reals = job.out;
    for (int64_t i = begin; i < end; i++) reals[i] = lc_real_at(&job, i);
}

lc_status lc_cpu_sequence(lc_context *context, const void *work) {
    (void)context;
    const lc_sequence_job *job = work;
    lc_parallel_for(job->size, lc_coarse_grain(job->size, 65536), lc_threads(), count_through, job);
    return LC_OK;
}
