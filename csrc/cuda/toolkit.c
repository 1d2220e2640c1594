#include "cuda/toolkit.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

lc_path lc_toolkit_library(const char *name, int version) {
    lc_path path;
    snprintf(path.text, sizeof path.text, "%s/lib%s.so.%d", LC_CUDA_LIB_DIR, name, version);
    return path;
}

lc_status lc_toolkit_open(const char *name, int version, const lc_symbol *symbols, int count,
                          void *table) {
    const lc_path path = lc_toolkit_library(name, version);
    const char *file = strrchr(path.text, '/') + 1;
    void *library = dlopen(path.text, RTLD_LAZY | RTLD_LOCAL);
    if (!library) library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (!library) lc_set_message("%s", dlerror());
    if (library && lc_load_symbols(library, symbols, count, table) == LC_OK) return LC_OK;
    return LC_FAIL(LC_UNAVAILABLE,
                   "cannot use %s (%s); install the CUDA %d Toolkit, or add its libraries to "
                   "LD_LIBRARY_PATH",
                   file, lc_message(), LC_TOOLKIT_MAJOR);
}
