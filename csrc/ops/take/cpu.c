// Gathers runs of elements by index. An index out of range gives zeros.
#include "ops/take/take.h"
#include "runtime/parallel.h"

#include <string.h>

enum { GRAIN = 32768, AHEAD = 16 };

// Inlined with a constant `bytes`, a copy of one element is a single move.
LC_INLINE void fetch(char *out, const char *from, int64_t index, int64_t extent, int64_t step,
                     int64_t bytes) {
    const int64_t position = lc_position_of(index, extent);
    if (__builtin_expect((uint64_t)position < (uint64_t)extent, true)) {
        memcpy(out, from + position * step, (size_t)bytes);
    } else {
        memset(out, 0, (size_t)bytes);
    }
}

// Calls of memcpy would wait for their misses one at a time.
LC_INLINE void prefetch_row(const lc_take_job *job, const char *from, int64_t which,
                            int64_t bytes) {
    const int64_t position = lc_position_of(job->indexes[which], job->extent);
    if ((uint64_t)position < (uint64_t)job->extent) __builtin_prefetch(from + position * bytes);
}

LC_INLINE void take_runs(const lc_take_job *job, int64_t begin, int64_t end, int64_t bytes) {
    const bool is_row = !__builtin_constant_p(bytes);
    const char *from = job->from + begin / job->count * job->extent * bytes;
    char *out = job->out + begin * bytes;
    for (int64_t first = begin % job->count; begin < end; first = 0) {
        const int64_t count = lc_min(job->count - first, end - begin);
        for (int64_t i = 0; i < count; i++) {
            if (is_row && i + AHEAD < count) prefetch_row(job, from, first + i + AHEAD, bytes);
            fetch(out + i * bytes, from, job->indexes[first + i], job->extent, bytes, bytes);
        }
        begin += count;
        out += count * bytes;
        from += job->extent * bytes;
    }
}

static void take_range(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_take_job job = *(const lc_take_job *)work;
    LC_WITH_CONSTANT_SIZE(job.inner * lc_dtype_size(job.dtype), take_runs, &job, begin, end);
}

lc_status lc_cpu_take(lc_context *context, const void *work) {
    (void)context;
    const lc_take_job *job = work;
    lc_parallel_for(job->size / job->inner, lc_ceil_div(GRAIN, job->inner), lc_threads(),
                    take_range, job);
    return LC_OK;
}

LC_INLINE void gather_elements(const lc_gather_job *job, int64_t begin, int64_t end,
                               int64_t bytes) {
    const lc_axis row = job->layout.axes[0];
    const int64_t extent = job->extent;
    const int64_t step = job->stride * bytes;
    const bool is_one_run = row.strides[0] == 1 && row.strides[1] == 0;
    while (begin < end) {
        int64_t offsets[LC_MAX_OPERANDS];
        const int64_t done = lc_layout_offsets(&job->layout, begin, offsets);
        const int64_t count = lc_min(row.extent - done, end - begin);
        char *out = job->out + begin * bytes;
        const char *from = job->from + offsets[0] * bytes;
        const int64_t *indexes = job->indexes + offsets[1];
        if (is_one_run) fetch(out, from, *indexes, extent, step, count * bytes);
        for (int64_t i = 0; !is_one_run && i < count; i++) {
            fetch(out + i * bytes, from + i * row.strides[0] * bytes, indexes[i * row.strides[1]],
                  extent, step, bytes);
        }
        begin += count;
    }
}

static void gather_range(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_gather_job *job = work;
    LC_WITH_CONSTANT_SIZE(lc_dtype_size(job->dtype), gather_elements, job, begin, end);
}

lc_status lc_cpu_gather(lc_context *context, const void *work) {
    (void)context;
    const lc_gather_job *job = work;
    lc_parallel_for(job->layout.size, GRAIN, lc_threads(), gather_range, job);
    return LC_OK;
}
