// What the compiler says of a user's kernel.
#pragma once

#include "ops/kernel/kernel.h"

// From the lowered name that kernels/signature.cuh describes.
lc_status lc_parse_signature(const char *lowered, lc_kernel *kernel);

// From the assembler's report in the compiler's log.
void lc_parse_resources(const char *log, const char *lowered, lc_kernel *kernel);
