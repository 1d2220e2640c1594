// Gathers elements by index, a thread a result. An index out of range gives 0.
#pragma once

#include "kernels/common.cuh"
#include "ops/take/portable.h"

template <lc_dtype D> LC_KERNEL take(LC_ARGUMENTS lc_take_arguments job) {
    const int64_t result = thread_number();
    if (result >= job.layout.size) return;
    int64_t offsets[2];
    locate(job.layout, result, offsets);
    const int64_t position = lc_position_of(job.indexes[offsets[1]], job.extent);
    ((stored<D> *)job.out)[result] =
        position >= 0 && position < job.extent
            ? ((const stored<D> *)job.from)[offsets[0] + position * job.stride]
            : stored<D>{};
}

// One thread leaves the message for the next wait, unless the count is 0 or another is there.
__global__ void sound_alarm(const int64_t *count, LC_ARGUMENTS lc_alarm_text message,
                            lc_fault *fault) {
    if (*count == 0 || atomicExch(&fault->raised, 1)) return;
    fault->has_index = 0;
    for (int i = 0; i < LC_FAULT_TEXT; i++) fault->text[i] = message.text[i];
}
