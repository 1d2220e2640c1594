// Runs of jobs as CUDA graphs: the jobs are queued on a stream that is capturing.
#include "cuda/blas.h"
#include "cuda/jobs.h"

static lc_status queue_all(const lc_queue *queue, const lc_any_job *jobs, int64_t count) {
    for (int64_t i = 0; i < count; i++) LC_TRY(lc_cuda_dispatch(queue, jobs[i].kind, jobs[i].job));
    return LC_OK;
}

static lc_status capture(lc_queue queue, const lc_any_job *jobs, int64_t count,
                         lc_fused_job *fused) {
    lc_context *context = queue.context;
    LC_TRY(lc_cuda_aim_blas(&queue));
    for (int64_t i = 0; i < count; i++) {
        if (jobs[i].kind == LC_JOB_MATMUL) LC_TRY(lc_cuda_prepare_matmul(&queue, jobs[i].job));
    }
    // Relaxed, so that kernels can be loaded and workspace allocated meanwhile, by any thread.
    LC_TRY(LC_DRIVER(queue.gpu, cuStreamBeginCapture, queue.stream->handle,
                     CU_STREAM_CAPTURE_MODE_RELAXED));
    const int64_t launches_before = context->counters.launches;
    lc_status status = queue_all(&queue, jobs, count);
    fused->launches = context->counters.launches - launches_before;
    context->counters.launches = launches_before;

    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    const CUresult ended = lc_driver.cuStreamEndCapture(queue.stream->handle, &graph);
    if (status == LC_OK) status = lc_cuda_check(queue.gpu, ended, "cuStreamEndCapture");
    if (status == LC_OK)
        status = LC_DRIVER(queue.gpu, cuGraphInstantiateWithFlags, &executable, graph, 0);
    if (graph) lc_driver.cuGraphDestroy(graph);
    fused->handle = executable;
    return status;
}

lc_status lc_cuda_fuse(lc_context *context, lc_stream *stream, const lc_any_job *jobs,
                       int64_t count, lc_fused_job *fused) {
    const lc_queue queue = lc_queue_of(context, stream);
    LC_ENTER(queue.gpu);
    if (queue.stream->handle) LC_TRY(lc_cuda_drain(stream, false)); // its scratch is being zeroed
    // It needs no lane from now on, and a lane's other users' work must not be captured.
    lc_cuda_rest_stream(stream);
    CUstream own = NULL;
    LC_TRY(LC_DRIVER(queue.gpu, cuStreamCreate, &own, CU_STREAM_NON_BLOCKING));
    queue.stream->handle = own;
    const lc_status status = capture(queue, jobs, count, fused);
    queue.stream->handle = NULL;
    (void)lc_cuda_aim_blas(&queue); // it only notes the stream
    lc_driver.cuStreamDestroy(own);
    return status;
}

lc_status lc_cuda_launch_fused(const lc_queue *queue, const lc_fused_job *fused) {
    queue->context->counters.launches += fused->launches;
    return LC_DRIVER(queue->gpu, cuGraphLaunch, fused->handle, queue->stream->handle);
}

static lc_status destroy(lc_gpu *gpu, CUgraphExec executable) {
    LC_ENTER(gpu);
    return LC_DRIVER(gpu, cuGraphExecDestroy, executable);
}

void lc_cuda_free_fused(lc_device device, const lc_fused_job *fused) {
    (void)destroy(lc_gpu_of(device), fused->handle); // fails only after a fault or a fork
}
