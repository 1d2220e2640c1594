// Sequences, a thread an element.
#pragma once

#include "kernels/common.cuh"
#include "ops/create/portable.h"

LC_KERNEL integer_sequence(LC_ARGUMENTS lc_sequence_job job) {
    const int64_t i = thread_number();
    if (i < job.size) ((uint64_t *)job.out)[i] = lc_integer_at(&job.integers, i);
}

LC_KERNEL real_sequence(LC_ARGUMENTS lc_sequence_job job) {
    const int64_t i = thread_number();
    if (i < job.size) ((double *)job.out)[i] = lc_real_at(&job, i);
}
