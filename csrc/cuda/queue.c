#include "cuda/queue.h"

#include "base/interrupt.h"
#include "cuda/blas.h"
#include "cuda/lanes.h"
#include "cuda/meter.h"

#include <string.h>

static lc_status furnish(lc_gpu *gpu, lc_cuda_stream *stream) {
    CUdeviceptr scratch = 0;
    LC_TRY(lc_take_lane(stream->base.device, &stream->handle));
    if (stream->scratch) {
        return lc_cuda_aim_blas(&(lc_queue){NULL, stream, gpu, stream->base.device});
    }
    LC_TRY(LC_DRIVER(gpu, cuEventCreate, &stream->marker, CU_EVENT_DISABLE_TIMING));
    LC_TRY(LC_DRIVER(gpu, cuMemHostAlloc, &stream->base.slot, LC_SLOT_PAGE_BYTES,
                     CU_MEMHOSTALLOC_DEVICEMAP));
    memset(stream->base.slot, 0, LC_SLOT_PAGE_BYTES);
    LC_TRY(LC_DRIVER(gpu, cuMemAlloc, &scratch, sizeof *stream->scratch));
    stream->scratch = (lc_grid_scratch *)scratch;
    // A graph may use it from another stream, so graph.c waits for this.
    return LC_DRIVER(gpu, cuMemsetD8Async, scratch + offsetof(lc_grid_scratch, arrivals), 0,
                     sizeof stream->scratch->arrivals, stream->handle);
}

// Failures are left unsaid: they follow a fault or a fork, when all is the driver's to reclaim.
static lc_status give_back(lc_gpu *gpu, const lc_cuda_stream *stream) {
    LC_ENTER(gpu);
    lc_cuda_close_blas(stream);
    for (int i = 0; i < LC_ATTACHMENTS; i++) {
        const lc_attachment *attached = &stream->attachments[i];
        if (attached->data) attached->close(attached->data);
    }
    lc_meter_destroy_events(stream);
    if (stream->scratch) lc_driver.cuMemFree((CUdeviceptr)stream->scratch);
    if (stream->base.slot) lc_driver.cuMemFreeHost(stream->base.slot);
    if (stream->marker) lc_driver.cuEventDestroy(stream->marker);
    return LC_OK;
}

static lc_status leave_lane(lc_device device, CUstream handle) {
    LC_ENTER(lc_gpu_of(device));
    lc_leave_lane(device, handle);
    return LC_OK;
}

void lc_cuda_rest_stream(lc_stream *stream) {
    lc_cuda_stream *self = (lc_cuda_stream *)stream;
    if (self->handle) (void)leave_lane(stream->device, self->handle);
    self->handle = NULL;
}

void lc_cuda_close_stream(lc_stream *stream) {
    lc_cuda_stream *self = (lc_cuda_stream *)stream;
    lc_cuda_rest_stream(stream);
    (void)give_back(lc_gpu_of(stream->device), self);
    free(self->meter);
    self->base.slot = NULL;
    self->marker = NULL;
    self->scratch = NULL;
    self->blas = NULL;
    self->meter = NULL;
    memset(self->attachments, 0, sizeof self->attachments);
}

lc_status lc_cuda_open_stream(lc_device device, lc_stream **stream) {
    lc_gpu *gpu = lc_gpu_of(device);
    LC_ENTER(gpu);
    const bool is_new = !*stream;
    lc_cuda_stream *self = is_new ? calloc(1, sizeof *self) : (lc_cuda_stream *)*stream;
    if (!self) return LC_NO_HOST_MEMORY;
    if (is_new) self->base.device = device;
    const lc_status status = furnish(gpu, self);
    if (status == LC_OK) {
        *stream = &self->base;
        return LC_OK;
    }
    lc_cuda_close_stream(&self->base);
    if (is_new) free(self);
    return status;
}

lc_status lc_cuda_drain(lc_stream *stream, bool interruptible) {
    lc_gpu *gpu = lc_gpu_of(stream->device);
    CUstream handle = ((lc_cuda_stream *)stream)->handle;
    LC_ENTER(gpu);
    if (!interruptible || !lc_interrupts_allowed()) {
        return LC_DRIVER(gpu, cuStreamSynchronize, handle);
    }
    for (;;) { // the driver's own wait spins too, and no signal ends it
        const CUresult result = lc_driver.cuStreamQuery(handle);
        if (result != CUDA_ERROR_NOT_READY) return lc_cuda_check(gpu, result, "cuStreamQuery");
        LC_TRY(lc_check_interrupt());
    }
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

// Granlund and Montgomery, "Division by invariant integers using multiplication", 1994.
lc_divisor lc_divisor_of(int64_t extent, int bits) {
    const int shift = lc_bits_to_cover(extent);
    const __uint128_t excess = ((uint64_t)1 << shift) - (uint64_t)extent;
    return (lc_divisor){extent, (uint64_t)((excess << bits) / (uint64_t)extent) + 1, shift};
}

void lc_gpu_layout_of(lc_gpu_layout *to, const lc_layout *from) {
    to->size = from->size;
    to->ndim = from->ndim;
    for (int i = 0; i < from->ndim; i++) {
        lc_gpu_axis *axis = &to->axes[i];
        const int64_t extent = from->axes[i].extent;
        memcpy(axis->strides, from->axes[i].strides, sizeof axis->strides);
        const bool is_slowest = i == from->ndim - 1; // nothing is divided by that extent
        axis->by = is_slowest ? (lc_divisor){.extent = extent} : lc_divisor_of(extent, 64);
    }
}
