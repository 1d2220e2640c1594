// Shares a launch's indexes, or its blocks, between threads.
#include "ops/elementwise/map.h"
#include "ops/jit/jit.h"
#include "runtime/parallel.h"
#include "runtime/stream.h"

#include <string.h>

// A thread is not worth waking for fewer operations than this.
enum { LEAST_OPERATIONS = 50000 };
// A kernel of no more operations an index waits on memory, wherever its indexes branch.
enum { LIGHT = 64 };
// A launch that has failed still hands out its other pieces.
enum { MOST_PIECES = 4096 };
// An accumulator this small is always worth a copy a thread.
enum { FEW_ELEMENTS = 256 };
// No two threads write one line of the cache, nor one of the pairs that are fetched together.
enum { APART = 128 };

// One thread's part in a launch. Its scratch and its accumulators' copies follow it.
typedef struct {
    _Alignas(APART) lc_worker worker;
    bool has_started;
    int64_t failed_at; // the first index of the earliest piece that has failed
    lc_fault earliest;
    uint64_t words[LC_MOST_WORDS];
} share;

typedef struct {
    const lc_jit_job *job;
    lc_launch_head head;
    lc_accumulator copied[LC_MOST_ACCUMULATORS];
    int copied_count;
    char *shares;
    int64_t share_bytes;
} launch;

static int64_t room_for(const lc_accumulator *accumulator) {
    return lc_round_up(accumulator->size * lc_dtype_size(accumulator->dtype), APART);
}

// With what adding changes nothing: for floats that is the negative zero.
static void clear_copy(const lc_accumulator *accumulator, void *copy) {
    memset(copy, 0, (size_t)room_for(accumulator));
    for (int64_t i = 0; lc_is_float(accumulator->dtype) && i < accumulator->size; i++) {
        if (accumulator->dtype == LC_FLOAT32) ((float *)copy)[i] = -0.0F;
        if (accumulator->dtype == LC_FLOAT64) ((double *)copy)[i] = -0.0;
    }
}

static void start_share(const launch *self, share *own, bool is_alone) {
    const lc_jit_job *job = self->job;
    char *free_space = (char *)(own + 1);
    own->worker.words = self->copied_count ? own->words : job->arguments.words;
    own->worker.owns = is_alone ? UINT64_MAX : 0;
    own->worker.scratch = free_space;
    own->worker.loops = lc_map_loops()->of;
    own->worker.fault.raised = 0;
    own->failed_at = INT64_MAX;
    free_space += lc_round_up(job->variant.scratch_bytes, APART);
    if (self->copied_count) memcpy(own->words, job->arguments.words, sizeof own->words);
    for (int i = 0; i < self->copied_count; i++) {
        const lc_accumulator *accumulator = &self->copied[i];
        clear_copy(accumulator, free_space);
        own->words[accumulator->word] = (uintptr_t)free_space;
        own->worker.owns |= (uint64_t)1 << accumulator->word;
        free_space += room_for(accumulator);
    }
    own->has_started = true;
}

static share *share_of(const launch *self, int worker) {
    return (share *)(self->shares + worker * self->share_bytes);
}

static void run_piece(const void *work, int64_t begin, int64_t end, int worker) {
    const launch *self = work;
    share *own = share_of(self, worker);
    if (!own->has_started) start_share(self, own, end - begin == self->head.count);
    if (begin > own->failed_at) return;
    self->job->variant.entry(&self->head, &own->worker, begin, end);
    if (!own->worker.fault.raised) return;
    own->earliest = own->worker.fault;
    own->failed_at = begin;
    own->worker.fault.raised = 0;
}

// Adds the threads' copies to the arrays, and reports the error of the lowest index that had one.
static lc_status finish(const launch *self, int workers) {
    share *first_failed = NULL;
    for (int worker = 0; worker < workers; worker++) {
        share *own = share_of(self, worker);
        if (!own->has_started) continue;
        for (int i = 0; i < self->copied_count; i++) {
            const lc_accumulator *accumulator = &self->copied[i];
            void *total = (void *)self->job->arguments.words[accumulator->word];
            const void *copy = (const void *)own->words[accumulator->word];
            const lc_map_loop add = lc_map_loops()->of[accumulator->dtype][LC_MAP_ADD];
            add(total, total, copy, copy, accumulator->size);
        }
        if (own->failed_at < (first_failed ? first_failed->failed_at : INT64_MAX)) {
            first_failed = own;
        }
    }
    return first_failed ? lc_report_fault(&first_failed->earliest) : LC_OK;
}

// With a loop, indexes may differ widely in cost, so threads take small pieces as they come free.
// A light kernel's threads get one piece each, which the next launch finds in their caches.
static int64_t choose_grain(const lc_jit_job *job, int threads) {
    const lc_variant *variant = &job->variant;
    const int64_t count = job->arguments.head.count;
    if (variant->weight == 0) {
        const int64_t small = lc_ceil_div(count, 32 * (int64_t)threads);
        return lc_min(lc_round_up(small, variant->lanes), lc_ceil_div(count, threads));
    }
    const int64_t least = LEAST_OPERATIONS * lc_ceil_div(variant->lanes, 4) / variant->weight;
    if (count <= least) return count;
    if (variant->weight <= LIGHT) {
        const int64_t longest = lc_max(2 * LC_MIB, count / MOST_PIECES);
        const int64_t even = lc_min(lc_ceil_div(count, threads), longest);
        return lc_round_up(lc_max(even, least), variant->lanes);
    }
    return lc_coarse_grain(count, lc_round_up(lc_max(least, 1), variant->lanes));
}

static void choose_copies(launch *self, int workers) {
    for (int i = 0; workers > 1 && i < self->job->accumulator_count; i++) {
        const lc_accumulator *accumulator = &self->job->accumulators[i];
        if (accumulator->size > lc_max(FEW_ELEMENTS, self->head.count / workers)) continue;
        self->copied[self->copied_count++] = *accumulator;
        self->share_bytes += room_for(accumulator);
    }
}

lc_status lc_cpu_jit(lc_context *context, const void *work) {
    (void)context;
    const lc_jit_job *job = work;
    const int64_t count = job->arguments.head.count;
    const int64_t grain = choose_grain(job, lc_threads());
    const int workers = grain < count ? lc_threads() : 1;
    launch self;
    self.job = job;
    self.head = job->arguments.head;
    self.head.seed = job->draw.seed;
    self.head.draw = job->draw.number;
    self.head.draw_base = NULL;
    self.copied_count = 0;
    self.share_bytes = (int64_t)sizeof(share) + lc_round_up(job->variant.scratch_bytes, APART);
    choose_copies(&self, workers);
    share alone;
    void *memory = &alone;
    const size_t bytes = (size_t)(workers * self.share_bytes);
    if (bytes > sizeof alone && posix_memalign(&memory, APART, bytes) != 0) {
        return LC_NO_HOST_MEMORY;
    }
    self.shares = memory;
    for (int worker = 0; worker < workers; worker++) share_of(&self, worker)->has_started = false;
    lc_parallel_for(count, grain, workers, run_piece, &self);
    const lc_status status = finish(&self, workers);
    if (memory != &alone) free(memory);
    return status;
}
