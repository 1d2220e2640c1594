// Runs a kernel's blocks on the CPU, as loops over their threads from one barrier to the next. The
// kernel sets the macros for a block's threads and memory, and defines the two functions below.
#pragma once

#include "ops/jit/support/cpu.h"

enum { LC_THREADS = LC_THREADS_X * LC_THREADS_Y * LC_THREADS_Z };
enum { LC_THREAD_FAILED = -1, LC_THREAD_ENDED };

typedef union {
    _Bool bool_value;
    int32_t i32_value;
    int64_t i64_value;
    float f32_value;
    double f64_value;
    char *ptr_value;
} lc_slot;

// What a thread keeps while it waits.
typedef struct {
    _Alignas(16) char own[LC_PRIVATE_BYTES];
    lc_thread_random random;
    lc_slot saved[LC_SAVED];
} lc_frame;

typedef struct {
    _Alignas(16) char shared[LC_SHARED_BYTES];
    int64_t at[3];
    lc_slot offered[LC_THREADS], reduced;
    lc_frame frames[LC_THREADS];
} lc_block;

const int64_t lc_scratch_bytes = sizeof(lc_block);

typedef void lc_combiner(lc_slot *into, const lc_slot *more);

// A barrier, or a reduction.
typedef struct {
    const char *problem; // if some threads miss it
    lc_combiner *combine;
} lc_stop;

// They are numbered from 1.
static const lc_stop *lc_stop_numbered(int number);
// Runs a thread on from a stop, or for 0 from its start. Gives its next stop, or how it ended.
LC_INLINE int lc_advance(const lc_launch_head *launch, lc_worker *worker, lc_block *block,
                         const int thread[3], lc_frame *frame, int from);

#define LC_COMBINER(how, type) \
    static inline void lc_block_##how##_##type(lc_slot *into, const lc_slot *more) { \
        into->type##_value = LC_BLOCK_##how(into->type##_value, more->type##_value); \
    }
#define LC_COMBINERS(type) LC_COMBINER(sum, type) LC_COMBINER(min, type) LC_COMBINER(max, type)
LC_COMBINERS(i64)
LC_COMBINERS(f32)
LC_COMBINERS(f64)

// Leaves in the first of `count` values, `stride` apart, what a warp's shuffles would.
static void lc_reduce_warp(lc_combiner *combine, lc_slot *values, int64_t count, int64_t stride) {
    for (int64_t apart = LC_WARP / 2; apart > 0; apart /= 2) {
        for (int64_t i = 0; i < apart && i + apart < count; i++) {
            combine(&values[i * stride], &values[(i + apart) * stride]);
        }
    }
}

static void lc_reduce_block(lc_combiner *combine, lc_block *block) {
    for (int first = 0; first < LC_THREADS; first += LC_WARP) {
        lc_reduce_warp(combine, block->offered + first, LC_THREADS - first, 1);
    }
    lc_reduce_warp(combine, block->offered, (LC_THREADS + LC_WARP - 1) / LC_WARP, LC_WARP);
    block->reduced = block->offered[0];
}

// Of a thread among all of the grid's, with x changing fastest.
LC_INLINE uint64_t lc_place_in_grid(const lc_launch_head *launch, const lc_block *block,
                                    const int thread[3]) {
    const int64_t z = block->at[2] * LC_THREADS_Z + thread[2];
    const int64_t y = (z * launch->extents[1] + block->at[1]) * LC_THREADS_Y + thread[1];
    return (uint64_t)((y * launch->extents[0] + block->at[0]) * LC_THREADS_X + thread[0]);
}

// Runs every thread on from a stop. Gives the one that they all come to.
LC_INLINE int lc_advance_all(const lc_launch_head *launch, lc_worker *worker, lc_block *block,
                             int from) {
    int common = LC_THREAD_ENDED;
    for (int number = 0; number < LC_THREADS; number++) {
        const int thread[3] = {number % LC_THREADS_X, number / LC_THREADS_X % LC_THREADS_Y,
                               number / (LC_THREADS_X * LC_THREADS_Y)};
        lc_frame *frame = &block->frames[number];
        if (from == 0) {
            frame->random = lc_start_random(launch, lc_place_in_grid(launch, block, thread));
        }
        const int stop = lc_advance(launch, worker, block, thread, frame, from);
        if (stop == LC_THREAD_FAILED) return stop;
        if (LC_RARELY(number > 0 && stop != common)) {
            const lc_stop *missed = lc_stop_numbered(common == LC_THREAD_ENDED ? stop : common);
            lc_raise(&worker->fault, lc_problem(missed->problem));
            return LC_THREAD_FAILED;
        }
        common = stop;
    }
    return common;
}

void lc_run(const lc_launch_head *launch, lc_worker *worker, int64_t begin, int64_t end) {
    lc_block *block = worker->scratch;
    for (int64_t place = begin; place < end; place++) {
        block->at[0] = place % launch->extents[0];
        block->at[1] = place / launch->extents[0] % launch->extents[1];
        block->at[2] = place / launch->extents[0] / launch->extents[1];
        for (int i = 0; i < LC_SHARED_BYTES; i++) block->shared[i] = -1; // as when interpreted
        int stop = 0;
        do {
            stop = lc_advance_all(launch, worker, block, stop);
            if (stop == LC_THREAD_FAILED) return;
            lc_combiner *combine = lc_stop_numbered(stop)->combine;
            if (combine) lc_reduce_block(combine, block);
        } while (stop != LC_THREAD_ENDED);
    }
}
