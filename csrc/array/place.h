// Where an array's memory is.
#pragma once

// 0 is the CPU, and 1 + N is cuda:N.
typedef int lc_device;
enum { LC_CPU = 0, LC_FIRST_GPU = 1, LC_MAX_DEVICES = 17 };

const char *lc_device_name(lc_device device);
