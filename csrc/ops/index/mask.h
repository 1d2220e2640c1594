// Selecting by a bool array. All but an assignment of one value wait, once, for the count.
#pragma once

#include "ops/index/portable.h"
#include "ops/result.h"

// a[mask]. The mask has the array's first extents, and those become one axis of `out`.
lc_status lc_select_masked(lc_context *context, const lc_array *array, const lc_array *mask,
                           lc_array *out);

// a[mask] = values.
lc_status lc_assign_masked(lc_context *context, const lc_array *array, const lc_array *mask,
                           lc_input values);
// Whether each selected place gets values of its own. If not, the assignment is one map.
bool lc_varies_under_mask(const lc_array *array, const lc_array *mask, const lc_array *values);

// For each of the array's dimensions, the int64 positions, from 1, of the elements that are not 0.
lc_status lc_nonzero(lc_context *context, const lc_array *array, lc_array *const *positions);

// Their job is an lc_counted_mask.
lc_cpu_runner lc_cpu_count_mask;
lc_gpu_runner lc_cuda_count_mask;
lc_cpu_runner lc_cpu_compact;
lc_gpu_runner lc_cuda_compact;
