// The CUDA Toolkit's libraries, opened at run time.
#pragma once

#include "base/system.h"

#include <limits.h>

typedef struct {
    char text[PATH_MAX];
} lc_path;

// Where the toolkit that luacuda was built with keeps lib<name>, whether or not it still does.
lc_path lc_toolkit_library(const char *name);

// Opens lib<name> from there, or else from the loader's path, and fills `table`.
lc_status lc_toolkit_open(const char *name, const lc_symbol *symbols, int count, void *table);
