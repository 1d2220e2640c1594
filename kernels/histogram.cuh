// A sample's range, even edges over it, and its counts.
#pragma once

#include "kernels/common.cuh"
#include "ops/histogram/portable_arguments.h"

// Calls take(x) for this thread's share of the elements.
template <lc_dtype D, class Take>
LC_INLINE void each_element(const lc_gpu_sample &sample, Take take) {
    using T = stored<D>;
    constexpr int N = 16 / sizeof(T);
    constexpr int loads = 4;
    constexpr int tile = loads * LC_BLOCK * N;
    const int64_t tiles = sample.packed ? sample.layout.size / tile : 0;
#pragma unroll 1
    for (int64_t index = blockIdx.x; index < tiles; index += gridDim.x) {
        const auto *from =
            (const pack<T, N> *)((const T *)sample.data + index * tile) + threadIdx.x;
        pack<T, N> packs[loads];
#pragma unroll
        for (int i = 0; i < loads; i++) packs[i] = from[i * LC_BLOCK];
#pragma unroll
        for (int i = 0; i < loads * N; i++) take(packs[i / N].at[i % N]);
    }
#pragma unroll 1
    for (int64_t index = tiles * tile + thread_number(); index < sample.layout.size;
         index += (int64_t)gridDim.x * LC_BLOCK) {
        int64_t offset[1];
        locate(sample.layout, index, offset);
        take(load_as<T>(sample.data, offset[0], sample.dtype));
    }
}

template <class T> struct span {
    T least = INFINITY;
    T greatest = -INFINITY;
    bool has_nan = false;

    LC_INLINE void cover(T low, T high) {
        least = fmin(least, low);
        greatest = fmax(greatest, high);
        has_nan |= low != low;
    }

    // Thread 0 gets the block's, with NaN at both ends if any has met one.
    LC_INLINE void join_block() {
        __shared__ T lows[LC_BLOCK / 32], highs[LC_BLOCK / 32];
        for (int gap = 16; gap > 0; gap /= 2) {
            cover(__shfl_down_sync(~0U, least, gap), __shfl_down_sync(~0U, greatest, gap));
        }
        if (threadIdx.x % 32 == 0) {
            lows[threadIdx.x / 32] = least;
            highs[threadIdx.x / 32] = greatest;
        }
        const bool is_spoilt = __syncthreads_or(has_nan);
        for (int warp = 0; warp < LC_BLOCK / 32; warp++) cover(lows[warp], highs[warp]);
        if (is_spoilt) least = greatest = NAN;
    }
};

// The last block to finish joins the blocks' spans.
template <lc_dtype D>
LC_KERNEL extremes(LC_ARGUMENTS lc_gpu_sample sample, lc_grid_scratch *scratch, double *out) {
    span<stored<D>> own;
    each_element<D>(sample, [&](stored<D> x) { own.cover(x, x); });
    own.join_block();
    stored<D> *ends = (stored<D> *)scratch->words;
    bool is_last = false;
    if (threadIdx.x == 0) {
        ends[2 * blockIdx.x] = own.least;
        ends[2 * blockIdx.x + 1] = own.greatest;
        __threadfence();
        is_last = atomicInc(&scratch->arrivals[0], gridDim.x - 1) == gridDim.x - 1;
    }
    if (!__syncthreads_or(is_last)) return;
    __threadfence();
    span<stored<D>> all;
    for (int block = threadIdx.x; block < gridDim.x; block += LC_BLOCK) {
        all.cover(__ldcg(&ends[2 * block]), __ldcg(&ends[2 * block + 1]));
    }
    all.join_block();
    if (threadIdx.x > 0) return;
    out[0] = all.least;
    out[1] = all.greatest;
}

LC_KERNEL even_edges(LC_ARGUMENTS lc_edges_job job) {
    const int64_t i = thread_number();
    if (i <= job.bins) store_as(job.out, i, job.dtype, lc_even_edge(&job, i));
}

// The bin of a value whose guess is in doubt. It is apart, since it is seldom needed.
#define LC_SETTLE(name, T) \
    __device__ __noinline__ int32_t settle(T x, const T *edges, int32_t bins, int32_t likely) { \
        return lc_confirm_bin_##name(x, edges, bins, likely); \
    } \
    LC_INLINE int32_t bin_of(T x, T first, T last, const lc_bins &bins) { \
        const int32_t bin = \
            lc_guess_bin_##name(x, first, last, (T)bins.scale, (T)bins.doubt, bins.bins); \
        return bin >= 0 ? bin : settle(x, (const T *)bins.edges, bins.bins, ~bin); \
    }
LC_COMPARED_FLOATS(LC_SETTLE)

LC_INLINE int32_t bin_of(int64_t x, int64_t, int64_t, const lc_bins &bins) {
    return lc_find_bin_int64(x, (const int64_t *)bins.edges, bins.bins);
}

LC_INLINE int32_t bin_of(uint64_t x, uint64_t, uint64_t, const lc_bins &bins) {
    return lc_find_bin_uint64(x, (const uint64_t *)bins.edges, bins.bins);
}

// `counts` starts as zeros.
template <lc_dtype D>
LC_KERNEL histogram(LC_ARGUMENTS lc_gpu_sample sample, LC_ARGUMENTS lc_bins bins,
                    uint64_t *counts) {
    extern __shared__ unsigned of_block[]; // with one more, for the values that are in no bin
    const stored<D> first = ((const stored<D> *)bins.edges)[0];
    const stored<D> last = ((const stored<D> *)bins.edges)[bins.bins];
    if (bins.bins > LC_MOST_SHARED_BINS) {
        each_element<D>(sample, [&](stored<D> x) {
            const int32_t bin = bin_of(x, first, last, bins);
            if (bin < bins.bins) atomicAdd(&counts[bin], 1);
        });
        return;
    }
    for (int bin = threadIdx.x; bin <= bins.bins; bin += LC_BLOCK) of_block[bin] = 0;
    __syncthreads();
    each_element<D>(sample,
                    [&](stored<D> x) { atomicAdd(&of_block[bin_of(x, first, last, bins)], 1); });
    __syncthreads();
    for (int bin = threadIdx.x; bin < bins.bins; bin += LC_BLOCK) {
        if (of_block[bin] > 0) atomicAdd(&counts[bin], of_block[bin]);
    }
}
