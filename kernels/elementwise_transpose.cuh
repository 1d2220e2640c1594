// A copy whose two sides are contiguous along different axes. A tile turns in shared memory, so
// that reads and writes are both coalesced.
#pragma once

#include "kernels/common.cuh"
#include "ops/elementwise/portable_arguments.h"

template <lc_dtype D> LC_KERNEL transpose(LC_ARGUMENTS lc_transpose_arguments job) {
    using T = stored<D>;
    constexpr int side = LC_TRANSPOSE_TILE(sizeof(T));
    __shared__ T tile[side][side + 1];
    const unsigned across = (job.columns + side - 1) / side;
    const unsigned down = (job.rows + side - 1) / side;
    const int64_t left = (int64_t)(blockIdx.x % across) * side;
    const int64_t top = (int64_t)(blockIdx.x / across % down) * side;
    int64_t offsets[2];
    locate(job.rest, blockIdx.x / across / down, offsets);

    const lc_gpu_matrix from = {(char *)((const T *)job.from + offsets[1]), 1, job.from_stride};
    read_tile<T, side, side>(from, top, job.rows, left, job.columns,
                             [&](int row, int column, T value) { tile[row][column] = value; });
    __syncthreads();
    const int column = threadIdx.x % side;
    if (left + column >= job.columns) return;
    T *to = (T *)job.to + offsets[0] + top * job.to_stride + left + column;
#pragma unroll
    for (int i = 0; i < side * side / LC_BLOCK; i++) {
        const int row = threadIdx.x / side + i * (LC_BLOCK / side);
        if (top + row < job.rows) to[row * job.to_stride] = tile[row][column];
    }
}
