// Finding devices.
#pragma once

#include "array/place.h"
#include "base/status.h"

// The CPU and every usable GPU. The first call starts the driver.
int lc_device_count(void);

// Refuses a name that is no device's, or whose device is absent.
lc_status lc_device_parse(const char *name, lc_device *device);
// The same for cuda:<ordinal>.
lc_status lc_find_gpu(long ordinal, lc_device *device);
