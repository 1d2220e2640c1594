// Opens the libraries, and keeps a solver for each stream.
#include "ops/linalg/cuda_solver.h"

#ifdef LC_WITH_SOLVER
#include "cuda/meter.h"
#include "cuda/toolkit.h"
#include "runtime/memory.h"

#define SYMBOL(name) LC_SYMBOL(lc_solver_functions, name)
#define TYPED(field, prefix, real, complex) \
    LC_TYPED_SYMBOLS(lc_solver_functions, field, prefix "S" real, prefix "D" real, \
                     prefix "C" complex, prefix "Z" complex)

lc_solver_functions lc_cusolver;
static lc_once opened;

static lc_status open_libraries(void) {
    static const lc_symbol of_blas[] = {
        TYPED(getrf_batched, "cublas", "getrfBatched", "getrfBatched"),
        TYPED(getrs_batched, "cublas", "getrsBatched", "getrsBatched"),
        TYPED(getri_batched, "cublas", "getriBatched", "getriBatched"),
    };
    static const lc_symbol of_solver[] = {
        TYPED(orgqr, "cusolverDn", "orgqr", "ungqr"),
        TYPED(orgqr_size, "cusolverDn", "orgqr_bufferSize", "ungqr_bufferSize"),
        TYPED(ormqr, "cusolverDn", "ormqr", "unmqr"),
        TYPED(ormqr_size, "cusolverDn", "ormqr_bufferSize", "unmqr_bufferSize"),
        TYPED(potrf_batched, "cusolverDn", "potrfBatched", "potrfBatched"),
        TYPED(syevj_batched, "cusolverDn", "syevjBatched", "heevjBatched"),
        TYPED(syevj_size, "cusolverDn", "syevjBatched_bufferSize", "heevjBatched_bufferSize"),
        TYPED(gesvdj_batched, "cusolverDn", "gesvdjBatched", "gesvdjBatched"),
        TYPED(gesvdj_size, "cusolverDn", "gesvdjBatched_bufferSize", "gesvdjBatched_bufferSize"),
        LC_SOLVER_FUNCTIONS(SYMBOL)};
    LC_TRY(lc_toolkit_open("cublas", LC_TOOLKIT_MAJOR, of_blas, LC_COUNT(of_blas), &lc_cusolver));
    LC_TRY(lc_toolkit_open("cusolver", CUSOLVER_VER_MAJOR, of_solver, LC_COUNT(of_solver),
                           &lc_cusolver));
#if LC_SOLVER_IS_RECENT
    static const lc_symbol recent[] = {LC_RECENT_SOLVER_FUNCTIONS(SYMBOL)};
    lc_cusolver.is_recent = lc_toolkit_open("cusolver", CUSOLVER_VER_MAJOR, recent,
                                            LC_COUNT(recent), &lc_cusolver) == LC_OK;
#endif
    return LC_OK;
}

lc_status lc_check_solver(const lc_queue *queue, cusolverStatus_t result) {
    if (result == CUSOLVER_STATUS_SUCCESS) return LC_OK;
    const char *device = lc_device_name(queue->device);
    // An earlier kernel's fault is the better explanation.
    LC_TRY(LC_DRIVER(queue->gpu, cuStreamSynchronize, queue->stream->handle));
    switch (result) {
    case CUSOLVER_STATUS_ALLOC_FAILED:
    case CUSOLVER_STATUS_NOT_INITIALIZED:
        return LC_FAIL(LC_NO_MEMORY, "cuSOLVER could not start, or is out of memory on %s", device);
    case CUSOLVER_STATUS_INVALID_VALUE:
    case CUSOLVER_STATUS_NOT_SUPPORTED:
    case CUSOLVER_STATUS_ARCH_MISMATCH:
        return LC_FAIL(LC_INVALID,
                       "cuSOLVER does not take a matrix of this size on %s; use "
                       "copy_to_host",
                       device);
    default: return LC_FAIL(LC_FAILED, "cuSOLVER failed on %s, with status %d", device, result);
    }
}

