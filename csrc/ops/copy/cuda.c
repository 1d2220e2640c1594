// Queues transfers, and counts them.
#include "cuda/queue.h"
#include "ops/copy/copy.h"
#include "runtime/trace.h"

lc_status lc_cuda_transfer(const lc_queue *queue, const void *work) {
    const lc_transfer_job *job = work;
    const CUdeviceptr to = (CUdeviceptr)job->to;
    const CUdeviceptr from = (CUdeviceptr)job->from;
    const size_t bytes = (size_t)job->bytes;
    CUstream stream = queue->stream->handle;
    lc_event *traced = lc_traced_job(queue->context);
    if (traced) traced->phase = job->to_device == LC_CPU ? LC_PHASE_DOWNLOAD : LC_PHASE_UPLOAD;
    if (job->from_device == LC_CPU) {
        queue->context->counters.uploaded += job->bytes;
        return LC_DRIVER(queue->gpu, cuMemcpyHtoDAsync, to, job->from, bytes, stream);
    }
    if (job->to_device == LC_CPU) {
        queue->context->counters.downloaded += job->bytes;
        return LC_DRIVER(queue->gpu, cuMemcpyDtoHAsync, job->to, from, bytes, stream);
    }
    return LC_DRIVER(queue->gpu, cuMemcpyAsync, to, from, bytes, stream);
}
