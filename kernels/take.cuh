// Gathers elements by index, a thread a result. An index out of range gives 0.
#pragma once

#include "kernels/common.cuh"
#include "ops/take/portable.h"

template <lc_dtype D> LC_KERNEL take(LC_ARGUMENTS lc_take_arguments job) {
    const int64_t result = thread_number();
    if (result >= job.layout.size) return;
    int64_t offsets[2];
    locate(job.layout, result, offsets);
    const int64_t index = job.indexes[offsets[1]];
    const int64_t position = index < 0 ? index + job.extent : index - 1;
    ((stored<D> *)job.out)[result] =
        position >= 0 && position < job.extent
            ? ((const stored<D> *)job.from)[offsets[0] + position * job.inner]
            : stored<D>{};
}
