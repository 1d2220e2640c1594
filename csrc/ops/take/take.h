// Gathering elements by index.
#pragma once

#include "ops/result.h"

// With `axis` NULL, from the array's elements in row-major order. Waits, to check the indexes.
lc_status lc_take(lc_context *context, const lc_array *array, const lc_array *indexes,
                  const int64_t *axis, lc_array *out);

// out[outer][i][inner] = from[outer][indexes[i]][inner], all contiguous. Indexes are the user's.
typedef struct {
    char *out;
    const char *from;
    const int64_t *indexes;
    lc_dtype dtype;
    int64_t size;   // of out
    int64_t extent; // of the indexed axis
    int64_t count;  // of indexes
    int64_t inner;  // the size of the later axes
} lc_take_job;

extern const lc_job_type lc_take_type;
lc_cpu_runner lc_cpu_take;
lc_gpu_runner lc_cuda_take;
