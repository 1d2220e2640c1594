// A fused function's call: its operands, broadcast together over as few axes as they allow.
#pragma once

#include "ops/jit/jit.h"

// The result comes after the inputs.
typedef struct {
    int count; // of inputs
    lc_shape shape, space;
    lc_device device;
    bool is_direct; // the result is written where it belongs, and not to a stand-in
    int64_t strides[LC_MOST_WORDS + 1][LC_MAX_DIMS];
} lc_fused_plan;

// `out` is the user's, or yet to be allocated.
lc_status lc_plan_fused(lc_fused_plan *plan, const lc_input *inputs, int count,
                        const lc_array *out);
// Of input `place`, or for `count` of the result, whose dtype it leaves out.
lc_code lc_fused_code(const lc_fused_plan *plan, const lc_input *inputs, int place);

// The captured values follow the inputs.
lc_status lc_run_fused(lc_context *context, const lc_fused_plan *plan, const lc_variant *variant,
                       const lc_input *inputs, int captured, lc_array *out);
