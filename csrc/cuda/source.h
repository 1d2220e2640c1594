// What can be learnt of a user's kernel from text: its source, and what the compiler says of it.
#pragma once

#include "core/kernel.h"

// Appends, each zero-terminated, the names of the kernels that are not templates, and counts them.
// It reads words and no more, so macros and namespaces can mislead it.
int lc_scan_kernel_names(const char *source, lc_text *names);

// Whether the compiler may read files of the user's, which can change behind a cache's back.
bool lc_reads_own_files(const lc_kernel_source *source);

// From the lowered name that kernels/signature.cuh describes.
lc_status lc_parse_signature(const char *lowered, lc_kernel *kernel);

// From the assembler's report in the compiler's log.
void lc_parse_resources(const char *log, const char *lowered, lc_kernel *kernel);
