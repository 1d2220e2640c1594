// Plans belong to a stream, so no two threads share one. A graph is built on a stream that it then
// keeps to itself, and nothing is evicted meanwhile, so its plans last as long as it does.
#include "ops/fft/cuda_plans.h"

#if __has_include(<cufft.h>)
#include "cuda/meter.h"
#include "cuda/toolkit.h"

#include <cufft.h>
#include <string.h>

#define FUNCTIONS(X) \
    X(cufftCreate) \
    X(cufftDestroy) \
    X(cufftExecC2C) \
    X(cufftExecC2R) \
    X(cufftExecD2Z) \
    X(cufftExecR2C) \
    X(cufftExecZ2D) \
    X(cufftExecZ2Z) \
    X(cufftMakePlanMany64) \
    X(cufftSetAutoAllocation) \
    X(cufftSetStream) \
    X(cufftSetWorkArea)

typedef struct {
    FUNCTIONS(LC_SYMBOL_FIELD)
} functions;

#define SYMBOL(name) LC_SYMBOL(functions, name)

// A plan's tables may be as long as its axes, so their sum is bounded too.
enum { MOST_PLANS = 32, MOST_POINTS = 1 << 26 };

// It has no padding, so memcmp compares it.
typedef struct {
    long long lengths[LC_FFT_MOST_RANK];
    long long outer, inner;
    int rank;
    cufftType type;
} problem;

// In a list, the latest used first.
typedef struct plan {
    problem solves;
    cufftHandle handle;
    size_t work_bytes;
    struct plan *next;
} plan;

static functions cufft;

static lc_status open_library(void) {
    static const lc_symbol symbols[] = {FUNCTIONS(SYMBOL)};
    return lc_toolkit_open("cufft", CUFFT_VER_MAJOR, symbols, LC_COUNT(symbols), &cufft);
}

static lc_status wait_for_stream(const lc_queue *queue) {
    return LC_DRIVER(queue->gpu, cuStreamSynchronize, queue->stream->handle);
}

static lc_status check(const lc_queue *queue, cufftResult result) {
    if (result == CUFFT_SUCCESS) return LC_OK;
    const char *device = lc_device_name(queue->device);
    if (result == CUFFT_ALLOC_FAILED) {
        return LC_FAIL(LC_NO_MEMORY, "out of memory on %s, for a plan of cuFFT's", device);
    }
    if (result == CUFFT_INVALID_SIZE || result == CUFFT_NOT_SUPPORTED ||
        result == CUFFT_NOT_IMPLEMENTED) {
        return LC_FAIL(LC_INVALID, "cuFFT has no transform of this size; use copy_to_host, and "
                                   "transform on the CPU");
    }
    // An earlier kernel's fault is the better explanation.
    if (!queue->context->building) LC_TRY(wait_for_stream(queue));
    if (result == CUFFT_INTERNAL_ERROR) { // which is how it reports most failed allocations
        return LC_FAIL(LC_NO_MEMORY,
                       "cuFFT failed on %s, perhaps for lack of memory; use copy_to_host, and "
                       "transform on the CPU",
                       device);
    }
    return LC_FAIL(LC_FAILED, "cuFFT failed on %s with status %d", device, (int)result);
}

static problem problem_of(const lc_fft_job *job) {
    static const cufftType types[][2] = {[LC_FFT_FORWARD] = {CUFFT_C2C, CUFFT_Z2Z},
                                         [LC_FFT_BACKWARD] = {CUFFT_C2C, CUFFT_Z2Z},
                                         [LC_FFT_FROM_REAL] = {CUFFT_R2C, CUFFT_D2Z},
                                         [LC_FFT_TO_REAL] = {CUFFT_C2R, CUFFT_Z2D}};
    problem wanted = {.outer = job->outer, .inner = job->inner, .rank = job->rank};
    wanted.type = types[job->kind][job->dtype == LC_COMPLEX128];
    for (int i = 0; i < job->rank; i++) wanted.lengths[i] = job->lengths[i];
    return wanted;
}

// Destroys a list of plans whose work has finished.
static void destroy_all(void *list) {
    for (plan *first = list; first;) {
        plan *next = first->next;
        cufft.cufftSetStream(first->handle, NULL); // the last one that it ran on may be gone
        cufft.cufftDestroy(first->handle);
        free(first);
        first = next;
    }
}

