#include "base/embedded.h"

#include <string.h>

const char *lc_kernel_file(const char *name) {
    for (int i = 0; i < lc_kernel_files.count; i++) {
        if (strcmp(lc_kernel_files.names[i], name) == 0) return lc_kernel_files.texts[i];
    }
    return NULL;
}
