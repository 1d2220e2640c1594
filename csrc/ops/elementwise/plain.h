// The commonest calls, which need no promotion, broadcasting or test for overlap: a new result from
// contiguous arrays of one shape and dtype. On small arrays those steps cost more than the work.
#pragma once

#include "ops/elementwise/functions.h"

// lc_apply, by a shorter way if the call is plain.
lc_status lc_apply_quickly(lc_context *context, lc_function function, const lc_input *inputs,
                           lc_array *out);
