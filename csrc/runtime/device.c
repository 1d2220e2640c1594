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

int lc_device_count(void) {
    int gpus = 0;
    return lc_cuda_backend.count(&gpus) == LC_OK ? 1 + gpus : 1;
}

// N of "cuda:N", 0 for "cuda", and -1 for anything else.
static long gpu_ordinal(const char *name) {
    if (strcmp(name, "cuda") == 0) return 0;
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
    *device = LC_FIRST_GPU + (int)ordinal;
    return LC_OK;
}

lc_status lc_device_parse(const char *name, lc_device *device) {
    *device = LC_CPU;
    if (strcmp(name, "cpu") == 0) return LC_OK;
    const long ordinal = gpu_ordinal(name);
    if (ordinal < 0) {
        return LC_FAIL(LC_INVALID, "unknown device '%s' (want 'cpu', 'cuda' or 'cuda:N')", name);
    }
    return lc_find_gpu(ordinal, device);
}
