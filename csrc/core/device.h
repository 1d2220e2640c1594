// Devices and their names.
#pragma once

#include "core/status.h"

// 0 is the CPU, and 1 + N is cuda:N.
typedef int lc_device;
enum { LC_CPU = 0, LC_FIRST_GPU = 1, LC_MAX_DEVICES = 17 };

const char *lc_device_name(lc_device device);

// The CPU and every usable GPU. The first call starts the driver.
int lc_device_count(void);

// Refuses a name that is no device's, or whose device is absent.
lc_status lc_device_parse(const char *name, lc_device *device);
// The same for cuda:<ordinal>.
lc_status lc_find_gpu(long ordinal, lc_device *device);
