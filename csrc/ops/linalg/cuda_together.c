// The batched routines of cuBLAS and cuSOLVER, for many small matrices.
#include "ops/linalg/cuda_solver.h"

#ifdef LC_WITH_SOLVER
#include "cuda/blas.h"

enum {
    MOST_MATRICES = 65535, // some routines give each a block along a grid's second axis
    MOST_FOR_JACOBI = 32,  // rows and columns
    MOST_FOR_LU = 1024,
    MOST_FOR_EIGH = 1024,
    MOST_ENTRIES_FOR_QR = 16384,
    // A batched factorisation gives a matrix one block, so larger ones gain only in larger batches.
    LU_ROWS_A_MATRIX = 16,
    QR_ENTRIES_A_MATRIX = 256,
    MOST_EIGH_MATRICES = 256, // each takes about a megabyte of workspace
};

int64_t lc_most_together(const lc_problems *all) {
    const int64_t entries = (int64_t)all->m * lc_max(all->n, all->left_columns);
    // These routines index with 32 bits.
    const int64_t widest = lc_max(entries, (int64_t)all->m * all->b_columns);
    const int64_t most = lc_min(MOST_MATRICES, INT32_MAX / widest);
    if (all->count == 1) return 0;
    switch (all->routine) {
    case LC_CHOLESKY: return most;
    case LC_QR:
        return entries <= lc_min(MOST_ENTRIES_FOR_QR, QR_ENTRIES_A_MATRIX * all->count) ? most : 0;
    case LC_EIGH:
        if (all->n <= MOST_FOR_JACOBI) return most;
        return lc_cusolver.is_recent && all->n <= MOST_FOR_EIGH ? MOST_EIGH_MATRICES : 0;
    case LC_EIG: return 0;
    case LC_SVD: return all->m <= MOST_FOR_JACOBI ? most : 0;
    default: return all->n <= lc_min(MOST_FOR_LU, LU_ROWS_A_MATRIX * all->count) ? most : 0;
    }
}

#define BLAS(self, name, ...) \
    lc_cuda_check_blas((self)->queue, lc_cusolver.name((self)->queue->stream->blas, __VA_ARGS__))

static lc_status cholesky(lc_solving *self, const lc_problems *p) {
    LC_TRY(lc_launch_step(self, p, LC_STEP_POINT, 1));
    return LC_SOLVER(self, potrf_batched[lc_precision_index(p->dtype)], CUBLAS_FILL_MODE_LOWER,
                     p->n, (void *)self->room.pointers[0], p->n, self->room.info, (int)p->count);
}

static lc_status lu(lc_solving *self, const lc_problems *p) {
    const int which = lc_precision_index(p->dtype);
    const int count = (int)p->count;
    void *a = (void *)self->room.pointers[0];
    void *b = (void *)self->room.pointers[1];
    int *pivots = self->room.pivots;
    LC_TRY(lc_cuda_open_blas(self->queue));
    LC_TRY(lc_launch_step(self, p, LC_STEP_POINT, 1));
    LC_TRY(BLAS(self, getrf_batched[which], p->n, a, p->n, pivots, self->room.info, count));
    if (p->routine == LC_DETERMINANT) return LC_OK;
    if (p->routine == LC_INVERT) {
        return BLAS(self, getri_batched[which], p->n, a, p->n, pivots, b, p->n, self->spare_info,
                    count);
    }
    int bad_argument = 0;
    return BLAS(self, getrs_batched[which], CUBLAS_OP_N, p->n, p->b_columns, a, p->n, pivots, b,
                p->n, &bad_argument, count);
}

static lc_status qr(const lc_solving *self, const lc_problems *p) {
    LC_TRY(lc_launch_step(self, p, LC_STEP_FACTOR_QR, LC_STEP_WARP));
    LC_TRY(lc_launch_step(self, p, LC_STEP_FORM_Q, p->left_columns));
    return lc_launch_step(self, p, LC_STEP_APPLY_Q, p->b_columns);
}

