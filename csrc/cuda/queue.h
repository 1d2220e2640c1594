// A CUDA stream with what its jobs share, and launches on it.
#pragma once

#include "array/layout.h"
#include "array/matrix.h"
#include "cuda/driver.h"
#include "kernels/arguments.h"

// What a family keeps with a stream, such as a library's handle. It lasts as long as any graph that
// was built on the stream. `close` runs in the GPU's context, once the stream's work has finished.
typedef struct {
    void *data; // NULL until its first use
    void (*close)(void *data);
} lc_attachment;

enum { LC_FFT_PLANS, LC_SOLVER_HANDLE, LC_ATTACHMENTS };

typedef struct {
    lc_stream base;
    CUstream handle; // perhaps shared (see lanes.h); NULL while it rests
    CUevent marker;  // for following another stream
    lc_grid_scratch *scratch;
    void *blas;             // cuBLAS's handle, made on first use
    struct lc_meter *meter; // made on first use
    lc_attachment attachments[LC_ATTACHMENTS];
} lc_cuda_stream;

// Where a job runs. The GPU's context is current.
struct lc_queue {
    lc_context *context;
    lc_cuda_stream *stream;
    lc_gpu *gpu;
    lc_device device;
};

static inline lc_queue lc_queue_of(lc_context *context, lc_stream *stream) {
    return (lc_queue){context, (lc_cuda_stream *)stream, lc_gpu_of(stream->device), stream->device};
}

lc_status lc_cuda_open_stream(lc_device device, lc_stream **stream);
void lc_cuda_rest_stream(lc_stream *stream);
void lc_cuda_close_stream(lc_stream *stream);
lc_status lc_cuda_drain(lc_stream *stream, bool interruptible);
lc_status lc_cuda_order_with(lc_stream *stream, void *other, bool other_first); // a CUstream
lc_status lc_cuda_follow(lc_stream *stream, lc_stream *earlier);

typedef struct {
    int64_t x, y, z; // in blocks; y and z may be left 0
    int threads;     // a block; 0 for LC_BLOCK
    int shared_bytes;
} lc_grid;

lc_status lc_queue_launch(const lc_queue *queue, CUfunction function, lc_grid grid,
                          void **arguments);

// For numbers of 32 or 64 bits.
lc_divisor lc_divisor_of(int64_t extent, int bits);
void lc_gpu_layout_of(lc_gpu_layout *to, const lc_layout *from);

static inline lc_gpu_matrix lc_gpu_matrix_of(lc_matrix matrix) {
    return (lc_gpu_matrix){matrix.data, matrix.row_stride, matrix.column_stride};
}
