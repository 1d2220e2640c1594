#include "cuda/blas.h"

#include "cuda/meter.h"
#include "cuda/toolkit.h"

#include <cublas_v2.h>

#define FUNCTIONS(X) \
    X(cublasCreate) \
    X(cublasDestroy) \
    X(cublasGemmEx_64) \
    X(cublasGemmStridedBatchedEx_64) \
    X(cublasGetStatusString) \
    X(cublasSetMathMode) \
    X(cublasSetStream)

typedef struct {
    FUNCTIONS(LC_SYMBOL_FIELD)
} functions;

#define SYMBOL(name) LC_SYMBOL(functions, name)

static functions cublas;
static lc_once opened;

static lc_status open_library(void) {
    static const lc_symbol symbols[] = {FUNCTIONS(SYMBOL)};
    return lc_toolkit_open("cublas", LC_TOOLKIT_MAJOR, symbols, LC_COUNT(symbols), &cublas);
}

static lc_status check(const lc_queue *queue, cublasStatus_t result) {
    if (result == CUBLAS_STATUS_SUCCESS) return LC_OK;
    lc_status status = LC_FAILED;
    if (result == CUBLAS_STATUS_ALLOC_FAILED || result == CUBLAS_STATUS_NOT_INITIALIZED) {
        status = LC_NO_MEMORY;
    } else if (result == CUBLAS_STATUS_NOT_SUPPORTED || result == CUBLAS_STATUS_ARCH_MISMATCH) {
        status = LC_INVALID;
    } else { // an earlier kernel's fault is the better explanation
        LC_TRY(LC_DRIVER(queue->gpu, cuStreamSynchronize, queue->stream->handle));
    }
    return LC_FAIL(status, "cuBLAS failed on %s: %s", lc_device_name(queue->device),
                   cublas.cublasGetStatusString(result));
}

lc_status lc_cuda_check_blas(const lc_queue *queue, int result) {
    return check(queue, (cublasStatus_t)result);
}

static lc_status create_handle(const lc_queue *queue, const void *unused) {
    (void)unused;
    LC_TRY(lc_run_once(&opened, open_library));
    cublasHandle_t handle = NULL;
    cublasStatus_t result = cublas.cublasCreate(&handle);
    if (result == CUBLAS_STATUS_NOT_INITIALIZED) { // which may pass once memory is collected
        return LC_FAIL(LC_NO_MEMORY,
                       "cuBLAS could not start on %s: either the card's memory is full, or the "
                       "driver does not support this cuBLAS",
                       lc_device_name(queue->device));
    }
    LC_TRY(check(queue, result));
    result = cublas.cublasSetStream(handle, queue->stream->handle);
    if (result == CUBLAS_STATUS_SUCCESS) {
        result = cublas.cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    }
    if (result == CUBLAS_STATUS_SUCCESS) {
        queue->stream->blas = handle;
    } else {
        cublas.cublasDestroy(handle);
    }
    return check(queue, result);
}

lc_status lc_cuda_open_blas(const lc_queue *queue) {
    return queue->stream->blas ? LC_OK : lc_unmetered(queue, create_handle, NULL);
}

lc_status lc_cuda_aim_blas(const lc_queue *queue) {
    const lc_cuda_stream *stream = queue->stream;
    return stream->blas ? check(queue, cublas.cublasSetStream(stream->blas, stream->handle))
                        : LC_OK;
}

void lc_cuda_close_blas(const lc_cuda_stream *stream) {
    if (stream->blas) cublas.cublasDestroy(stream->blas);
}

typedef struct {
    cudaDataType in, out;
    cublasComputeType_t compute;
    const void *one;
} gemm_types;

static gemm_types types_of(const lc_gemm *gemm) {
    static const int32_t integer_one = 1;
    static const _Alignas(8) lc_complex64 float_one = {1, 0}; // a real product reads its real part
    static const _Alignas(16) lc_complex128 double_one = {1, 0};
    const cublasComputeType_t single =
        gemm->tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
    switch (gemm->dtype) {
    case LC_INT8: return (gemm_types){CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, &integer_one};
    case LC_FLOAT16: return (gemm_types){CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F, &float_one};
    case LC_BFLOAT16: return (gemm_types){CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F, &float_one};
    case LC_FLOAT32: return (gemm_types){CUDA_R_32F, CUDA_R_32F, single, &float_one};
    case LC_COMPLEX64: return (gemm_types){CUDA_C_32F, CUDA_C_32F, single, &float_one};
    case LC_COMPLEX128:
        return (gemm_types){CUDA_C_64F, CUDA_C_64F, CUBLAS_COMPUTE_64F, &double_one};
    default: return (gemm_types){CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F, &double_one};
    }
}

lc_status lc_cuda_gemm(const lc_queue *queue, const lc_gemm *gemm) {
    static const lc_any_element zero = {0};
    LC_TRY(lc_cuda_open_blas(queue));
    const lc_product *p = &gemm->matrices;
    const lc_blas_form a = lc_blas_form_of(p->a, gemm->m, gemm->k);
    const lc_blas_form b = lc_blas_form_of(p->b, gemm->k, gemm->n);
    const cublasOperation_t a_op = a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    const cublasOperation_t b_op = b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    const gemm_types types = types_of(gemm);
    queue->context->counters.launches++;
    // cuBLAS is column-major, so it is asked for c' = b' a'.
    if (gemm->count <= 1) {
        return check(queue, cublas.cublasGemmEx_64(queue->stream->blas, b_op, a_op, gemm->n,
                                                   gemm->m, gemm->k, types.one, p->b.data, types.in,
                                                   b.leading, p->a.data, types.in, a.leading, &zero,
                                                   p->c.data, types.out, p->c.row_stride,
                                                   types.compute, CUBLAS_GEMM_DEFAULT));
    }
    return check(queue, cublas.cublasGemmStridedBatchedEx_64(
                            queue->stream->blas, b_op, a_op, gemm->n, gemm->m, gemm->k, types.one,
                            p->b.data, types.in, b.leading, gemm->steps[2], p->a.data, types.in,
                            a.leading, gemm->steps[1], &zero, p->c.data, types.out, p->c.row_stride,
                            gemm->steps[0], gemm->count, types.compute, CUBLAS_GEMM_DEFAULT));
}
