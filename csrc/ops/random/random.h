// Random arrays. Each call takes the next draw of its seed; portable.h makes the values.
#pragma once

#include "cpu/level.h"
#include "ops/random/portable.h"
#include "ops/result.h"

typedef struct {
    lc_distribution distribution;
    int64_t low, high;    // for LC_INTEGERS
    const uint64_t *seed; // NULL for the context's
} lc_random_request;

lc_status lc_random(lc_context *context, const lc_random_request *request, const lc_shape *shape,
                    lc_placement placement, lc_array *out);

typedef struct {
    void *out; // contiguous
    int64_t size;
    lc_dtype dtype;
    lc_distribution distribution;
    lc_draw draw;
    int digits;                       // of a uniform value narrower than float64
    uint64_t low, span, reject_below; // see lc_random_integers
} lc_random_job;

// What values are made as, before they are narrowed to their array's dtype.
static inline lc_dtype lc_drawn_dtype(lc_distribution distribution, lc_dtype dtype) {
    if (distribution == LC_INTEGERS) return LC_UINT64;
    return dtype == LC_FLOAT64 ? LC_FLOAT64 : LC_FLOAT32;
}

extern const lc_job_type lc_random_type;
lc_cpu_runner lc_cpu_random;
lc_gpu_runner lc_cuda_random;

typedef struct {
    // Makes the values of `count` Philox blocks: four floats, two doubles or two uint64 each.
    void (*draw)(const lc_random_job *job, void *values, int64_t first_block, int64_t count);
} lc_random_table;

LC_DECLARE_LOOPS(lc_random_table, lc_random_loops)