static void close_solver(void *solver) {
    lc_solver *self = solver;
    if (self->svd_options) lc_cusolver.cusolverDnDestroyGesvdjInfo(self->svd_options);
    if (self->eigh_options) lc_cusolver.cusolverDnDestroySyevjInfo(self->eigh_options);
    if (self->options) lc_cusolver.cusolverDnDestroyParams(self->options);
    if (self->handle) lc_cusolver.cusolverDnDestroy(self->handle);
    free(self);
}

static lc_status furnish(const lc_queue *queue, lc_solver *self) {
    cusolverDnHandle_t handle = NULL;
    LC_TRY(lc_check_solver(queue, lc_cusolver.cusolverDnCreate(&handle)));
    self->handle = handle;
    LC_TRY(lc_check_solver(queue, lc_cusolver.cusolverDnCreateParams(&self->options)));
    LC_TRY(lc_check_solver(queue, lc_cusolver.cusolverDnCreateSyevjInfo(&self->eigh_options)));
    return lc_check_solver(queue, lc_cusolver.cusolverDnCreateGesvdjInfo(&self->svd_options));
}

static lc_status create_solver(const lc_queue *queue, const void *unused) {
    (void)unused;
    LC_TRY(lc_run_once(&opened, open_libraries));
    lc_solver *solver = calloc(1, sizeof *solver);
    if (!solver) return LC_NO_HOST_MEMORY;
    const lc_status status = furnish(queue, solver);
    if (status != LC_OK) {
        close_solver(solver);
        return status;
    }
    queue->stream->attachments[LC_SOLVER_HANDLE] = (lc_attachment){solver, close_solver};
    return LC_OK;
}

lc_status lc_open_solver(lc_solving *self) {
    const lc_cuda_stream *stream = self->queue->stream;
    const lc_attachment *kept = &stream->attachments[LC_SOLVER_HANDLE];
    if (!kept->data) LC_TRY(lc_unmetered(self->queue, create_solver, NULL));
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): create_solver has set it
    self->solver = *(const lc_solver *)kept->data;
    return LC_SOLVER(self, cusolverDnSetStream, stream->handle); // which may have changed
}

static bool holds(const lc_buffer *buffer, size_t bytes) {
    return buffer && (size_t)buffer->bytes >= bytes;
}

static lc_status replace(const lc_queue *queue, lc_device device, size_t bytes,
                         lc_buffer **buffer) {
    lc_buffer_drop(buffer);
    return lc_context_workspace(queue->context, device, lc_max((int64_t)bytes, 1), buffer);
}

lc_status lc_reserve_workspace(lc_solving *self) {
    const lc_queue *queue = self->queue;
    if (!holds(self->on_device, self->device_bytes)) {
        LC_TRY(replace(queue, queue->device, self->device_bytes, &self->on_device));
    }
    if (holds(self->on_host, self->host_bytes)) return LC_OK;
    // The pool does not know that queued work may be using the old one.
    if (self->on_host) LC_TRY(lc_cuda_drain(&queue->stream->base, false));
    LC_TRY(replace(queue, LC_CPU, self->host_bytes, &self->on_host));
    if (!self->on_host->pinned_for) lc_buffer_try_pin(self->on_host, queue->device);
    return LC_OK;
}

lc_status lc_reserve_elements(lc_solving *self, lc_dtype dtype, int64_t count) {
    if (count < 0) return lc_check_solver(self->queue, CUSOLVER_STATUS_NOT_SUPPORTED); // overflow
    self->device_bytes = (size_t)(count * lc_dtype_size(dtype));
    self->host_bytes = 0;
    return lc_reserve_workspace(self);
}

cudaDataType lc_cuda_type(lc_dtype dtype) {
    static const cudaDataType types[] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
    return types[lc_precision_index(dtype)];
}
#endif
