#include "cuda/graph.h"

#include "cuda/blas.h"
#include "cuda/catalogue.h"

static void name_set_base(int variant, lc_text *name) {
    (void)variant;
    lc_text_format(name, "set_draw_base");
}

LC_KERNEL_SET(set_base_kernels, "graph.cuh", 1, .name = name_set_base)

// Queues a replay.
static lc_status launch(const lc_queue *queue, const void *job) {
    lc_device_graph graph = *(const lc_device_graph *)job;
    if (graph.draw_base) {
        void *arguments[] = {&graph.draw_base, &graph.seed, &graph.draws};
        const lc_grid one_thread = {.x = 1, .threads = 1};
        LC_TRY(lc_launch_builtin(queue, &set_base_kernels, 0, one_thread, arguments));
    }
    queue->context->counters.launches += graph.launches;
    return LC_DRIVER(queue->gpu, cuGraphLaunch, graph.handle, queue->stream->handle);
}

static const lc_job_type graph_type = {"graph", sizeof(lc_device_graph), .on_gpu = launch};

static lc_status queue_all(const lc_queue *queue, const lc_any_job *jobs, int64_t count) {
    for (int64_t i = 0; i < count; i++) LC_TRY(jobs[i].type->on_gpu(queue, jobs[i].job));
    return LC_OK;
}

// Queues the jobs on a stream that is capturing, and makes what it captured ready to launch.
static lc_status capture(lc_queue queue, const lc_any_job *jobs, int64_t count,
                         lc_device_graph *built) {
    lc_context *context = queue.context;
    LC_TRY(lc_cuda_aim_blas(&queue));
    for (int64_t i = 0; i < count; i++) {
        lc_gpu_runner *prepare = jobs[i].type->before_capture;
        if (prepare) LC_TRY(prepare(&queue, jobs[i].job));
    }
    // Relaxed, so that kernels can be loaded and workspace allocated meanwhile, by any thread.
    LC_TRY(LC_DRIVER(queue.gpu, cuStreamBeginCapture, queue.stream->handle,
                     CU_STREAM_CAPTURE_MODE_RELAXED));
    const int64_t launches_before = context->counters.launches;
    lc_status status = queue_all(&queue, jobs, count);
    built->launches = context->counters.launches - launches_before;
    context->counters.launches = launches_before;

    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    const CUresult ended = lc_driver.cuStreamEndCapture(queue.stream->handle, &graph);
    if (status == LC_OK) status = lc_cuda_check(queue.gpu, ended, "cuStreamEndCapture");
    if (status == LC_OK) {
        status = LC_DRIVER(queue.gpu, cuGraphInstantiateWithFlags, &executable, graph, 0);
    }
    if (graph) lc_driver.cuGraphDestroy(graph);
    built->type = &graph_type;
    built->handle = executable;
    return status;
}

lc_status lc_cuda_build_graph(lc_context *context, lc_stream *stream, const lc_any_job *jobs,
                              int64_t count, lc_device_graph *graph) {
    const lc_queue queue = lc_queue_of(context, stream);
    LC_ENTER(queue.gpu);
    if (queue.stream->handle) LC_TRY(lc_cuda_drain(stream, false)); // its scratch is being zeroed
    // It needs no lane from now on, and a lane's other users' work must not be captured.
    lc_cuda_rest_stream(stream);
    CUstream own = NULL;
    LC_TRY(LC_DRIVER(queue.gpu, cuStreamCreate, &own, CU_STREAM_NON_BLOCKING));
    queue.stream->handle = own;
    const lc_status status = capture(queue, jobs, count, graph);
    queue.stream->handle = NULL;
    (void)lc_cuda_aim_blas(&queue); // it only notes the stream
    lc_driver.cuStreamDestroy(own);
    return status;
}

static lc_status destroy(lc_gpu *gpu, CUgraphExec executable) {
    LC_ENTER(gpu);
    return LC_DRIVER(gpu, cuGraphExecDestroy, executable);
}

void lc_cuda_free_graph(lc_device device, const lc_device_graph *graph) {
    (void)destroy(lc_gpu_of(device), graph->handle); // fails only after a fault or a fork
}