// Destroys the plans that are past the bounds. The first always stays.
static lc_status evict(const lc_queue *queue, plan *first) {
    plan *last = first;
    int64_t points = 0;
    for (int count = 1; last->next && count < MOST_PLANS; count++) {
        for (int i = 0; i < LC_FFT_MOST_RANK; i++) points += last->next->solves.lengths[i];
        if (count > 1 && points > MOST_POINTS) break; // a transform and its inverse both stay
        last = last->next;
    }
    if (!last->next) return LC_OK;
    LC_TRY(wait_for_stream(queue));
    destroy_all(last->next);
    last->next = NULL;
    return LC_OK;
}

// Leaves no handle if it fails.
static cufftResult make_handle(plan *self) {
    cufftResult result = cufft.cufftCreate(&self->handle);
    if (result != CUFFT_SUCCESS) return result;
    result = cufft.cufftSetAutoAllocation(self->handle, false);
    if (result == CUFFT_SUCCESS) {
        problem asked = self->solves;
        // With no extents, cuFFT takes the transforms to be packed one after another.
        long long *extents = asked.inner > 1 ? asked.lengths : NULL;
        result = cufft.cufftMakePlanMany64(self->handle, asked.rank, asked.lengths, extents,
                                           asked.inner, 1, extents, asked.inner, 1, asked.type,
                                           asked.outer * asked.inner, &self->work_bytes);
    }
    if (result != CUFFT_SUCCESS) cufft.cufftDestroy(self->handle);
    return result;
}

static lc_attachment *plans_of(const lc_queue *queue) {
    return &queue->stream->attachments[LC_FFT_PLANS];
}

static lc_status add_plan(const lc_queue *queue, const void *wanted) {
    static lc_once opened;
    LC_TRY(lc_run_once(&opened, open_library));
    plan *added = malloc(sizeof *added);
    if (!added) return LC_NO_HOST_MEMORY;
    *added = (plan){.solves = *(const problem *)wanted, .next = plans_of(queue)->data};
    const cufftResult result = make_handle(added);
    if (result != CUFFT_SUCCESS) {
        free(added);
        return check(queue, result);
    }
    *plans_of(queue) = (lc_attachment){added, destroy_all};
    return queue->context->building ? LC_OK : evict(queue, added);
}

// It leaves the plan first in the list.
lc_status lc_cufft_plan(const lc_queue *queue, const lc_fft_job *job) {
    const problem wanted = problem_of(job);
    lc_attachment *plans = plans_of(queue);
    plan *before = NULL;
    plan *found = plans->data;
    while (found && memcmp(&found->solves, &wanted, sizeof wanted) != 0) {
        before = found;
        found = found->next;
    }
    if (!found) return lc_unmetered(queue, add_plan, &wanted);
    if (before) {
        before->next = found->next;
        found->next = plans->data;
        plans->data = found;
    }
    return LC_OK;
}

static cufftResult execute(const plan *self, const lc_fft_job *job) {
    void *from = (void *)job->from;
    void *to = job->to;
    const int sign = job->kind == LC_FFT_FORWARD ? CUFFT_FORWARD : CUFFT_INVERSE;
    switch (self->solves.type) {
    case CUFFT_R2C: return cufft.cufftExecR2C(self->handle, from, to);
    case CUFFT_D2Z: return cufft.cufftExecD2Z(self->handle, from, to);
    case CUFFT_C2R: return cufft.cufftExecC2R(self->handle, from, to);
    case CUFFT_Z2D: return cufft.cufftExecZ2D(self->handle, from, to);
    case CUFFT_C2C: return cufft.cufftExecC2C(self->handle, from, to, sign);
    default: return cufft.cufftExecZ2Z(self->handle, from, to, sign);
    }
}

lc_status lc_cufft_run(const lc_queue *queue, const lc_fft_job *job) {
    LC_TRY(lc_cufft_plan(queue, job));
    const plan *self = plans_of(queue)->data;
    LC_TRY(check(queue, cufft.cufftSetStream(self->handle, queue->stream->handle)));
    LC_SCOPED_BUFFER *area = NULL;
    if (self->work_bytes > 0) {
        const int64_t bytes = (int64_t)self->work_bytes;
        LC_TRY(lc_context_workspace(queue->context, queue->device, bytes, &area));
        LC_TRY(check(queue, cufft.cufftSetWorkArea(self->handle, area->data)));
    }
    queue->context->counters.launches++;
    return check(queue, execute(self, job));
}
#else
lc_status lc_cufft_plan(const lc_queue *queue, const lc_fft_job *job) {
    (void)queue;
    (void)job;
    return LC_FAIL(LC_UNAVAILABLE, "luacuda was built without cufft.h; install the CUDA Toolkit's "
                                   "libcufft-dev and build it again, or use copy_to_host");
}

lc_status lc_cufft_run(const lc_queue *queue, const lc_fft_job *job) {
    return lc_cufft_plan(queue, job);
}
#endif
