// The caller works too, and takes over the pieces of helpers that have not turned up. One that
// loses its core in the middle of a piece must be waited for; when that keeps happening, short
// loops go without help for a while.
#include "runtime/parallel.h"

#include "base/allowance.h"
#include "base/interrupt.h"
#include "base/system.h"
#include "base/util.h"

#include <math.h>
#include <stdatomic.h>

// Each second of stalls is followed by this many without help, so they take a bounded share.
#define WARY_PER_STALL 4
// Stalls worth this much wariness are let pass: an idle machine has one now and then.
#define FORGIVEN_SECONDS 40e-3
// A loop that has run this long gets help even so. It is about what one stall costs.
#define PATIENCE_SECONDS 4e-3
// The caller spins for a helper as long as its own share took, within these bounds.
#define LEAST_SPIN_SECONDS 100e-6
#define MOST_SPIN_SECONDS 2e-3

static atomic_int thread_count;
static _Atomic double wary_until;
static _Thread_local bool in_loop;
static _Thread_local double seconds_alone;

static int default_threads(void) {
    const char *setting = getenv("OMP_NUM_THREADS");
    int64_t count = setting ? strtol(setting, NULL, 10) : 0;
    if (count <= 0) count = lc_min(lc_usable_cpus(), lc_cpu_quota());
    return (int)lc_min(count, LC_MAX_THREADS);
}

int lc_threads(void) {
    if (!thread_count) thread_count = default_threads();
    return thread_count;
}

void lc_set_threads(int count) { thread_count = count; }

int64_t lc_coarse_grain(int64_t count, int64_t least) {
    return lc_round_up(lc_ceil_div(count, 4 * (int64_t)lc_threads()), least);
}

double lc_seconds_alone(void) { return seconds_alone; }

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the counter has a cache line to itself
typedef struct {
    lc_task task;
    const void *work;
    int64_t count, grain, pieces;
    int64_t first;                           // worker w starts with piece first + w
    _Alignas(128) _Atomic int64_t unclaimed; // the first piece that is no worker's yet
} loop;

typedef struct {
    const loop *whole;
    int64_t number;
    int worker;
} piece;

static void call_task(void *argument) {
    const piece *self = argument;
    const loop *whole = self->whole;
    const int64_t begin = self->number * whole->grain;
    const int64_t length = lc_min(whole->grain, whole->count - begin);
    whole->task(whole->work, begin, begin + length, self->worker);
}

static void run_piece(const loop *self, int64_t number, int worker) {
    lc_run_stoppable(call_task, &(piece){self, number, worker});
}

// A worker's first piece is always the same one, so repeated calls find their data in its cache.
static void take_pieces(void *argument, int worker) {
    loop *self = argument;
    in_loop = true;
    run_piece(self, self->first + worker, worker);
    while (self->unclaimed < self->pieces && !lc_is_interrupted()) {
        const int64_t number = self->unclaimed++;
        if (number < self->pieces) run_piece(self, number, worker);
    }
}

static void note_stall(double seconds) {
    const double from = fmax(wary_until, lc_now() - FORGIVEN_SECONDS);
    wary_until = from + WARY_PER_STALL * seconds;
}

// Runs the pieces from `first` on, with up to `wanted` helpers.
static void run_with_help(loop *self, int wanted, double start) {
    lc_helper *invited[wanted];
    self->unclaimed = self->first + 1 + wanted;
    const int count = lc_invite((lc_duty){take_pieces, self, 0}, wanted, invited);
    take_pieces(self, 0);
    int overdue = 0;
    for (int i = wanted - 1; i >= 0; i--) { // the last invited is the least likely to come
        const lc_withdrawal outcome = i < count ? lc_withdraw(invited[i]) : LC_WITHDRAWN;
        if (outcome == LC_ACCEPTED) continue;
        invited[i] = NULL;
        overdue += outcome == LC_OVERDUE;
        run_piece(self, self->first + 1 + i, 0);
    }
    const double finished = lc_now();
    seconds_alone += (finished - start) * overdue / (wanted + 1);
    const double spin = fmin(fmax(finished - start, LEAST_SPIN_SECONDS), MOST_SPIN_SECONDS);
    double stalled = 0;
    for (int i = 0; i < count; i++) {
        if (invited[i]) stalled += lc_await(invited[i], finished + spin);
    }
    if (stalled != 0) note_stall(stalled);
}

static void run_shared(loop *self, int workers) {
    const double start = lc_now();
    if (start < wary_until) {
        while (self->first < self->pieces && lc_now() < start + PATIENCE_SECONDS) {
            run_piece(self, self->first++, 0);
        }
        seconds_alone += lc_now() - start;
    }
    const int64_t left = self->pieces - self->first;
    if (left == 1) run_piece(self, self->first, 0);
    if (left > 1) run_with_help(self, (int)lc_min(workers, left) - 1, start);
}

void lc_parallel_for(int64_t count, int64_t grain, int workers, lc_task task, const void *work) {
    loop self;
    self.task = task;
    self.work = work;
    self.count = count;
    if (count <= grain || workers <= 1 || in_loop || lc_was_forked()) {
        self.grain = count;
        run_piece(&self, 0, 0);
        return;
    }
    self.grain = grain;
    self.pieces = lc_ceil_div(count, grain);
    self.first = 0;
    in_loop = true;
    run_shared(&self, workers);
    in_loop = false;
}
