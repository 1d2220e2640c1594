#include "cuda/driver.h"

#include "cuda/architecture.h"

#include <dlfcn.h>
#include <stdio.h>

lc_driver_functions lc_driver;

static lc_gpu gpus[LC_MAX_DEVICES];
static int gpu_count, driver_version, started_at_depth;
static lc_once started;

lc_gpu *lc_gpu_of(lc_device device) { return &gpus[device]; }
int lc_cuda_driver_version(void) { return driver_version; }

static const char *describe(CUresult result) {
    const char *text = NULL;
    return lc_driver.cuGetErrorString(result, &text) == CUDA_SUCCESS ? text : "unknown error";
}

static bool spoils_context(CUresult result) {
    return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
           result == CUDA_ERROR_ASSERT ||
           (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

lc_status lc_cuda_failure(lc_gpu *gpu, CUresult result, const char *call) {
    const char *device = lc_device_name((lc_device)(gpu - gpus));
    const char *kernel = gpu->last_user_kernel;
    if (spoils_context(result)) {
        gpu->fault = result;
        return LC_FAIL(LC_DEVICE_LOST,
                       "a kernel faulted on %s: %s%s%s%s. This GPU needs a new process; the CPU "
                       "still works",
                       device, describe(result), kernel ? " (the last one of yours was '" : "",
                       kernel ? kernel : "", kernel ? "')" : "");
    }
    return LC_FAIL(result == CUDA_ERROR_OUT_OF_MEMORY ? LC_NO_MEMORY : LC_FAILED,
                   "%s failed on %s: %s", call, device, describe(result));
}

static int attribute(const lc_gpu *gpu, CUdevice_attribute which) {
    int value = 0;
    lc_driver.cuDeviceGetAttribute(&value, which, gpu->handle);
    return value;
}

static lc_status examine(lc_gpu *gpu, int ordinal) {
    lc_hardware *hardware = &gpu->hardware;
    size_t memory = 0;
    LC_TRY(LC_DRIVER(gpu, cuDeviceGet, &gpu->handle, ordinal));
    LC_TRY(LC_DRIVER(gpu, cuDeviceGetName, hardware->name, sizeof hardware->name, gpu->handle));
    LC_TRY(LC_DRIVER(gpu, cuDeviceTotalMem, &memory, gpu->handle));
    hardware->memory = (int64_t)memory;
    hardware->cache = attribute(gpu, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    hardware->cores = attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    hardware->arch = 10 * attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                     attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    gpu->most_shared_bytes = attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    hardware->float64_slowdown =
        attribute(gpu, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
    // A card may be held below its rated clock for good, but only idling takes it under half.
    gpu->best_clock = 1e3 * attribute(gpu, CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 2;
    if (attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_PROHIBITED) {
        return LC_FAIL(LC_UNAVAILABLE,
                       "the %s has the compute mode 'prohibited'; see nvidia-smi -c",
                       hardware->name);
    }
    return lc_settle_architecture(hardware);
}

lc_status lc_cuda_check_usable(lc_device device) {
    const char *problem = gpus[device].problem;
    return problem[0] ? LC_FAIL(LC_UNAVAILABLE, "%s", problem) : LC_OK;
}

#define SYMBOL(name) LC_SYMBOL(lc_driver_functions, name)

static lc_status open_driver(void) {
    static const lc_symbol symbols[] = {LC_DRIVER_FUNCTIONS(SYMBOL)};
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return LC_FAIL(LC_UNAVAILABLE,
                       "libcuda.so.1 was not found; to use a GPU, install the NVIDIA driver");
    }
    __typeof__(cuDriverGetVersion) *get_version = dlsym(library, "cuDriverGetVersion");
    if (!get_version || get_version(&driver_version) != CUDA_SUCCESS) {
        driver_version = 0;
        return LC_FAIL(LC_UNAVAILABLE,
                       "libcuda.so.1 is the toolkit's stub; install the NVIDIA driver");
    }
    if (driver_version / 1000 < CUDA_VERSION / 1000 ||
        lc_load_symbols(library, symbols, LC_COUNT(symbols), &lc_driver) != LC_OK) {
        return LC_FAIL(
            LC_UNAVAILABLE,
            "the NVIDIA driver supports CUDA %d.%d, but luacuda was built with CUDA %d.%d; "
            "install a newer driver, or build with an older toolkit",
            driver_version / 1000, driver_version % 1000 / 10, CUDA_VERSION / 1000,
            CUDA_VERSION % 1000 / 10);
    }
    return LC_OK;
}

static lc_status start(void) {
    started_at_depth = lc_fork_depth();
    LC_TRY(open_driver());
    int count = 0;
    CUresult result = lc_driver.cuInit(0);
    if (result == CUDA_SUCCESS) result = lc_driver.cuDeviceGetCount(&count);
    if (result == CUDA_ERROR_NO_DEVICE || (result == CUDA_SUCCESS && count == 0)) {
        return LC_FAIL(LC_UNAVAILABLE, "the NVIDIA driver finds no GPU%s",
                       getenv("CUDA_VISIBLE_DEVICES") ? " (CUDA_VISIBLE_DEVICES is set)" : "");
    }
    if (result != CUDA_SUCCESS) {
        return LC_FAIL(LC_UNAVAILABLE, "the NVIDIA driver did not start: %s", describe(result));
    }
    count = (int)lc_min(count, LC_MAX_DEVICES - LC_FIRST_GPU);
    int unusable = 0;
    for (int i = 0; i < count; i++) {
        lc_gpu *gpu = &gpus[LC_FIRST_GPU + i];
        if (examine(gpu, i) == LC_OK) continue;
        snprintf(gpu->problem, sizeof gpu->problem, "%s", lc_message());
        unusable++;
    }
    if (unusable == count) return lc_cuda_check_usable(LC_FIRST_GPU);
    gpu_count = count;
    return LC_OK;
}

lc_status lc_cuda_count(int *count) {
    const lc_status status = lc_run_once(&started, start);
    *count = gpu_count;
    return status;
}

lc_status lc_gpu_enter(lc_gpu *gpu, bool *pushed) {
    if (lc_fork_depth() != started_at_depth) {
        return LC_FAIL(LC_UNAVAILABLE,
                       "the GPU cannot be used after fork, since the parent process "
                       "started CUDA; fork before using it, or start a new process");
    }
    if (gpu->fault) return lc_cuda_failure(gpu, gpu->fault, "");
    CUcontext ours = gpu->context;
    CUcontext current = NULL;
    if (!ours) { // two threads may both retain it, and it is never released
        LC_TRY(LC_DRIVER(gpu, cuDevicePrimaryCtxRetain, &ours, gpu->handle));
        gpu->context = ours;
    }
    LC_TRY(LC_DRIVER(gpu, cuCtxGetCurrent, &current));
    if (current == ours) return LC_OK;
    LC_TRY(LC_DRIVER(gpu, cuCtxPushCurrent, ours));
    *pushed = true;
    return LC_OK;
}

void lc_gpu_leave(const bool *pushed) {
    CUcontext ours = NULL;
    if (*pushed) lc_driver.cuCtxPopCurrent(&ours);
}
