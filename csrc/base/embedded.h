// Text files that the build puts in the library: the kernels, and for hosts the Lua modules.
#pragma once

typedef struct {
    int count;
    const char *checksum;
    const char *const *names, *const *texts;
} lc_embedded_files;
