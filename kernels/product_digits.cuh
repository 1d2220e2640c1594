// The two ends of an integer product on int8 tensor cores (csrc/ops/product/cuda_digits.c has the
// method): writing the operands as signed base-256 digits, and adding up the digit products by
// weight.
#pragma once

#include "kernels/common.cuh"
#include "ops/product/portable.h"

// Adding 128 to every digit at once, carries and all, leaves digits of 0 to 255; taking the 128
// from each on its own then gives digits of -128 to 127 with the same sum.
template <class T> LC_INLINE T signed_digits(T value) {
    constexpr T bias = (T)0x8080808080808080ULL;
    return (T)(value + bias) ^ bias;
}

// blockIdx.z is the side. The digits of a rise along a row, and those of b fall.
template <lc_dtype D> LC_KERNEL write_digits(LC_ARGUMENTS lc_digits_arguments job) {
    using T = stored<D>;
    constexpr int digits = sizeof(T);
    __shared__ T tile[LC_PANEL_ROWS][LC_PANEL_DEPTH + 1];
    const int side = blockIdx.z;
    const int64_t top = (int64_t)blockIdx.y * LC_PANEL_ROWS;
    const int64_t left = (int64_t)blockIdx.x * LC_PANEL_DEPTH;
    if (top >= job.rows[side]) return;
    read_tile<T, LC_PANEL_ROWS, LC_PANEL_DEPTH>(
        job.from[side], top, job.rows[side], left, job.depth,
        [&](int row, int step, T value) { tile[row][step] = signed_digits(value); });
    __syncthreads();

    const int step = threadIdx.x % 32 * 4;
    for (int row = threadIdx.x / 32; row < LC_PANEL_ROWS; row += LC_BLOCK / 32) {
        int8_t *to = job.digits[side] + (top + row) * digits * job.padded_depth + left + step;
        T values[4];
        for (int i = 0; i < 4; i++) values[i] = tile[row][step + i];
#pragma unroll
        for (int digit = 0; digit < digits; digit++) {
            uint32_t four = 0;
            for (int i = 0; i < 4; i++) four |= (uint32_t)(values[i] >> 8 * digit & 0xff) << 8 * i;
            *(uint32_t *)(to + (side ? digits - 1 - digit : digit) * job.padded_depth) = four;
        }
    }
}

// A block does part of row blockIdx.y, four results a thread.
template <lc_dtype D> LC_KERNEL recombine(LC_ARGUMENTS lc_recombine_arguments job) {
    using T = stored<D>;
    const int64_t row = blockIdx.y;
    const int64_t column = 4 * thread_number();
    if (column >= job.n) return;
    uint64_t totals[4] = {};
#pragma unroll
    for (int weight = 0; weight < sizeof(T); weight++) {
        const auto sums =
            *(const pack<int32_t, 4> *)(job.sums + (weight * job.padded_m + row) * job.padded_n +
                                        column);
        for (int i = 0; i < 4; i++) totals[i] += (uint64_t)(int64_t)sums.at[i] << 8 * weight;
    }
    T *c = (T *)job.c.data + row * job.c.row_stride + column;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        if (column + i < job.n) c[i] = element<D>::from(job.add ? totals[i] + c[i] : totals[i]);
    }
}
