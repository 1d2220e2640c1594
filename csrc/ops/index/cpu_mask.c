// Counts a mask and packs what it selects, a segment at a time.
#include "ops/index/mask.h"
#include "ops/reduce/reduce.h"
#include "ops/take/take.h"
#include "runtime/parallel.h"

#include <string.h>

static int64_t count_flags(const uint8_t *flags, int64_t size) {
    const lc_fold_loops *loops = &lc_reduce_loops()->of[LC_BOOL][LC_REDUCE_NONZERO];
    lc_reduce_job job;
    lc_start_reduce_job(&job, LC_REDUCE_NONZERO, LC_BOOL);
    return loops->along(&job, &(lc_terms){.x = flags}, size, 0).words[0].integer;
}

static void count_segments(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_counted_mask *mask = work;
    for (int64_t segment = begin; segment < end; segment++) {
        const int64_t start = segment * mask->segment_length;
        const int64_t length = lc_min(mask->segment_length, mask->size - start);
        mask->counts[segment] = count_flags(mask->flags + start, length);
    }
}

static void share_segments(const lc_counted_mask *mask, int64_t least, lc_task task,
                           const void *work) {
    const int64_t segments = lc_ceil_div(mask->size, mask->segment_length);
    lc_parallel_for(segments, lc_coarse_grain(segments, least), lc_threads(), task, work);
}

lc_status lc_cpu_count_mask(lc_context *context, const void *work) {
    (void)context;
    share_segments(work, 4, count_segments, work);
    return LC_OK;
}

// Packs the flags' elements from `place` on, into [filled, wanted) of the result. Each is written,
// and stays only if it is selected: a branch would be mispredicted. With `bytes` 0, row-major
// positions stand for the elements.
LC_INLINE void pack(const lc_compact_job *job, int64_t place, int64_t filled, int64_t wanted,
                    int64_t bytes) {
    enum { WORD = sizeof(uint64_t) };
    const uint8_t *flags = job->mask.flags;
    const int64_t size = job->mask.size;
    const char *from = job->from;
    char *out = job->out;
    while (filled < wanted && place < size) {
        const bool has_word = size - place >= WORD;
        if (has_word && memcmp(flags + place, &(uint64_t){0}, WORD) == 0) {
            place += WORD;
            continue;
        }
        const bool has_room = has_word && wanted - filled >= WORD;
#pragma GCC unroll 8
        for (int i = 0; i < WORD; i++) {
            if (bytes) {
                memcpy(out + filled * bytes, from + place * bytes, (size_t)bytes);
            } else {
                ((int64_t *)out)[filled] = place + 1;
            }
            filled += flags[place++] != 0;
            if (!has_room) break;
        }
    }
}

// Turns row-major positions, which rise, into those along the job's axis.
static void keep_axis(const lc_compact_job *job, int64_t begin, int64_t end) {
    int64_t *positions = (int64_t *)job->out;
    const int64_t inner = job->inner;
    const int64_t period = job->extent * inner;
    int64_t start = 0; // of the period that the latest lay in
    for (int64_t i = begin; i < end; i++) {
        const int64_t place = positions[i] - 1;
        if (place - start >= period) start = place - place % period;
        positions[i] = (inner == 1 ? place - start : (place - start) / inner) + 1;
    }
}

static void pack_segments(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_compact_job *job = work;
    int64_t filled = 0;
    for (int64_t segment = 0; segment < begin; segment++) filled += job->mask.counts[segment];
    for (int64_t segment = begin; segment < end; segment++) {
        const int64_t start = segment * job->mask.segment_length;
        const int64_t wanted = filled + job->mask.counts[segment];
        if (job->from) {
            LC_WITH_CONSTANT_SIZE(lc_dtype_size(job->dtype), pack, job, start, filled, wanted);
        } else {
            pack(job, start, filled, wanted, 0);
            if (job->extent != job->mask.size) keep_axis(job, filled, wanted);
        }
        filled = wanted;
    }
}

lc_status lc_cpu_compact(lc_context *context, const void *work) {
    (void)context;
    const lc_compact_job *job = work;
    share_segments(&job->mask, 1, pack_segments, job);
    return LC_OK;
}
