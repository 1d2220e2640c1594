// FFTW is under the GPL, so it is neither linked nor included: these are the few facts of its
// interface that are needed. Plans are estimated, since measured ones differ from run to run.
#include "ops/fft/fftw.h"

#include "base/lock.h"
#include "base/system.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>

enum { FORWARD = -1, BACKWARD = 1, ESTIMATE = 1 << 6 };

typedef struct {
    ptrdiff_t length, from_stride, to_stride;
} dimension;

typedef void *real_planner(int rank, const dimension *axes, int batch_rank, const dimension *batch,
                           void *from, void *to, unsigned flags);
typedef void executor(void *plan, void *from, void *to);

// Each precision is a library of its own.
typedef struct {
    void *(*plan_guru64_dft)(int rank, const dimension *axes, int batch_rank,
                             const dimension *batch, void *from, void *to, int sign,
                             unsigned flags);
    real_planner *plan_guru64_dft_r2c, *plan_guru64_dft_c2r;
    executor *execute_dft, *execute_dft_r2c, *execute_dft_c2r;
    void (*destroy_plan)(void *plan);
} functions;

#define FUNCTIONS(X) \
    X(plan_guru64_dft) \
    X(plan_guru64_dft_r2c) \
    X(plan_guru64_dft_c2r) \
    X(execute_dft) \
    X(execute_dft_r2c) \
    X(execute_dft_c2r) \
    X(destroy_plan)
#define SINGLE_SYMBOL(name) {"fftwf_" #name, offsetof(functions, name)},
#define DOUBLE_SYMBOL(name) {"fftw_" #name, offsetof(functions, name)},

// A plan's tables may be as long as its line, so the sum of the lengths is bounded too.
enum { MOST_PLANS = 64, MOST_POINTS = 1 << 22 };

struct lc_fftw_plan {
    lc_fftw_problem solves;
    void *handle;
    executor *execute;
    int users;
    lc_fftw_plan *next;
};

static functions single_library, double_library;
static lc_fftw_plan *plans; // the latest used first

static const functions *library_of(const lc_fftw_problem *problem) {
    return problem->dtype == LC_COMPLEX128 ? &double_library : &single_library;
}

static lc_status open_library(const char *file, const lc_symbol *symbols, int count,
                              functions *table) {
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library) lc_set_message("%s", dlerror());
    if (library && lc_load_symbols(library, symbols, count, table) == LC_OK) return LC_OK;
    return LC_FAIL(LC_UNAVAILABLE, "transforms on the CPU need FFTW; install libfftw3-dev (%s)",
                   lc_message());
}

// A child must not inherit a planner that is half way through a plan. lock.c frees its lock.
static void before_fork(void) { lc_lock(LC_LOCK_TRANSFORMS); }
static void after_fork(void) { lc_unlock(LC_LOCK_TRANSFORMS); }

static lc_status open_libraries(void) {
    static const lc_symbol singles[] = {FUNCTIONS(SINGLE_SYMBOL)};
    static const lc_symbol doubles[] = {FUNCTIONS(DOUBLE_SYMBOL)};
    LC_TRY(open_library("libfftw3f.so.3", singles, LC_COUNT(singles), &single_library));
    LC_TRY(open_library("libfftw3.so.3", doubles, LC_COUNT(doubles), &double_library));
    return pthread_atfork(before_fork, after_fork, NULL) == 0 ? LC_OK : LC_NO_HOST_MEMORY;
}

// FFTW ends the process if an allocation fails, so the most that it may want is asked for first.
static bool has_room_for(int64_t length) {
    enum { BYTES_A_POINT = 160 }; // a prime length is padded, and has several tables
    void *volatile room = malloc((size_t)(LC_MIB + BYTES_A_POINT * lc_min(length, LC_GIB << 20)));
    const bool has_room = room != NULL;
    free(room);
    return has_room;
}

