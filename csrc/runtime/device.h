// Finding devices.
#pragma once

#include "array/place.h"
#include "base/status.h"

#include <stdbool.h>

// The next usable GPU, or LC_CPU if there is none. The first call starts the driver. A card that is
// unusable keeps its number, so the others' stay the driver's.
lc_device lc_next_gpu(lc_device after);
static inline bool lc_has_gpu(void) { return lc_next_gpu(LC_CPU) != LC_CPU; }

// What "cuda" means: the first usable GPU. With none, one gives LC_FIRST_GPU and the other fails.
lc_device lc_usual_gpu(void);
lc_status lc_find_usual_gpu(lc_device *device);

// Refuses a name that is no device's, or whose device is absent.
lc_status lc_device_parse(const char *name, lc_device *device);
// The same for cuda:<ordinal>.
lc_status lc_find_gpu(long ordinal, lc_device *device);
