// Where a kernel written in Lua leaves its first error.
#pragma once

#include <stdint.h>

enum { LC_FAULT_TEXT = 232 };

typedef struct {
    int32_t raised, has_index;
    int64_t index, extent;
    char text[LC_FAULT_TEXT];
} lc_fault;
