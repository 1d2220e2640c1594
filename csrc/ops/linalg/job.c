#include "ops/linalg/job.h"

static const struct {
    const char *name;
    const char *failure; // what a matrix is when the library says that it has failed
} routines[] = {
    [LC_CHOLESKY] = {"cholesky", "is not positive definite"},
    [LC_DETERMINANT] = {"det", "could not be factored"},
    [LC_SOLVE] = {"solve", "is singular"},
    [LC_INVERT] = {"inv", "is singular"},
    [LC_QR] = {"qr", "could not be factored"},
    [LC_EIGH] = {"eigh", "has eigenvalues that did not converge"},
    [LC_EIG] = {"eig", "has eigenvalues that did not converge"},
    [LC_SVD] = {"svd", "has singular values that did not converge"},
};

static void describe(const void *work, lc_cost *cost) {
    const lc_problems *all = &((const lc_linalg_job *)work)->problems;
    const int64_t updated = all->a.step + all->b.step;
    const int64_t vectors = all->left.step + all->right.step;
    lc_name_cost(cost, routines[all->routine].name);
    cost->bytes = (double)all->count * (double)(2 * updated + all->values.step + vectors);
}

const lc_job_type lc_linalg_type = {
    .name = "linalg",
    .size = sizeof(lc_linalg_job),
    .outputs = 5,
    .cost = describe,
    .on_cpu = lc_cpu_linalg,
    .on_gpu = LC_IF_CUDA(lc_cuda_linalg),
    .meets_host = true,
};

lc_status lc_linalg_outcome(const lc_linalg_job *job, uint64_t failure) {
    if (!failure) return LC_OK;
    const bool is_finite = ~failure % 2;
    const char *cause = is_finite ? routines[job->problems.routine].failure : "has NaN or infinity";
    if (job->batch.ndim == 0) return LC_FAIL(LC_INVALID, "the matrix %s", cause);
    lc_shape index = job->batch;
    int64_t place = (int64_t)(~failure / 2);
    for (int axis = index.ndim - 1; axis >= 0; axis--) {
        index.extents[axis] = place % job->batch.extents[axis] + 1;
        place /= job->batch.extents[axis];
    }
    return LC_FAIL(LC_INVALID, "matrix %s of the batch %s", LC_SHAPE_TEXT(&index), cause);
}
