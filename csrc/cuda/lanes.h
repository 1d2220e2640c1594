// The driver's streams. It keeps for good the half megabyte that each took, so a GPU has only so
// many, and beyond that ours share them. That orders more work than need be, but a card runs no
// more at once.
#pragma once

#include "cuda/driver.h"

// The one that the fewest use. The GPU's context must be current, for both.
lc_status lc_take_lane(lc_device device, CUstream *handle);
void lc_leave_lane(lc_device device, CUstream handle);
