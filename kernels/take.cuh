// Gathers elements by index. A thread has several, so that their loads overlap. An index out of
// range gives 0.
#pragma once

#include "kernels/common.cuh"
#include "ops/take/portable.h"

template <lc_dtype D> LC_KERNEL take(LC_ARGUMENTS lc_take_arguments job) {
    const int64_t first = (int64_t)blockIdx.x * LC_BLOCK * LC_TAKEN_BY_THREAD + threadIdx.x;
    int64_t starts[LC_TAKEN_BY_THREAD], indexes[LC_TAKEN_BY_THREAD];
#pragma unroll
    for (int i = 0; i < LC_TAKEN_BY_THREAD; i++) {
        int64_t offsets[2];
        locate(job.layout, min(first + i * LC_BLOCK, job.layout.size - 1), offsets);
        starts[i] = offsets[0];
        indexes[i] = job.indexes[offsets[1]];
    }
    stored<D> values[LC_TAKEN_BY_THREAD] = {};
#pragma unroll
    for (int i = 0; i < LC_TAKEN_BY_THREAD; i++) {
        const int64_t position = lc_position_of(indexes[i], job.extent);
        if ((uint64_t)position >= (uint64_t)job.extent) continue;
        values[i] = ((const stored<D> *)job.from)[starts[i] + position * job.stride];
    }
#pragma unroll
    for (int i = 0; i < LC_TAKEN_BY_THREAD; i++) {
        const int64_t result = first + i * LC_BLOCK;
        if (result < job.layout.size) ((stored<D> *)job.out)[result] = values[i];
    }
}

// One thread leaves the message for the next wait, unless the count is 0 or another is there.
__global__ void sound_alarm(const int64_t *count, LC_ARGUMENTS lc_alarm_text message,
                            lc_fault *fault) {
    if (*count == 0 || atomicExch(&fault->raised, 1)) return;
    fault->has_index = 0;
    for (int i = 0; i < LC_FAULT_TEXT; i++) fault->text[i] = message.text[i];
}
