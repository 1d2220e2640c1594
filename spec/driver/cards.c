// A libcuda.so.1 whose cards have memory, and take only code that real ones would, but run nothing.
//
//   FAKE_CARDS      their architectures, such as "61 86"
//   FAKE_LOG        a file that gets a line for each module, and all the text of any PTX
//   FAKE_NO_LOCKING if set, page-locking is refused
#include <cuda.h>
#include <elf.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
enum { MOST_CARDS = 4 };
static int cards[MOST_CARDS], card_count;
static _Thread_local int *current; // a context is its card's place in `cards`

CUresult cuDriverGetVersion(int *version) {
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text) {
    *text = error == CUDA_ERROR_NO_BINARY_FOR_GPU ? "no kernel image for this card" : "refused";
    return CUDA_SUCCESS;
}

// NVRTC asks for the driver's cache.
CUresult cuGetExportTable(const void **table, const CUuuid *name) {
    (void)name;
    *table = NULL;
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuDeviceGetCount(int *count) {
    char *list = getenv("FAKE_CARDS");
    for (card_count = 0; list && *list && card_count < MOST_CARDS; card_count++) {
        cards[card_count] = (int)strtol(list, &list, 10);
    }
    *count = card_count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
    snprintf(name, (size_t)size, "Fake %d", cards[device]);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    (void)device;
    *bytes = (size_t)3 << 30;
    return CUDA_SUCCESS;
}

static int most_shared_bytes(int arch) {
    if (arch < 70) return 48 << 10;
    return arch < 80 ? 64 << 10 : 99 << 10;
}

static int attribute_of(int arch, CUdevice_attribute which) {
    switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return arch / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return arch % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return 10;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return 1 << 20;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 2048;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return most_shared_bytes(arch);
    case CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO: return arch == 80 ? 2 : 32;
    default: return 0;
    }
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
    *value = attribute_of(cards[device], which);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    *context = (CUcontext)&cards[device];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    *context = (CUcontext)current;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
    current = (int *)context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    *context = (CUcontext)current;
    current = NULL;
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **address, size_t bytes, unsigned flags) {
    (void)flags;
    *address = aligned_alloc(256, (bytes + 255) / 256 * 256);
    return *address ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFreeHost(void *address) {
    free(address);
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    return cuMemHostAlloc((void **)address, bytes, 0);
}

CUresult cuMemFree(CUdeviceptr address) { return cuMemFreeHost((void *)address); }

CUresult cuMemHostRegister(void *address, size_t bytes, unsigned flags) {
    (void)address;
    (void)bytes;
    (void)flags;
    return getenv("FAKE_NO_LOCKING") ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
    (void)stream;
    memcpy((void *)to, from, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return cuMemcpyHtoDAsync((CUdeviceptr)to, (const void *)from, bytes, stream);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    (void)flags;
    *stream = (CUstream)current;
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    return cuStreamCreate((CUstream *)event, flags);
}

static void note(const char *kind, int arch, const char *text) {
    const char *path = getenv("FAKE_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (!log) return;
    fprintf(log, "loaded %s_%d\n%s", kind, arch, text);
    fclose(log);
}

// Machine code runs on its own generation, and PTX on that and every later one.
CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    *module = (CUmodule)current;
    if (memcmp(image, ELFMAG, SELFMAG) != 0) {
        const char *target = strstr(image, ".target sm_");
        if (!target) return CUDA_ERROR_INVALID_IMAGE;
        char *end = NULL;
        const int arch = (int)strtol(target + strlen(".target sm_"), &end, 10);
        note("compute", arch, image);
        const bool fits = *end == 'a' ? arch == *current : arch <= *current;
        return fits ? CUDA_SUCCESS : CUDA_ERROR_INVALID_PTX;
    }
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    const int arch = (int)(header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff);
    note("sm", arch, "");
    const bool fits = arch / 10 == *current / 10 && arch <= *current;
    return fits ? CUDA_SUCCESS : CUDA_ERROR_NO_BINARY_FOR_GPU;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    (void)name;
    *function = (CUfunction)module;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction function) {
    (void)function;
    *value = which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
    (void)function;
    (void)which;
    return value <= most_shared_bytes(*current) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                          void **extra) {
    (void)arguments;
    (void)extra;
    const bool has_clusters = config->numAttrs > 0;
    if (has_clusters && *current < 90) return CUDA_ERROR_NOT_SUPPORTED;
    return function == (CUfunction)current ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
