#include "core/parallel.h"

#include "core/system.h"
#include "core/util.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

static atomic_int thread_count;
static _Thread_local bool in_team;

int lc_threads(void) {
    if (!thread_count) {
        int count = omp_get_max_threads();
        if (!getenv("OMP_NUM_THREADS")) count = (int)lc_min(count, lc_cpu_quota());
        thread_count = (int)lc_min(count, LC_MAX_THREADS);
    }
    return thread_count;
}

void lc_set_threads(int count) { thread_count = count; }

typedef struct {
    lc_task task;
    const void *work;
    int64_t count, grain;
    _Atomic int64_t claimed;
} loop;

// A worker's first piece is always the same one, so repeated calls find their data in its cache.
static void take_pieces(loop *self, int worker, int workers) {
    in_team = true;
    const int64_t pieces = lc_ceil_div(self->count, self->grain);
    for (int64_t piece = worker; piece < pieces; piece = workers + self->claimed++) {
        const int64_t begin = piece * self->grain;
        self->task(self->work, begin, begin + lc_min(self->grain, self->count - begin), worker);
    }
    in_team = false;
}

#ifdef __SANITIZE_THREAD__
// ThreadSanitizer cannot see libgomp's barriers, and would report races that are none.
typedef struct {
    loop *shared;
    int worker, workers;
    pthread_t thread;
    bool started;
} member;

static void *run_member(void *argument) {
    const member *self = argument;
    take_pieces(self->shared, self->worker, self->workers);
    return NULL;
}

static void run_team(loop *shared, int workers) {
    member team[LC_MAX_THREADS];
    for (int i = 0; i < workers; i++) {
        team[i] = (member){.shared = shared, .worker = i, .workers = workers};
        team[i].started = pthread_create(&team[i].thread, NULL, run_member, &team[i]) == 0;
        if (!team[i].started) run_member(&team[i]);
    }
    for (int i = 0; i < workers; i++) {
        if (team[i].started) pthread_join(team[i].thread, NULL);
    }
}
#else
static void run_team(loop *shared, int workers) {
    // The team keeps its size: libgomp ends the threads that a smaller one leaves out.
#pragma omp parallel num_threads(lc_threads())
    {
        const int active = (int)lc_min(workers, omp_get_num_threads());
        if (omp_get_thread_num() < active) take_pieces(shared, omp_get_thread_num(), active);
    }
}
#endif

void lc_parallel_for(int64_t count, int64_t grain, int workers, lc_task task, const void *work) {
    if (count <= grain || workers <= 1 || in_team || lc_was_forked()) {
        task(work, 0, count, 0);
        return;
    }
    loop shared = {task, work, count, grain, 0};
    run_team(&shared, (int)lc_min(workers, lc_ceil_div(count, grain)));
}
