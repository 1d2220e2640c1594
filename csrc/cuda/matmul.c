// Chooses how to multiply: a launch of our own for small products, cuBLAS for floats, tensor cores
// for large integer products, and the tiled kernel for the rest and whenever those cannot run.
#include "cuda/blas.h"
#include "cuda/products.h"

static void name_product(const char *kernel, int dtype, lc_text *name) {
    if (lc_product_dtype((lc_dtype)dtype) != (lc_dtype)dtype) return;
    lc_text_format(name, "%s<%s>", kernel, lc_dtype_symbol(dtype));
}

static void name_direct(int dtype, lc_text *name) { name_product("product_direct", dtype, name); }
static void name_tiled(int dtype, lc_text *name) { name_product("product_tiled", dtype, name); }

lc_family lc_product_direct_kernels = {"product.cuh", LC_DTYPE_COUNT, .name = name_direct};
lc_family lc_product_tiled_kernels = {"product.cuh", LC_DTYPE_COUNT, .name = name_tiled};

static lc_status launch_product(const lc_queue *queue, lc_family *family, const lc_matmul_job *job,
                                int64_t blocks, const uint8_t *only) {
    lc_product_arguments arguments = {lc_gpu_matrix_of(job->c),
                                      lc_gpu_matrix_of(job->a),
                                      lc_gpu_matrix_of(job->b),
                                      job->m,
                                      job->n,
                                      job->k,
                                      .only = only};
    lc_gpu_layout_of(&arguments.batch, &job->batch);
    return lc_launch_builtin(queue, family, (int)lc_product_dtype(job->dtype),
                             (lc_grid){.x = blocks}, (void *[]){&arguments});
}

lc_status lc_multiply_tiled(const lc_queue *queue, const lc_matmul_job *job, const uint8_t *only) {
    const int64_t tiles =
        lc_ceil_div(job->m, LC_PRODUCT_TILE) * lc_ceil_div(job->n, LC_PRODUCT_TILE);
    return launch_product(queue, &lc_product_tiled_kernels, job, tiles * job->batch.size, only);
}

// Gives an operand strides that cuBLAS takes, in `copy` if need be.
static lc_status pack_for_blas(const lc_queue *queue, lc_dtype dtype, lc_matrix *matrix,
                               int64_t rows, int64_t columns, lc_buffer **copy) {
    if (lc_blas_form_of(*matrix, rows, columns).leading) return LC_OK;
    const int64_t bytes = rows * columns * lc_dtype_size(dtype);
    if (bytes > LC_GIB) return LC_FAIL(LC_NO_MEMORY, "a packed operand would take too much memory");
    LC_TRY(lc_context_workspace(queue->context, queue->device, bytes, copy));
    const lc_matrix packed = {(*copy)->data, columns, 1};
    lc_map_job job;
    lc_plan_matrix_copy(&job, rows, columns, packed, lc_bits_dtype(dtype), *matrix,
                        lc_bits_dtype(dtype));
    *matrix = packed;
    return lc_cuda_map(queue, &job);
}

static lc_status multiply_floats(const lc_queue *queue, const lc_matmul_job *job) {
    const lc_axis *inner = &job->batch.axes[0];
    const bool batches = lc_blas_form_of(job->a, job->m, job->k).leading &&
                         lc_blas_form_of(job->b, job->k, job->n).leading &&
                         inner->strides[1] >= 0 && inner->strides[2] >= 0 &&
                         inner->strides[0] >= job->m * job->c.row_stride;
    lc_gemm gemm = {job->dtype,
                    job->precision == LC_PRECISION_TF32,
                    job->m,
                    job->n,
                    job->k,
                    .count = batches ? inner->extent : 1,
                    .steps = {inner->strides[0], inner->strides[1], inner->strides[2]}};
    const double call_size = (double)job->m * (double)job->n * (double)job->k * (double)gemm.count;
    if (job->batch.size > gemm.count && call_size < 0x1p25) { // many short calls lose to one launch
        return lc_multiply_tiled(queue, job, NULL);
    }
    for (int64_t index = 0; index < job->batch.size; index += gemm.count) {
        LC_SCOPED_BUFFER *a_copy = NULL;
        LC_SCOPED_BUFFER *b_copy = NULL;
        gemm.matrices = lc_matmul_product(job, index);
        LC_TRY(pack_for_blas(queue, job->dtype, &gemm.matrices.a, job->m, job->k, &a_copy));
        LC_TRY(pack_for_blas(queue, job->dtype, &gemm.matrices.b, job->k, job->n, &b_copy));
        LC_TRY(lc_cuda_gemm(queue, &gemm));
    }
    return LC_OK;
}

static bool suits_direct(const lc_matmul_job *job) {
    const int64_t area = job->m * job->n;
    if (job->k > 64 || area > INT32_MAX) return false;
    // Either there is little work, or most of a tile would be empty.
    return area * job->batch.size <= LC_MIB / job->k || lc_min(job->m, job->n) <= 8;
}

// Below this the digit products' launches take longer than the tiled kernel does.
static bool suits_digits(const lc_matmul_job *job) {
    return lc_min(job->m, job->n) >= 32 && job->k >= 64 &&
           (double)job->m * (double)job->n * (double)job->k >= 0x1p26;
}

lc_status lc_cuda_prepare_matmul(const lc_queue *queue, const lc_matmul_job *job) {
    if (suits_direct(job) || !(lc_is_float(job->dtype) || suits_digits(job))) return LC_OK;
    const lc_status status = lc_cuda_open_blas(queue);
    return status == LC_UNAVAILABLE ? LC_OK : status; // the product itself decides what that means
}

lc_status lc_cuda_matmul(const lc_queue *queue, const lc_matmul_job *job) {
    if (suits_direct(job)) {
        const int64_t blocks = lc_ceil_div(job->m * job->n * job->batch.size, LC_BLOCK);
        return launch_product(queue, &lc_product_direct_kernels, job, blocks, NULL);
    }
    lc_status status = LC_INVALID;
    if (lc_is_float(job->dtype)) {
        if (job->precision == LC_PRECISION_SPLIT) status = lc_multiply_split(queue, job);
        if (status == LC_INVALID || status == LC_NO_MEMORY) status = multiply_floats(queue, job);
    } else if (suits_digits(job)) {
        status = lc_multiply_by_digits(queue, job);
    }
    // With no cuBLAS, a slow float product would pass for the card's speed: that stays an error.
    const bool needs_blas = status == LC_UNAVAILABLE && lc_is_float(job->dtype);
    const bool was_refused =
        status == LC_INVALID || status == LC_NO_MEMORY || status == LC_UNAVAILABLE;
    return was_refused && !needs_blas ? lc_multiply_tiled(queue, job, NULL) : status;
}
