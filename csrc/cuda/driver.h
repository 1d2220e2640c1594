// The CUDA driver and its GPUs. The driver is opened when a GPU is first asked for.
#pragma once

#include "base/system.h"
#include "runtime/backend.h"

#include <cuda.h>

#define LC_DRIVER_FUNCTIONS(X) \
    X(cuCtxGetCurrent) \
    X(cuCtxPopCurrent) \
    X(cuCtxPushCurrent) \
    X(cuDeviceGet) \
    X(cuDeviceGetAttribute) \
    X(cuDeviceGetCount) \
    X(cuDeviceGetName) \
    X(cuDeviceGraphMemTrim) \
    X(cuDevicePrimaryCtxRetain) \
    X(cuDeviceTotalMem) \
    X(cuEventCreate) \
    X(cuEventDestroy) \
    X(cuEventElapsedTime) \
    X(cuEventRecord) \
    X(cuEventSynchronize) \
    X(cuFuncGetAttribute) \
    X(cuFuncSetAttribute) \
    X(cuGetErrorString) \
    X(cuGraphDestroy) \
    X(cuGraphExecDestroy) \
    X(cuGraphInstantiateWithFlags) \
    X(cuGraphLaunch) \
    X(cuInit) \
    X(cuLaunchKernel) \
    X(cuLaunchKernelEx) \
    X(cuMemAlloc) \
    X(cuMemFree) \
    X(cuMemFreeHost) \
    X(cuMemHostAlloc) \
    X(cuMemHostRegister) \
    X(cuMemHostUnregister) \
    X(cuMemcpyAsync) \
    X(cuMemcpyDtoHAsync) \
    X(cuMemcpyHtoDAsync) \
    X(cuMemsetD8Async) \
    X(cuModuleGetFunction) \
    X(cuModuleGetGlobal) \
    X(cuModuleLoadData) \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
    X(cuPointerGetAttributes) \
    X(cuStreamBeginCapture) \
    X(cuStreamCreate) \
    X(cuStreamDestroy) \
    X(cuStreamEndCapture) \
    X(cuStreamQuery) \
    X(cuStreamSynchronize) \
    X(cuStreamWaitEvent)

typedef struct {
    LC_DRIVER_FUNCTIONS(LC_SYMBOL_FIELD)
} lc_driver_functions;

extern lc_driver_functions lc_driver;

typedef struct {
    CUdevice handle;
    _Atomic(CUcontext) context; // the primary one, so that a host program's CUDA code coexists
    lc_hardware hardware;
    _Atomic double best_clock; // in hertz
    int most_shared_bytes;
    _Atomic(CUresult) fault;                // set once a kernel has spoilt the context
    _Atomic(const char *) last_user_kernel; // the likely cause of a fault
    char problem[320];                      // why it is unusable, or empty
} lc_gpu;

lc_status lc_cuda_count(int *count);
lc_status lc_cuda_check_usable(lc_device device);
// 13000 for CUDA 13.0, or 0 with no driver.
int lc_cuda_driver_version(void);
lc_gpu *lc_gpu_of(lc_device device);

lc_status lc_cuda_failure(lc_gpu *gpu, CUresult result, const char *call);

static inline lc_status lc_cuda_check(lc_gpu *gpu, CUresult result, const char *call) {
    return result == CUDA_SUCCESS ? LC_OK : lc_cuda_failure(gpu, result, call);
}

#define LC_DRIVER(gpu, function, ...) lc_cuda_check(gpu, lc_driver.function(__VA_ARGS__), #function)

lc_status lc_gpu_enter(lc_gpu *gpu, bool *pushed);
void lc_gpu_leave(const bool *pushed);

// Makes the GPU's context current until the end of the scope, then puts back the caller's.
#define LC_ENTER(gpu) \
    __attribute__((cleanup(lc_gpu_leave))) bool pushed_ = false; \
    LC_TRY(lc_gpu_enter(gpu, &pushed_))
