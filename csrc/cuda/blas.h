// cuBLAS, opened when a product first needs it.
#pragma once

#include "cuda/queue.h"

// A row-major product, or `count` of them whose c, a and b lie `steps` elements apart.
typedef struct {
    lc_dtype dtype; // of a and b; c has it too, but is int32 for int8
    bool tf32;
    int64_t m, n, k;
    lc_product matrices; // each as lc_blas_form_of accepts
    int64_t count, steps[3];
} lc_gemm;

// LC_INVALID means that cuBLAS does not do this shape on this card, and has queued nothing.
lc_status lc_cuda_gemm(const lc_queue *queue, const lc_gemm *gemm);
// Gives the stream its handle, as lc_cuda_gemm would.
lc_status lc_cuda_open_blas(const lc_queue *queue);
// For the cublasStatus_t of another call with that handle.
lc_status lc_cuda_check_blas(const lc_queue *queue, int result);
// Follows a change of the stream's CUstream.
lc_status lc_cuda_aim_blas(const lc_queue *queue);
// Destroys the handle, if the stream has one.
void lc_cuda_close_blas(const lc_cuda_stream *stream);
