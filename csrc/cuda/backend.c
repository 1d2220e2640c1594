// CUDA as a backend: its memory, and what it is.
#include "base/settings.h"
#include "cuda/catalogue.h"
#include "cuda/graph.h"
#include "cuda/meter.h"
#include "cuda/nvtx.h"

#include <string.h>

static lc_status allocate(lc_buffer *buffer) {
    lc_gpu *gpu = lc_gpu_of(buffer->device);
    LC_ENTER(gpu);
    CUdeviceptr address = 0;
    LC_TRY(LC_DRIVER(gpu, cuMemAlloc, &address, (size_t)buffer->capacity));
    buffer->data = (char *)address;
    return LC_OK;
}

static lc_status give_back(lc_device device, void *data, bool is_host) {
    lc_gpu *gpu = lc_gpu_of(device);
    LC_ENTER(gpu);
    return is_host ? LC_DRIVER(gpu, cuMemHostUnregister, data)
                   : LC_DRIVER(gpu, cuMemFree, (CUdeviceptr)data);
}

// These fail only after a fault or a fork, when the memory is the driver's to reclaim.
static void deallocate(lc_buffer *buffer) { (void)give_back(buffer->device, buffer->data, false); }
static void unpin(lc_device device, void *data) { (void)give_back(device, data, true); }

static lc_status pin(lc_device device, void *data, int64_t bytes) {
    lc_gpu *gpu = lc_gpu_of(device);
    LC_ENTER(gpu);
    return LC_DRIVER(gpu, cuMemHostRegister, data, (size_t)bytes, CU_MEMHOSTREGISTER_PORTABLE);
}

static lc_status check_health(lc_device device) {
    lc_gpu *gpu = lc_gpu_of(device);
    return lc_cuda_check(gpu, gpu->fault, "");
}

static lc_status trim_graph_memory(lc_gpu *gpu) {
    LC_ENTER(gpu);
    return LC_DRIVER(gpu, cuDeviceGraphMemTrim, gpu->handle);
}

// cuBLAS takes such memory as workspace inside a graph. A card that has none may refuse.
static void trim(lc_device device) { (void)trim_graph_memory(lc_gpu_of(device)); }

static lc_status check_address(lc_device device, const void *address) {
    lc_gpu *gpu = lc_gpu_of(device);
    LC_ENTER(gpu);
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0;
    unsigned managed = 0;
    int ordinal = -1;
    LC_TRY(LC_DRIVER(gpu, cuPointerGetAttributes, LC_COUNT(asked), asked,
                     (void *[]){&type, &managed, &ordinal}, (CUdeviceptr)address));
    const bool is_here = type == CU_MEMORYTYPE_DEVICE && LC_FIRST_GPU + ordinal == device;
    if (is_here || managed || type == CU_MEMORYTYPE_HOST) return LC_OK;
    return LC_FAIL(LC_INVALID, "the tensor reaches %p, which is not memory on %s", address,
                   lc_device_name(device));
}

static void hardware(lc_device device, lc_hardware *about) { *about = lc_gpu_of(device)->hardware; }

// These change results, or which kernels run, from outside the script.
static void describe_overrides(lc_facts *facts) {
    LC_SCOPED_TEXT found = {0};
    for (char **variable = lc_environment(); variable && *variable; variable++) {
        if (strncmp(*variable, "CUBLAS_EMULAT", 13) == 0 ||
            strncmp(*variable, "NVIDIA_TF32_OVERRIDE=", 21) == 0 ||
            strncmp(*variable, "LUACUDA_PTX=", 12) == 0) {
            lc_text_format(&found, "%s%s", found.length ? " " : "", *variable);
        }
    }
    if (found.data) lc_add_fact(facts, "overrides", "%s", found.data);
}

static void describe(lc_facts *facts) {
    lc_add_fact(facts, "toolkit", "%d.%d", CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
    const int driver = lc_cuda_driver_version();
    if (driver) lc_add_fact(facts, "driver", "%d.%d", driver / 1000, driver % 1000 / 10);
    describe_overrides(facts);
}

static lc_status overwrite(lc_stream *stream, lc_buffer *to, const lc_buffer *from,
                           uint8_t filler) {
    const lc_queue queue = lc_queue_of(NULL, stream);
    LC_ENTER(queue.gpu);
    const CUdeviceptr target = (CUdeviceptr)to->data;
    const size_t bytes = (size_t)to->bytes;
    CUstream handle = queue.stream->handle;
    if (!from) return LC_DRIVER(queue.gpu, cuMemsetD8Async, target, filler, bytes, handle);
    return LC_DRIVER(queue.gpu, cuMemcpyAsync, target, (CUdeviceptr)from->data, bytes, handle);
}

static lc_status run(lc_context *context, lc_stream *stream, const lc_job_type *type,
                     const void *job) {
    const lc_queue queue = lc_queue_of(context, stream);
    LC_ENTER(queue.gpu);
    if (!context->metering) return type->on_gpu(&queue, job);
    LC_TRY(lc_meter_start(&queue));
    const lc_status status = type->on_gpu(&queue, job);
    const lc_status stopped = lc_meter_stop(&queue);
    return status == LC_OK ? stopped : status;
}

const lc_backend lc_cuda_backend = {
    .count = lc_cuda_count,
    .check_usable = lc_cuda_check_usable,
    .describe = describe,
    .hardware = hardware,
    .allocate = allocate,
    .deallocate = deallocate,
    .run = run,
    .overwrite = overwrite,
    .open_stream = lc_cuda_open_stream,
    .rest_stream = lc_cuda_rest_stream,
    .close_stream = lc_cuda_close_stream,
    .check_health = check_health,
    .trim = trim,
    .read_clock = lc_cuda_read_clock,
    .drain = lc_cuda_drain,
    .follow = lc_cuda_follow,
    .order_with_host = lc_cuda_order_with,
    .check_address = check_address,
    .read_meter = lc_cuda_read_meter,
    .build_graph = lc_cuda_build_graph,
    .free_graph = lc_cuda_free_graph,
    .mark = lc_cuda_mark,
    .pin = pin,
    .unpin = unpin,
    .precompile = lc_cuda_precompile,
};