static lc_status eigh(lc_solving *self, const lc_problems *p) {
    const cusolverEigMode_t mode = lc_vector_mode(p->keeps_vectors);
    const cublasFillMode_t half = CUBLAS_FILL_MODE_LOWER;
    void *a = p->a.data;
    void *values = p->values.data;
#if LC_SOLVER_IS_RECENT
    if (p->n > MOST_FOR_JACOBI) {
        const cudaDataType type = lc_cuda_type(p->dtype);
        const cudaDataType real = lc_cuda_type(lc_part_dtype(p->dtype));
        LC_TRY(LC_SOLVER(self, cusolverDnXsyevBatched_bufferSize, self->solver.options, mode, half,
                         p->n, type, a, p->n, real, values, type, LC_WORKSPACE_SIZES(self),
                         p->count));
        LC_TRY(lc_reserve_workspace(self));
        return LC_SOLVER(self, cusolverDnXsyevBatched, self->solver.options, mode, half, p->n, type,
                         a, p->n, real, values, type, LC_WORKSPACE(self), self->room.info,
                         p->count);
    }
#endif
    const int which = lc_precision_index(p->dtype);
    int count = 0;
    LC_TRY(LC_SOLVER(self, syevj_size[which], mode, half, p->n, a, p->n, values, &count,
                     self->solver.eigh_options, (int)p->count));
    LC_TRY(lc_reserve_elements(self, p->dtype, count));
    return LC_SOLVER(self, syevj_batched[which], mode, half, p->n, a, p->n, values,
                     (void *)self->on_device->data, count, self->room.info,
                     self->solver.eigh_options, (int)p->count);
}

// This routine gives all of U, and V rather than its adjoint.
static lc_status svd(lc_solving *self, const lc_problems *p) {
    const int which = lc_precision_index(p->dtype);
    const cusolverEigMode_t mode = lc_vector_mode(p->left.data);
    const int64_t u_bytes = lc_dtype_size(p->dtype) * p->m * p->m;
    const int64_t v_bytes = lc_dtype_size(p->dtype) * p->n * p->n;
    LC_SCOPED_BUFFER *u = NULL;
    LC_SCOPED_BUFFER *v = NULL;
    LC_TRY(lc_context_workspace(self->queue->context, self->queue->device, p->count * u_bytes, &u));
    LC_TRY(lc_context_workspace(self->queue->context, self->queue->device, p->count * v_bytes, &v));
    void *a = p->a.data;
    void *values = p->values.data;
    int count = 0;
    LC_TRY(LC_SOLVER(self, gesvdj_size[which], mode, p->m, p->n, a, p->m, values, (void *)u->data,
                     p->m, (void *)v->data, p->n, &count, self->solver.svd_options, (int)p->count));
    LC_TRY(lc_reserve_elements(self, p->dtype, count));
    LC_TRY(LC_SOLVER(self, gesvdj_batched[which], mode, p->m, p->n, a, p->m, values,
                     (void *)u->data, p->m, (void *)v->data, p->n, (void *)self->on_device->data,
                     count, self->room.info, self->solver.svd_options, (int)p->count));
    if (!p->left.data) return LC_OK;
    self->room.u = (lc_stack){u->data, u_bytes};
    self->room.v = (lc_stack){v->data, v_bytes};
    LC_TRY(lc_launch_step(self, p, LC_STEP_TAKE_U, (int64_t)p->m * p->left_columns));
    return lc_launch_step(self, p, LC_STEP_TAKE_V, (int64_t)p->n * p->n);
}

lc_status lc_solve_together(lc_solving *self, const lc_problems *some) {
    switch (some->routine) {
    case LC_CHOLESKY: return cholesky(self, some);
    case LC_QR: return qr(self, some);
    case LC_EIGH: return eigh(self, some);
    case LC_SVD: return svd(self, some);
    default: return lu(self, some);
    }
}
#endif
