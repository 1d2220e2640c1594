// What the compiler says of a user's kernel.
#pragma once

#include "base/list.h"
#include "ops/kernel/kernel.h"

typedef LC_LIST(int) lc_numbers;

static inline void lc_free_numbers(lc_numbers *numbers) { free(numbers->items); }
#define LC_SCOPED_NUMBERS __attribute__((cleanup(lc_free_numbers))) lc_numbers

// Those of the lc_list in a lowered name.
lc_status lc_parse_numbers(const char *lowered, lc_numbers *numbers);

// From the lowered name that kernels/signature.cuh describes.
lc_status lc_parse_signature(const char *lowered, lc_kernel *kernel);

// From the assembler's report in the compiler's log.
void lc_parse_resources(const char *log, const char *lowered, lc_kernel *kernel);
