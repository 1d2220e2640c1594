// Sorting along an axis, and searching what is sorted. Sorts are stable, and NaN is greatest.
#pragma once

#include "ops/result.h"
#include "ops/sort/portable.h"

typedef struct {
    int64_t axis; // the user's
    bool is_descending;
    bool is_partial; // only `count` ranks are wanted, from `first`, which starts at 0
    int64_t first, count;
} lc_sort_request;

// Either result may be NULL. Positions are int64, and start at 1.
lc_status lc_sort_ranks(lc_context *context, const lc_array *array, lc_sort_request request,
                        lc_array *values, lc_array *positions);

static inline lc_status lc_sort(lc_context *context, const lc_array *array, int64_t axis,
                                bool is_descending, lc_array *values, lc_array *positions) {
    const lc_sort_request request = {.axis = axis, .is_descending = is_descending};
    return lc_sort_ranks(context, array, request, values, positions);
}

lc_status lc_search_sorted(lc_context *context, const lc_array *sorted, const lc_array *values,
                           bool is_right, lc_array *out);

lc_cpu_runner lc_cpu_sort;
lc_gpu_runner lc_cuda_sort;
lc_gpu_runner lc_cuda_search;
