// The one job of linear algebra. It has finished when it returns, on a GPU too, and so it can fail
// for a singular matrix even in a graph's replay.
#pragma once

#include "ops/linalg/portable.h"
#include "runtime/context.h"

typedef struct {
    lc_problems problems;
    lc_shape batch; // for messages
} lc_linalg_job;

// The job's outcome, given the greatest of its failures. See lc_failure_of.
lc_status lc_linalg_outcome(const lc_linalg_job *job, uint64_t failure);

// A library's function for each dtype, in the order of lc_precision_index.
#define LC_TYPED_SYMBOLS(table, field, s, d, c, z) \
    {s, offsetof(table, field[0])}, {d, offsetof(table, field[1])}, \
        {c, offsetof(table, field[2])}, { \
        z, offsetof(table, field[3]) \
    }

static inline int lc_precision_index(lc_dtype dtype) {
    return 2 * lc_has_parts(dtype) + !lc_is_single(dtype);
}

extern const lc_job_type lc_linalg_type;
lc_cpu_runner lc_cpu_linalg;
lc_gpu_runner lc_cuda_linalg;
