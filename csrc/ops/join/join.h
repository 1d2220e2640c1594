// Arrays joined into one: concat and stack. Their jobs are copies.
#pragma once

#include "ops/result.h"

typedef struct {
    const lc_array **parts;
    int64_t count, axis;
    bool stack; // along a new axis
} lc_join_request;

lc_status lc_join(lc_context *context, const lc_join_request *request, lc_array *out);
