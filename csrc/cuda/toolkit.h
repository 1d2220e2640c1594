// The CUDA Toolkit's libraries, opened at run time.
#pragma once

#include "base/system.h"

#include <cuda.h>
#include <limits.h>

typedef struct {
    char text[PATH_MAX];
} lc_path;

// The number that ends the file names of NVRTC and cuBLAS. Each library has its own.
#define LC_TOOLKIT_MAJOR (CUDA_VERSION / 1000)

// Where the toolkit that luacuda was built with keeps lib<name>, whether or not it still does.
lc_path lc_toolkit_library(const char *name, int version);

// Opens lib<name> from there, or else from the loader's path, and fills `table`.
lc_status lc_toolkit_open(const char *name, int version, const lc_symbol *symbols, int count,
                          void *table);
