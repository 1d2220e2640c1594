// cuSOLVER's routines for one matrix.
#include "ops/linalg/cuda_solver.h"

#ifdef LC_WITH_SOLVER

// Asks a 64-bit routine for its workspace, and calls it. Most take the same arguments both times.
#define RUN(self, name, info, ...) \
    do { \
        LC_TRY(LC_SOLVER(self, name##_bufferSize, (self)->solver.options, __VA_ARGS__, \
                         LC_WORKSPACE_SIZES(self))); \
        LC_TRY(lc_reserve_workspace(self)); \
        LC_TRY( \
            LC_SOLVER(self, name, (self)->solver.options, __VA_ARGS__, LC_WORKSPACE(self), info)); \
    } while (0)

static lc_status cholesky(lc_solving *self, const lc_problems *p, int *info) {
    const cudaDataType type = lc_cuda_type(p->dtype);
    RUN(self, cusolverDnXpotrf, info, CUBLAS_FILL_MODE_LOWER, p->n, type, p->a.data, p->n, type);
    return LC_OK;
}

static lc_status lu(lc_solving *self, const lc_problems *p, int64_t *pivots, int *info) {
    const cudaDataType type = lc_cuda_type(p->dtype);
    cusolverDnParams_t options = self->solver.options;
    LC_TRY(LC_SOLVER(self, cusolverDnXgetrf_bufferSize, options, p->n, p->n, type, p->a.data, p->n,
                     type, LC_WORKSPACE_SIZES(self)));
    LC_TRY(lc_reserve_workspace(self));
    LC_TRY(LC_SOLVER(self, cusolverDnXgetrf, options, p->n, p->n, type, p->a.data, p->n, pivots,
                     type, LC_WORKSPACE(self), info));
    if (p->routine == LC_DETERMINANT) return LC_OK;
    return LC_SOLVER(self, cusolverDnXgetrs, options, CUBLAS_OP_N, p->n, p->b_columns, type,
                     p->a.data, p->n, pivots, type, p->b.data, p->n, self->spare_info);
}

static lc_status form_q(lc_solving *self, const lc_problems *p) {
    const int which = lc_precision_index(p->dtype);
    const int k = (int)lc_min(p->m, p->n);
    void *q = p->left.data;
    const void *tau = p->values.data;
    int count = 0;
    LC_TRY(LC_DRIVER(self->queue->gpu, cuMemcpyAsync, (CUdeviceptr)q, (CUdeviceptr)p->a.data,
                     (size_t)(lc_dtype_size(p->dtype) * p->m * k), self->queue->stream->handle));
    LC_TRY(LC_SOLVER(self, orgqr_size[which], p->m, p->left_columns, k, q, p->m, tau, &count));
    LC_TRY(lc_reserve_elements(self, p->dtype, count));
    return LC_SOLVER(self, orgqr[which], p->m, p->left_columns, k, q, p->m, tau,
                     (void *)self->on_device->data, count, self->spare_info);
}

static lc_status apply_q(lc_solving *self, const lc_problems *p) {
    enum { MOST_COLUMNS = 1 << 20 }; // it counts their workspace in 32 bits
    const int which = lc_precision_index(p->dtype);
    const int k = (int)lc_min(p->m, p->n);
    const cublasOperation_t adjoint = lc_has_parts(p->dtype) ? CUBLAS_OP_C : CUBLAS_OP_T;
    const void *a = p->a.data;
    const void *tau = p->values.data;
    for (int64_t first = 0; first < p->b_columns; first += MOST_COLUMNS) {
        const int columns = (int)lc_min(MOST_COLUMNS, p->b_columns - first);
        void *b = p->b.data + first * p->m * lc_dtype_size(p->dtype);
        int count = 0;
        LC_TRY(LC_SOLVER(self, ormqr_size[which], CUBLAS_SIDE_LEFT, adjoint, p->m, columns, k, a,
                         p->m, tau, b, p->m, &count));
        LC_TRY(lc_reserve_elements(self, p->dtype, count));
        LC_TRY(LC_SOLVER(self, ormqr[which], CUBLAS_SIDE_LEFT, adjoint, p->m, columns, k, a, p->m,
                         tau, b, p->m, (void *)self->on_device->data, count, self->spare_info));
    }
    return LC_OK;
}

static lc_status qr(lc_solving *self, const lc_problems *p) {
    const cudaDataType type = lc_cuda_type(p->dtype);
    RUN(self, cusolverDnXgeqrf, self->spare_info, p->m, p->n, type, p->a.data, p->m, type,
        p->values.data, type);
    if (p->left_columns > 0) LC_TRY(form_q(self, p));
    return p->b_columns > 0 ? apply_q(self, p) : LC_OK;
}

static lc_status eigh(lc_solving *self, const lc_problems *p, int *info) {
    const cudaDataType type = lc_cuda_type(p->dtype);
    const cudaDataType real = lc_cuda_type(lc_part_dtype(p->dtype));
    RUN(self, cusolverDnXsyevd, info, lc_vector_mode(p->keeps_vectors), CUBLAS_FILL_MODE_LOWER,
        p->n, type, p->a.data, p->n, real, p->values.data, type);
    return LC_OK;
}

static lc_status eig(lc_solving *self, const lc_problems *p, int *info) {
#if LC_SOLVER_IS_RECENT
    const cudaDataType type = lc_cuda_type(p->dtype);
    const cudaDataType wide = lc_cuda_type(lc_with_parts(p->dtype));
    char *vectors = lc_has_parts(p->dtype) ? p->left.data : p->right.data;
    if (lc_cusolver.is_recent) {
        RUN(self, cusolverDnXgeev, info, lc_vector_mode(false), lc_vector_mode(vectors), p->n, type,
            p->a.data, p->n, wide, p->values.data, type, NULL, p->n, type, vectors, p->n, type);
        return LC_OK;
    }
#else
    (void)self, (void)p, (void)info;
#endif
    return LC_FAIL(LC_UNAVAILABLE, "before CUDA 12.6.2, cuSOLVER finds only a Hermitian matrix's "
                                   "eigenvalues; use copy_to_host");
}

static lc_status svd(lc_solving *self, const lc_problems *p, int *info) {
    const cudaDataType type = lc_cuda_type(p->dtype);
    const cudaDataType real = lc_cuda_type(lc_part_dtype(p->dtype));
    const signed char right_job = (signed char)(p->left.data ? 'A' : 'N');
    const signed char left_job =
        (signed char)(p->left.data && p->left_columns < p->m ? 'S' : right_job);
    RUN(self, cusolverDnXgesvd, info, left_job, right_job, p->m, p->n, type, p->a.data, p->m, real,
        p->values.data, type, p->left.data, p->m, type, p->right.data, p->n, type);
    return LC_OK;
}

lc_status lc_solve_alone(lc_solving *self, const lc_problems *one, int64_t place_in_room) {
    int *info = self->room.info + place_in_room;
    switch (one->routine) {
    case LC_CHOLESKY: return cholesky(self, one, info);
    case LC_QR: return qr(self, one);
    case LC_EIGH: return eigh(self, one, info);
    case LC_EIG: return eig(self, one, info);
    case LC_SVD: return svd(self, one, info);
    default: return lu(self, one, (int64_t *)self->room.pivots + place_in_room * one->n, info);
    }
}
#endif
