#include "cuda/queue.h"

#include <string.h>

static lc_status furnish(lc_gpu *gpu, lc_cuda_stream *stream) {
    CUdeviceptr scratch = 0;
    LC_TRY(LC_DRIVER(gpu, cuStreamCreate, &stream->handle, CU_STREAM_NON_BLOCKING));
    LC_TRY(LC_DRIVER(gpu, cuEventCreate, &stream->marker, CU_EVENT_DISABLE_TIMING));
    LC_TRY(LC_DRIVER(gpu, cuMemHostAlloc, &stream->base.slot, 256, CU_MEMHOSTALLOC_DEVICEMAP));
    memset(stream->base.slot, 0, 256);
    LC_TRY(LC_DRIVER(gpu, cuMemAlloc, &scratch, sizeof *stream->scratch));
    stream->scratch = (lc_reduce_scratch *)scratch;
    LC_TRY(LC_DRIVER(gpu, cuMemsetD8Async, scratch + offsetof(lc_reduce_scratch, arrivals), 0,
                     sizeof stream->scratch->arrivals, stream->handle));
    return LC_DRIVER(gpu, cuStreamSynchronize,
                     stream->handle); // a graph uses it from other streams
}

lc_status lc_cuda_create_stream(lc_device device, lc_stream **stream) {
    lc_gpu *gpu = lc_gpu_of(device);
    LC_ENTER(gpu);
    lc_cuda_stream *made = calloc(1, sizeof *made);
    if (!made) return LC_NO_HOST_MEMORY;
    made->base.device = device;
    const lc_status status = furnish(gpu, made);
    if (status == LC_OK) {
        *stream = &made->base;
        return LC_OK;
    }
    if (made->scratch) lc_driver.cuMemFree((CUdeviceptr)made->scratch);
    if (made->base.slot) lc_driver.cuMemFreeHost(made->base.slot);
    if (made->marker) lc_driver.cuEventDestroy(made->marker);
    if (made->handle) lc_driver.cuStreamDestroy(made->handle);
    free(made);
    return status;
}

lc_status lc_cuda_drain(lc_stream *stream) {
    lc_gpu *gpu = lc_gpu_of(stream->device);
    LC_ENTER(gpu);
    return LC_DRIVER(gpu, cuStreamSynchronize, ((lc_cuda_stream *)stream)->handle);
}

lc_status lc_cuda_order_with(lc_stream *stream, void *other, bool other_first) {
    const lc_cuda_stream *self = (lc_cuda_stream *)stream;
    lc_gpu *gpu = lc_gpu_of(stream->device);
    LC_ENTER(gpu);
    LC_TRY(LC_DRIVER(gpu, cuEventRecord, self->marker, other_first ? other : self->handle));
    return LC_DRIVER(gpu, cuStreamWaitEvent, other_first ? self->handle : other, self->marker, 0);
}

lc_status lc_cuda_follow(lc_stream *stream, lc_stream *earlier) {
    return lc_cuda_order_with(stream, ((lc_cuda_stream *)earlier)->handle, true);
}

lc_status lc_queue_launch(const lc_queue *queue, CUfunction function, lc_grid grid,
                          void **arguments) {
    if (grid.x > INT32_MAX) return LC_FAIL(LC_INVALID, "the operation is too large for one launch");
    queue->context->counters.launches++;
    return LC_DRIVER(queue->gpu, cuLaunchKernel, function, (unsigned)grid.x,
                     (unsigned)lc_max(grid.y, 1), (unsigned)lc_max(grid.z, 1),
                     grid.threads ? (unsigned)grid.threads : LC_BLOCK, 1, 1,
                     (unsigned)grid.shared_bytes, queue->stream->handle, arguments, NULL);
}

void lc_gpu_layout_of(lc_gpu_layout *to, const lc_layout *from) {
    to->size = from->size;
    to->ndim = from->ndim;
    for (int i = 0; i < from->ndim; i++) {
        lc_gpu_axis *axis = &to->axes[i];
        axis->extent = from->axes[i].extent;
        memcpy(axis->strides, from->axes[i].strides, sizeof axis->strides);
        if (i == from->ndim - 1) break; // nothing is divided by the slowest extent
        // Granlund and Montgomery, "Division by invariant integers using multiplication", 1994.
        const uint64_t extent = (uint64_t)axis->extent;
        axis->shift = extent > 1 ? 64 - __builtin_clzll(extent - 1) : 0;
        axis->magic =
            (uint64_t)(((__uint128_t)(((uint64_t)1 << axis->shift) - extent) << 64) / extent) + 1;
    }
}
