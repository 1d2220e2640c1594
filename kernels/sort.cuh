// Sorts rows that fit in a block's shared memory, and searches sorted ones.
#pragma once

#include "kernels/common.cuh"
#include "ops/sort/portable.h"

template <class Bits> using key_for = either<sizeof(Bits) == 8, uint64_t, uint32_t>;

template <class Bits> LC_INLINE key_for<Bits> key_of(Bits bits, const lc_order &order) {
    if constexpr (sizeof(Bits) == 8) {
        return lc_wide_key(bits, order);
    } else {
        return lc_narrow_key(bits, order);
    }
}

// A bitonic network over rows that are padded to 2^row_bits. Positions break ties, which makes it
// stable, and keeps the padding last.
template <class Bits> LC_KERNEL sort_short(LC_ARGUMENTS lc_sort_job job, int row_bits) {
    using Key = key_for<Bits>;
    __shared__ Key keys[LC_SHORT_TILE];
    __shared__ uint16_t positions[LC_SHORT_TILE];
    const int in_row = (1 << row_bits) - 1;
    const int64_t first_row = (int64_t)blockIdx.x * (LC_SHORT_TILE >> row_bits);
    const int used = (int)min((job.rows - first_row) << row_bits, (int64_t)LC_SHORT_TILE);
    const Bits *from = (const Bits *)job.from + first_row * job.length;
    for (int i = threadIdx.x; i < used; i += LC_BLOCK) {
        const int position = i & in_row;
        const int place = (i >> row_bits) * (int)job.length + position;
        keys[i] = position < job.length ? key_of(from[place], job.order) : ~Key{};
        positions[i] = position;
    }
    for (int run = 1; run <= in_row; run *= 2) {
        for (int gap = run; gap > 0; gap /= 2) {
            __syncthreads();
            for (int pair = threadIdx.x; pair < used / 2; pair += LC_BLOCK) {
                const int low = 2 * pair - (pair & (gap - 1));
                const int high = gap == run ? low ^ (2 * run - 1) : low + gap;
                const Key low_key = keys[low], high_key = keys[high];
                if (low_key < high_key) continue;
                const uint16_t low_position = positions[low], high_position = positions[high];
                if (low_key == high_key && low_position < high_position) continue;
                keys[low] = high_key;
                keys[high] = low_key;
                positions[low] = high_position;
                positions[high] = low_position;
            }
        }
    }
    __syncthreads();
    for (int i = threadIdx.x; i < used; i += LC_BLOCK) {
        const int row = i >> row_bits;
        const int kept = (i & in_row) - (int)job.first;
        if (kept < 0 || kept >= job.count) continue;
        const int64_t place = (first_row + row) * job.count + kept;
        if (job.values) ((Bits *)job.values)[place] = from[row * (int)job.length + positions[i]];
        if (job.positions) job.positions[place] = positions[i] + 1;
    }
}

LC_KERNEL search_sorted(LC_ARGUMENTS lc_search_job job) {
    const int64_t i = thread_number();
    if (i >= job.count) return;
    const uint64_t key = lc_key_at(job.values, i, job.values_dtype, job.kind);
    int64_t found;
    lc_search(&job, &key, 1, &found);
    job.out[i] = found;
}
