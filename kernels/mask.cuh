// Counts a mask and packs what it selects, a block a segment.
#pragma once

#include "kernels/common.cuh"
#include "ops/index/portable.h"

// A bit for each of the 16 flags from `place` on, which is a multiple of 16.
LC_INLINE unsigned read_flags(const lc_counted_mask &mask, int64_t place, int64_t end) {
    unsigned bits = 0;
    if (place + 16 <= end && (uintptr_t)mask.flags % 16 == 0) {
        const auto words = *(const pack<unsigned, 4> *)(mask.flags + place);
        // The product gathers each byte's lowest bit in the highest byte.
        for (int i = 0; i < 4; i++)
            bits |= (__vsetne4(words.at[i], 0) * 0x01020408U >> 24) << 4 * i;
        return bits;
    }
#pragma unroll
    for (int i = 0; i < 16; i++) bits |= (place + i < end && mask.flags[place + i]) << i;
    return bits;
}

// Gives the sum of the earlier threads' `own`, and sets `all` to the block's.
template <class T> LC_INLINE T sum_before(T own, T &all) {
    __shared__ T of_warp[LC_BLOCK / 32];
    const int lane = threadIdx.x % 32;
    T through = own;
#pragma unroll
    for (int gap = 1; gap < 32; gap *= 2) {
        const T earlier = __shfl_up_sync(~0U, through, gap);
        if (lane >= gap) through += earlier;
    }
    __syncthreads();
    if (lane == 31) of_warp[threadIdx.x / 32] = through;
    __syncthreads();
    T before = through - own;
    all = 0;
#pragma unroll
    for (int warp = 0; warp < LC_BLOCK / 32; warp++) {
        if (warp == threadIdx.x / 32) before += all;
        all += of_warp[warp];
    }
    return before;
}

LC_KERNEL count_mask(LC_ARGUMENTS lc_counted_mask mask) {
    const int64_t begin = blockIdx.x * mask.segment_length;
    const int64_t end = min(begin + mask.segment_length, mask.size);
    int64_t own = 0;
#pragma unroll 2
    for (int64_t place = begin + 16 * threadIdx.x; place < end; place += LC_MASK_TILE) {
        own += __popc(read_flags(mask, place, end));
    }
    int64_t all;
    sum_before(own, all);
    if (threadIdx.x == 0) mask.counts[blockIdx.x] = all;
}

// Calls write(filled, tile, places, count) for each tile of the block's segment: `count` elements,
// at `places` from the tile's start, follow `filled` earlier ones.
template <class Write> LC_INLINE void each_tile(const lc_counted_mask &mask, Write write) {
    __shared__ uint16_t places[LC_MASK_TILE];
    if (mask.counts[blockIdx.x] == 0) return;
    int64_t share = 0;
#pragma unroll 4
    for (int segment = threadIdx.x; segment < blockIdx.x; segment += LC_BLOCK) {
        share += mask.counts[segment];
    }
    int64_t filled;
    sum_before(share, filled);

    const int64_t begin = blockIdx.x * mask.segment_length;
    const int64_t end = min(begin + mask.segment_length, mask.size);
#pragma unroll 1
    for (int64_t tile = begin; tile < end; tile += LC_MASK_TILE) {
        unsigned bits = read_flags(mask, tile + 16 * threadIdx.x, end);
        int count;
        int slot = sum_before(__popc(bits), count); // its barriers also end the last tile's reads
        for (; bits; bits &= bits - 1) places[slot++] = 16 * threadIdx.x + __ffs(bits) - 1;
        __syncthreads();
        write(filled, tile, places, count);
        filled += count;
    }
}

// Neighbouring threads write neighbouring elements, and each has several reads under way.
template <lc_dtype D> LC_KERNEL compact(LC_ARGUMENTS lc_compact_job job) {
    constexpr int at_once = sizeof(stored<D>) <= 4 ? 8 : 32 / sizeof(stored<D>);
    each_tile(job.mask, [&](int64_t filled, int64_t tile, const uint16_t *places, int count) {
        const stored<D> *from = (const stored<D> *)job.from + tile;
        stored<D> *out = (stored<D> *)job.out + filled;
#pragma unroll 1
        for (int first = threadIdx.x; first < count; first += at_once * LC_BLOCK) {
            stored<D> values[at_once];
#pragma unroll
            for (int i = 0; i < at_once; i++) {
                values[i] = from[places[min(first + i * LC_BLOCK, count - 1)]];
            }
#pragma unroll
            for (int i = 0; i < at_once; i++) {
                if (first + i * LC_BLOCK < count) out[first + i * LC_BLOCK] = values[i];
            }
        }
    });
}

LC_KERNEL find_positions(LC_ARGUMENTS lc_compact_job job, LC_ARGUMENTS lc_divisor by_inner,
                         LC_ARGUMENTS lc_divisor by_extent) {
    each_tile(job.mask, [&](int64_t filled, int64_t tile, const uint16_t *places, int count) {
#pragma unroll 1
        for (int i = threadIdx.x; i < count; i += LC_BLOCK) {
            const int64_t row = quotient(tile + places[i], by_inner);
            ((int64_t *)job.out)[filled + i] = row - quotient(row, by_extent) * job.extent + 1;
        }
    });
}
