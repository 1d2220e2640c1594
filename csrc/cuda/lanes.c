#include "cuda/lanes.h"

#include "base/lock.h"

enum { MOST_LANES = 32 };

typedef struct {
    CUstream handle; // NULL while it has no users
    int users;
} lane;

static lane lanes[LC_MAX_DEVICES][MOST_LANES];

lc_status lc_take_lane(lc_device device, CUstream *handle) {
    LC_LOCKED(LC_LOCK_LANES);
    lane *quietest = lanes[device];
    for (lane *other = lanes[device]; other < lanes[device] + MOST_LANES; other++) {
        if (other->users < quietest->users) quietest = other;
    }
    if (quietest->users == 0) {
        LC_TRY(LC_DRIVER(lc_gpu_of(device), cuStreamCreate, &quietest->handle,
                         CU_STREAM_NON_BLOCKING));
    }
    quietest->users++;
    *handle = quietest->handle;
    return LC_OK;
}

void lc_leave_lane(lc_device device, CUstream handle) {
    LC_LOCKED(LC_LOCK_LANES);
    lane *own = lanes[device];
    while (own->handle != handle) own++;
    if (--own->users > 0) return;
    lc_driver.cuStreamDestroy(handle);
    own->handle = NULL;
}
