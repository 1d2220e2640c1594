// Text files that the build puts in the library: the kernels, and for hosts the Lua modules.
#pragma once

typedef struct {
    int count;
    const char *checksum;
    const char *const *names, *const *texts;
} lc_embedded_files;

extern const lc_embedded_files lc_kernel_files; // kernels/, and the headers that kernels include

// The text of one of those; NULL if there is none of that name.
const char *lc_kernel_file(const char *name);
