// NVTX is a header alone: a profiler injects the rest.
#include "cuda/nvtx.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

void lc_cuda_mark(const char *name) {
    if (name) {
        nvtxRangePushA(name);
    } else {
        nvtxRangePop();
    }
}
#else
void lc_cuda_mark(const char *name) { (void)name; }
#endif
