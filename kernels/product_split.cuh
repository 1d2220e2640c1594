// Writes float32 operands as pairs of float16 (csrc/ops/product/cuda_split.c has the method). In
// both kernels a block takes one panel, and blockIdx.z is the side.
#pragma once

#include "kernels/common.cuh"
#include "ops/product/portable.h"

// The power of two that brings a row's largest magnitude into [2^14, 2^15).
LC_INLINE int scaling(uint32_t largest) { return 14 - ((int)(largest >> 23) - 127); }

using panel = float[LC_PANEL_ROWS][LC_PANEL_DEPTH + 1];

LC_INLINE void read_panel(const lc_split_arguments &job, panel &values) {
    read_tile<float, LC_PANEL_ROWS, LC_PANEL_DEPTH>(
        job.from[blockIdx.z], (int64_t)blockIdx.y * LC_PANEL_ROWS, job.rows[blockIdx.z],
        (int64_t)blockIdx.x * LC_PANEL_DEPTH, job.depth,
        [&](int row, int step, float value) { values[row][step] = value; });
    __syncthreads();
}

LC_KERNEL find_largest(LC_ARGUMENTS lc_split_arguments job) {
    __shared__ panel values;
    const int64_t top = (int64_t)blockIdx.y * LC_PANEL_ROWS;
    if (top >= job.rows[blockIdx.z]) return;
    read_panel(job, values);
    for (int row = threadIdx.x / 32; row < LC_PANEL_ROWS; row += LC_BLOCK / 32) {
        uint32_t largest = 0; // magnitudes order as their bits do, with NaN above all
        for (int step = threadIdx.x % 32; step < LC_PANEL_DEPTH; step += 32) {
            largest = max(largest, lc_bits_of(values[row][step]) & 0x7fffffff);
        }
        largest = __reduce_max_sync(~0U, largest);
        if (threadIdx.x % 32 == 0) atomicMax(&job.facts[blockIdx.z][top + row].largest, largest);
    }
}

LC_KERNEL write_halves(LC_ARGUMENTS lc_split_arguments job) {
    __shared__ panel values;
    const int side = blockIdx.z;
    const int tile_rows = side ? LC_SPLIT_COLUMNS : LC_SPLIT_ROWS;
    const int top = blockIdx.y * LC_PANEL_ROWS;
    const int tile = top / tile_rows;
    if ((int64_t)tile * tile_rows >= job.rows[side]) return;
    read_panel(job, values);

    const int eighth = threadIdx.x % 4;
    const int row = threadIdx.x / 4 % LC_PANEL_ROWS;
    lc_split_row &facts = job.facts[side][top + row];
    const int exponent = scaling(facts.largest);
    int lossy = 0;
    for (int step = threadIdx.x / 128; step < LC_PANEL_DEPTH / LC_SPLIT_STEP; step += 2) {
        pack<uint16_t, 8> high, low;
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const float given = values[row][step * LC_SPLIT_STEP + eighth * 8 + i];
            const float value = ldexpf(given, exponent);
            high.at[i] = lc_float_to_float16(value);
            const float rest = value - lc_float16_to_float(high.at[i]);
            low.at[i] = lc_float_to_float16(rest);
            lossy += 0x1p22F * fabsf(rest - lc_float16_to_float(low.at[i])) >= fabsf(value) &&
                     given != 0;
        }
        const int64_t place =
            tile * job.padded_steps + blockIdx.x * (LC_PANEL_DEPTH / LC_SPLIT_STEP) + step;
        auto *line = (pack<uint16_t, 8> *)(job.halves[side] +
                                           (place * tile_rows + top % tile_rows + row) * 128);
        line[eighth ^ row % 8] = high; // wgmma's 128-byte swizzle
        line[(4 + eighth) ^ row % 8] = low;
    }
    if (lossy) atomicAdd(&facts.lossy, lossy);
}
