// Running sums and products along an axis, and differences.
#pragma once

#include "ops/result.h"
#include "ops/scan/portable.h"

typedef struct {
    bool multiplies;
    const int64_t *axis;   // the user's; NULL for the elements in row-major order
    const lc_dtype *dtype; // of the terms and the result; NULL for that of a sum
    bool include_initial;
} lc_scan_request;

// cu.cumsum or cu.cumprod. It does not wait.
lc_status lc_scan(lc_context *context, const lc_scan_request *request, const lc_array *array,
                  lc_array *out);

// cu.cumsum with no options: int64 for bools and signed integers.
static inline lc_status lc_cumsum(lc_context *context, const lc_array *array, lc_array *out) {
    return lc_scan(context, &(lc_scan_request){.multiplies = false}, array, out);
}

typedef struct {
    int64_t axis, order;
    lc_input before, after; // what the array is extended with
    bool has_before, has_after;
} lc_diff_request;

lc_status lc_diff(lc_context *context, const lc_diff_request *request, const lc_array *array,
                  lc_array *out);

// A complex sum comes as one of its parts, and a 64-bit integer as a uint64.
typedef struct {
    lc_scan_lines lines;
    bool multiplies;
    lc_dtype dtype; // of the terms
} lc_scan_job;

// Whether a job can read terms of this dtype. Others are converted first, which spares kernels.
bool lc_scan_reads(bool multiplies, lc_dtype dtype);
lc_running_total lc_scan_total(bool multiplies, lc_dtype dtype);
// What a job writes.
static inline lc_dtype lc_scan_result(lc_dtype dtype) {
    return lc_is_inexact(dtype) ? dtype : LC_UINT64;
}

lc_cpu_runner lc_cpu_scan;
lc_gpu_runner lc_cuda_scan;
