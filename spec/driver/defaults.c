// Each function of the driver's that cards.c leaves out succeeds, and does nothing.
#include "cuda/driver.h"

static CUresult succeed(void) { return CUDA_SUCCESS; }

#ifndef __clang__
#pragma GCC diagnostic ignored "-Wattribute-alias"
#endif
#define DEFAULT(name) __typeof__(name) name __attribute__((weak, alias("succeed")));
LC_DRIVER_FUNCTIONS(DEFAULT)
