// Gathers runs of elements by index. An index out of range gives zeros.
#include "ops/take/take.h"
#include "runtime/parallel.h"

#include <string.h>

// Inlined with a constant `bytes`, a copy of one element is a single move.
LC_INLINE void take_runs(const lc_take_job *job, int64_t begin, int64_t end, int64_t bytes) {
    const char *from = job->from + begin / job->count * job->extent * bytes;
    for (int64_t run = begin, which = begin % job->count; run < end; run++) {
        const int64_t index = job->indexes[which];
        const int64_t position = index < 0 ? index + job->extent : index - 1;
        if (position >= 0 && position < job->extent) {
            memcpy(job->out + run * bytes, from + position * bytes, (size_t)bytes);
        } else {
            memset(job->out + run * bytes, 0, (size_t)bytes);
        }
        if (++which == job->count) {
            which = 0;
            from += job->extent * bytes;
        }
    }
}

static void take_range(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_take_job job = *(const lc_take_job *)work;
    const int64_t bytes = job.inner * lc_dtype_size(job.dtype);
    switch (bytes) {
    case 4: take_runs(&job, begin, end, 4); break;
    case 8: take_runs(&job, begin, end, 8); break;
    default: take_runs(&job, begin, end, bytes);
    }
}

lc_status lc_cpu_take(lc_context *context, const void *work) {
    (void)context;
    const lc_take_job *job = work;
    lc_parallel_for(job->size / job->inner, lc_ceil_div(32768, job->inner), lc_threads(),
                    take_range, job);
    return LC_OK;
}
