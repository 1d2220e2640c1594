// Direct convolution. A thread keeps a few sums of one row, so that a tap is loaded once for them.
#pragma once

#include "kernels/common.cuh"
#include "ops/convolve/portable.h"

// Adds the terms for results that lie `apart` from each other, from (row, column) of the full one.
template <bool Checks, class T>
LC_INLINE void add_terms(const lc_convolution_job &job, int64_t row, int64_t column, int apart,
                         T (&sums)[LC_SUMS_A_THREAD]) {
    const int64_t last = column + (LC_SUMS_A_THREAD - 1) * apart;
    const lc_tap_range down = lc_taps_between(row, row, job.signal.rows, job.taps.rows);
    const lc_tap_range across = lc_taps_between(last, column, job.signal.columns, job.taps.columns);
    for (int64_t i = down.first; i < down.end; i++) {
        const T *taps = (const T *)job.taps.data + i * job.taps.columns;
        const T *signal = (const T *)job.signal.data + (row - i) * job.signal.columns;
#pragma unroll 4
        for (int64_t j = across.first; j < across.end; j++) {
            const T tap = __ldg(taps + j);
#pragma unroll
            for (int sum = 0; sum < LC_SUMS_A_THREAD; sum++) {
                const int64_t place = column - j + sum * apart;
                if (Checks && (uint64_t)place >= (uint64_t)job.signal.columns) continue;
                sums[sum] += tap * __ldg(signal + place);
            }
        }
    }
}

// A block is rows of 2^width_bits threads, and `tiles` blocks lie side by side.
template <lc_dtype D>
LC_KERNEL convolve(LC_ARGUMENTS lc_convolution_job job, int width_bits, unsigned tiles) {
    using T = stored<D>;
    const int width = 1 << width_bits;
    const int64_t row =
        (int64_t)(blockIdx.x / tiles) * (LC_BLOCK >> width_bits) + (threadIdx.x >> width_bits);
    const int64_t column =
        (int64_t)(blockIdx.x % tiles) * width * LC_SUMS_A_THREAD + (threadIdx.x & (width - 1));
    if (row >= job.out.rows) return;
    T *out = (T *)job.out.data + row * job.out.columns + column;
    unsigned wanted = 0; // a bit a sum
#pragma unroll
    for (int sum = 0; sum < LC_SUMS_A_THREAD; sum++) {
        bool is_wanted = column + sum * width < job.out.columns;
        if constexpr (is_float<D>) {
            if (is_wanted && job.repairs) is_wanted = !isfinite(out[sum * width]);
        }
        wanted |= (unsigned)is_wanted << sum;
    }
    if (!wanted) return;

    T sums[LC_SUMS_A_THREAD] = {};
    const int64_t first = job.left + column;
    const int64_t last = first + (LC_SUMS_A_THREAD - 1) * width;
    const bool is_inside = first >= job.taps.columns - 1 && last < job.signal.columns;
    if (__all_sync(__activemask(), is_inside)) { // both ways give the same bits
        add_terms<false>(job, job.top + row, first, width, sums);
    } else {
        add_terms<true>(job, job.top + row, first, width, sums);
    }
#pragma unroll
    for (int sum = 0; sum < LC_SUMS_A_THREAD; sum++) {
        if (wanted >> sum & 1) out[sum * width] = sums[sum];
    }
}
