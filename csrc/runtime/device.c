// Finds devices, and lists the backends that serve them.
#include "runtime/device.h"

#include "runtime/backend.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

extern const lc_backend lc_cpu_backend;

#ifdef LC_WITH_CUDA
extern const lc_backend lc_cuda_backend;
#else
static lc_status count_none(int *count) {
    *count = 0;
    return LC_FAIL(LC_UNAVAILABLE, "luacuda was built without the CUDA Toolkit; install the "
                                   "toolkit, or set CUDA_HOME, and build it again");
}

static lc_status precompile_nothing(int arch, bool sample, int *count) {
    (void)arch;
    (void)sample;
    return count_none(count);
}

static void describe_nothing(lc_facts *facts) { (void)facts; }

static const lc_backend lc_cuda_backend = {
    .count = count_none, .describe = describe_nothing, .precompile = precompile_nothing};
#endif

const lc_backend *lc_backend_of(lc_device device) {
    return device == LC_CPU ? &lc_cpu_backend : &lc_cuda_backend;
}

lc_device lc_next_gpu(lc_device after) {
    int gpus = 0;
    if (lc_cuda_backend.count(&gpus) != LC_OK) return LC_CPU;
    for (lc_device gpu = after + 1; gpu < LC_FIRST_GPU + gpus; gpu++) {
        if (lc_cuda_backend.check_usable(gpu) == LC_OK) return gpu;
    }
    return LC_CPU;
}

lc_device lc_usual_gpu(void) { return lc_has_gpu() ? lc_next_gpu(LC_CPU) : LC_FIRST_GPU; }

lc_status lc_find_usual_gpu(lc_device *device) {
    return lc_find_gpu(lc_usual_gpu() - LC_FIRST_GPU, device);
}

// N of "cuda:N", and -1 for anything else.
static long gpu_ordinal(const char *name) {
    if (strncmp(name, "cuda:", 5) != 0 || !isdigit((unsigned char)name[5])) return -1;
    char *end = NULL;
    const long ordinal = strtol(name + 5, &end, 10);
    return *end ? -1 : ordinal;
}

lc_status lc_find_gpu(long ordinal, lc_device *device) {
    int gpus = 0;
    if (lc_cuda_backend.count(&gpus) != LC_OK) {
        return LC_FAIL(LC_UNAVAILABLE, "device 'cuda:%ld' is not available: %s", ordinal,
                       lc_message());
    }
    if (ordinal < 0 || ordinal >= gpus) {
        return LC_FAIL(LC_UNAVAILABLE,
                       "device 'cuda:%ld' is not available: the last GPU is cuda:%d", ordinal,
                       gpus - 1);
    }
    if (lc_cuda_backend.check_usable(LC_FIRST_GPU + (int)ordinal) != LC_OK) {
        return LC_FAIL(LC_UNAVAILABLE, "device 'cuda:%ld' is not available: %s", ordinal,
                       lc_message());
    }
    *device = LC_FIRST_GPU + (int)ordinal;
    return LC_OK;
}

lc_status lc_device_parse(const char *name, lc_device *device) {
    *device = LC_CPU;
    if (strcmp(name, "cpu") == 0) return LC_OK;
    if (strcmp(name, "cuda") == 0) return lc_find_usual_gpu(device);
    const long ordinal = gpu_ordinal(name);
    if (ordinal < 0) {
        return LC_FAIL(LC_INVALID, "unknown device '%s' (want 'cpu', 'cuda' or 'cuda:N')", name);
    }
    return lc_find_gpu(ordinal, device);
}