// Sets the plan's handle, or leaves it NULL.
static void make_handle(lc_fftw_plan *plan) {
    // An estimate looks only at the arrays' alignment, and at whether they are the same.
    static _Alignas(LC_FFTW_ALIGNMENT) char from[LC_FFTW_ALIGNMENT];
    static _Alignas(LC_FFTW_ALIGNMENT) char to[LC_FFTW_ALIGNMENT];
    const lc_fftw_problem *problem = &plan->solves;
    const functions *fftw = library_of(problem);
    const dimension line = {problem->length, 1, 1};
    const dimension batch = {problem->lines, problem->from_distance, problem->to_distance};
    if (problem->kind == LC_FFT_FROM_REAL) {
        plan->handle = fftw->plan_guru64_dft_r2c(1, &line, 1, &batch, from, to, ESTIMATE);
        plan->execute = fftw->execute_dft_r2c;
    } else if (problem->kind == LC_FFT_TO_REAL) {
        plan->handle = fftw->plan_guru64_dft_c2r(1, &line, 1, &batch, from, to, ESTIMATE);
        plan->execute = fftw->execute_dft_c2r;
    } else {
        const int sign = problem->kind == LC_FFT_FORWARD ? FORWARD : BACKWARD;
        plan->handle = fftw->plan_guru64_dft(1, &line, 1, &batch, from, to, sign, ESTIMATE);
        plan->execute = fftw->execute_dft;
    }
}

static lc_status make_plan(const lc_fftw_problem *problem, lc_fftw_plan **made) {
    if (!has_room_for(problem->length)) return LC_NO_HOST_MEMORY;
    lc_fftw_plan *plan = malloc(sizeof *plan);
    if (!plan) return LC_NO_HOST_MEMORY;
    *plan = (lc_fftw_plan){.solves = *problem};
    make_handle(plan);
    if (!plan->handle) {
        free(plan);
        return LC_FAIL(LC_FAILED, "FFTW has no plan for a length of %" PRId64, problem->length);
    }
    *made = plan;
    return LC_OK;
}

// Takes the problem's plan out of the list, if it is there.
static lc_fftw_plan *unlink_plan(const lc_fftw_problem *problem) {
    for (lc_fftw_plan **link = &plans; *link; link = &(*link)->next) {
        lc_fftw_plan *plan = *link;
        if (memcmp(&plan->solves, problem, sizeof *problem) != 0) continue;
        *link = plan->next;
        return plan;
    }
    return NULL;
}

// Destroys the idle plans that are past the bounds. A transform and its inverse always stay.
static void evict(void) {
    int count = 0;
    int64_t points = 0;
    for (lc_fftw_plan **link = &plans; *link;) {
        lc_fftw_plan *plan = *link;
        if (++count > 2) points += plan->solves.length;
        if (plan->users > 0 || (count <= MOST_PLANS && points <= MOST_POINTS)) {
            link = &plan->next;
            continue;
        }
        *link = plan->next;
        library_of(&plan->solves)->destroy_plan(plan->handle);
        free(plan);
    }
}

lc_status lc_fftw_take(const lc_fftw_problem *problem, lc_fftw_plan **plan) {
    static lc_once opened;
    LC_TRY(lc_run_once(&opened, open_libraries));
    LC_LOCKED(LC_LOCK_TRANSFORMS);
    *plan = unlink_plan(problem);
    const bool is_new = !*plan;
    if (is_new) LC_TRY(make_plan(problem, plan));
    (*plan)->users++;
    (*plan)->next = plans;
    plans = *plan;
    if (is_new) evict();
    return LC_OK;
}

void lc_fftw_drop(lc_fftw_plan *const *plan) {
    if (!*plan) return;
    LC_LOCKED(LC_LOCK_TRANSFORMS);
    (*plan)->users--;
}

void lc_fftw_run(const lc_fftw_plan *plan, void *to, void *from) {
    plan->execute(plan->handle, from, to);
}
