// Shares a batch between our threads, or a large matrix between OpenBLAS's.
#include "base/interrupt.h"
#include "cpu/blas.h"
#include "ops/linalg/lapack.h"
#include "runtime/parallel.h"

#include <math.h>

// In multiplications: the least for which threads gain on one matrix, what calling LAPACK costs,
// and what a thread should have to do at a time.
#define LEAST_THREADED 2e6
#define CALL_COST 1e3
#define PIECE_COST 1e5
// About how many times longer the routines that iterate take.
#define ITERATION_COST 10

enum { ROOM_ALIGNMENT = 128 };

typedef struct {
    const lc_problems *all;
    lc_lapack_room room;
    char *memory;
    int64_t work_bytes, real_bytes, room_bytes;
    int64_t grain;
    int threads; // OpenBLAS's
    _Atomic uint64_t *failure;
} plan;

typedef struct {
    const plan *whole;
    int64_t begin, end;
    int worker;
} piece;

// Whether the entries that the routine reads are all finite.
static bool is_finite(const lc_problems *one) {
    const int64_t parts = 1 + lc_has_parts(one->dtype);
    for (int64_t j = 0; j < one->n; j++) {
        const int64_t top = one->routine == LC_EIGH ? j : 0;
        for (int64_t i = (j * one->m + top) * parts; i < (j + 1) * one->m * parts; i++) {
            if (!isfinite(lc_read_part(one->dtype, one->a.data, i))) return false;
        }
    }
    return true;
}

static void note_failure(_Atomic uint64_t *greatest, uint64_t failure) {
    uint64_t seen = *greatest;
    while (seen < failure && !atomic_compare_exchange_weak(greatest, &seen, failure)) {
    }
}

static void solve_piece(const void *argument) {
    const piece *self = argument;
    const plan *whole = self->whole;
    lc_lapack_room room = whole->room;
    room.work = whole->memory + self->worker * whole->room_bytes;
    room.reals = room.work + whole->work_bytes;
    room.integers = (int *)(room.reals + whole->real_bytes);
    for (int64_t i = self->begin; i < self->end; i++) {
        if (*whole->failure > lc_failure_of(i, false)) return; // an earlier one has failed
        const lc_problems one = lc_some_problems(whole->all, i, 1);
        const bool is_sound = !lc_iterates(one.routine) || is_finite(&one);
        if (is_sound && lc_lapack_solve(&one, &room)) continue;
        note_failure(whole->failure, lc_failure_of(i, is_sound));
    }
}

static void solve_range(const void *work, int64_t begin, int64_t end, int worker) {
    const plan *whole = work;
    for (int64_t first = begin; first < end; first += whole->grain) { // others may want a turn
        const piece next = {whole, first, lc_min(first + whole->grain, end), worker};
        lc_blas_run(whole->threads, solve_piece, &next);
    }
}

static double multiplications(const lc_problems *all) {
    const double columns = (double)all->n + all->b_columns + all->left_columns;
    return all->m * columns * fmin(all->m, all->n);
}

static void size_rooms(plan *self) {
    const lc_dtype dtype = self->all->dtype;
    self->room = lc_lapack_measure(self->all);
    self->work_bytes = lc_round_up(self->room.work_count * lc_dtype_size(dtype), ROOM_ALIGNMENT);
    self->real_bytes =
        lc_round_up(self->room.real_count * lc_dtype_size(lc_part_dtype(dtype)), ROOM_ALIGNMENT);
    const int64_t integer_bytes =
        lc_round_up(self->room.integer_count * (int64_t)sizeof(int), ROOM_ALIGNMENT);
    self->room_bytes = self->work_bytes + self->real_bytes + integer_bytes;
}

lc_status lc_cpu_linalg(lc_context *context, const void *work) {
    const lc_linalg_job *job = work;
    const lc_problems *all = &job->problems;
    int most_callers = 0;
    LC_TRY(lc_lapack_open(&most_callers));
    _Atomic uint64_t failure = 0;
    plan self = {.all = all, .threads = 1, .failure = &failure};
    size_rooms(&self);

    const int threads = lc_threads();
    const double each = multiplications(all);
    const double cost = (each + CALL_COST) * (lc_iterates(all->routine) ? ITERATION_COST : 1);
    self.grain = (int64_t)ceil(PIECE_COST / cost);
    int workers = (int)lc_min(lc_min(threads, most_callers), lc_ceil_div(all->count, self.grain));
    if (each >= LEAST_THREADED && (all->count == 1 || 4 * all->count <= threads)) {
        self.threads = threads;
        workers = 1;
    }
    LC_SCOPED_BUFFER *memory = NULL;
    LC_TRY(lc_context_workspace(context, LC_CPU, workers * self.room_bytes, &memory));
    self.memory = memory->data;
    lc_parallel_for(all->count, self.grain, workers, solve_range, &self);
    LC_TRY(lc_check_interrupt());
    return lc_linalg_outcome(job, failure);
}
