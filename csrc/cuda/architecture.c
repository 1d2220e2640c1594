#include "cuda/architecture.h"

#include "cuda/toolkit.h"

#include <string.h>

// NVRTC can list what it supports, but a process whose kernels are all cached never loads it.
enum { OLDEST_FOR_CUDA_12 = 50, OLDEST_FOR_CUDA_13 = 75 };
static const int oldest = LC_TOOLKIT_MAJOR >= 13 ? OLDEST_FOR_CUDA_13 : OLDEST_FOR_CUDA_12;

static atomic_bool forces_ptx;

bool lc_forces_ptx(void) { return forces_ptx; }

static lc_status refuse_as_too_old(const lc_hardware *card) {
    const char *advice = card->arch >= OLDEST_FOR_CUDA_12
                             ? "install the CUDA 12 Toolkit, and build luacuda again with CUDA_HOME"
                               " set to it"
                             : "luacuda needs sm_50 or later";
    return LC_FAIL(LC_UNAVAILABLE, "the %s (sm_%d) is too old for CUDA %d; %s", card->name,
                   card->arch, LC_TOOLKIT_MAJOR, advice);
}

lc_status lc_settle_architecture(lc_hardware *card) {
    if (card->arch < oldest) return refuse_as_too_old(card);
    const char *setting = getenv("LUACUDA_PTX");
    if (!setting || !setting[0]) return LC_OK;
    char *end = NULL;
    const long wanted = strncmp(setting, "sm_", 3) == 0 ? strtol(setting + 3, &end, 10) : 0;
    if (wanted < oldest || wanted > card->arch || *end) {
        return LC_FAIL(LC_UNAVAILABLE,
                       "LUACUDA_PTX must be from sm_%d to sm_%d for the %s, got '%.20s'", oldest,
                       card->arch, card->name, setting);
    }
    card->arch = (int)wanted;
    forces_ptx = true;
    return LC_OK;
}
