// Counts the digits of long rows' keys, a thread a digit: to sort them, and to select by rank.
#pragma once

#include "kernels/sort.cuh"

static_assert(LC_BLOCK == LC_DIGITS, "each thread looks after one digit");

template <class Key> LC_INLINE int digit_of(Key key, int place) {
    return (int)(key >> 8 * place) & (LC_DIGITS - 1);
}

// The sum of the counts of the threads before this one.
template <class Count> LC_INLINE Count sum_before(Count count) {
    __shared__ Count warp_sums[LC_BLOCK / 32];
    Count sum = count;
#pragma unroll
    for (int gap = 1; gap < 32; gap *= 2) {
        const Count earlier = __shfl_up_sync(~0U, sum, gap);
        if (threadIdx.x % 32 >= gap) sum += earlier;
    }
    __syncthreads();
    if (threadIdx.x % 32 == 31) warp_sums[threadIdx.x / 32] = sum;
    __syncthreads();
    for (int warp = 0; warp < threadIdx.x / 32; warp++) sum += warp_sums[warp];
    return sum - count;
}

// Calls take(key) for each element of the block's share of its row.
template <class Bits, class Take>
LC_INLINE void each_key(const lc_radix_arguments &pass, int64_t row, const Take &take) {
    constexpr int loads = 8;
    const int64_t begin = (blockIdx.x - row * pass.shares) * pass.share;
    const int count = (int)min(pass.share, pass.job.length - begin);
    const Bits *from = (const Bits *)pass.job.from + row * pass.job.length + begin;
    int i = threadIdx.x;
    for (; i + (loads - 1) * LC_BLOCK < count; i += loads * LC_BLOCK) {
        Bits elements[loads];
#pragma unroll
        for (int k = 0; k < loads; k++) elements[k] = from[i + k * LC_BLOCK];
#pragma unroll
        for (int k = 0; k < loads; k++) take(key_of(elements[k], pass.job.order));
    }
    for (; i < count; i += LC_BLOCK) take(key_of(from[i], pass.job.order));
}

template <class Bits> LC_KERNEL count_digits(LC_ARGUMENTS lc_radix_arguments pass) {
    constexpr int places = sizeof(Bits);
    __shared__ unsigned counts[places][LC_DIGITS];
    const int64_t row = blockIdx.x / (unsigned)pass.shares;
    for (int place = 0; place < places; place++) counts[place][threadIdx.x] = 0;
    __syncthreads();
    each_key<Bits>(pass, row, [&](key_for<Bits> key) {
#pragma unroll
        for (int place = 0; place < places; place++) {
            atomicAdd(&counts[place][digit_of(key, place)], 1);
        }
    });
    __syncthreads();
    for (int place = 0; place < places; place++) {
        const uint64_t count = counts[place][threadIdx.x];
        if (count) atomicAdd(&pass.totals[(row * places + place) * LC_DIGITS + threadIdx.x], count);
    }
}

// The leading digits of a rank's key that the passes so far have settled.
template <class Key>
LC_INLINE Key settled_digits(const uint64_t *totals, int passes, uint64_t rank) {
    __shared__ int chosen;
    __shared__ uint64_t before_chosen;
    Key digits = 0;
    for (int pass = 0; pass < passes; pass++) {
        const uint64_t count = totals[pass * LC_MOST_SELECTED * LC_DIGITS + threadIdx.x];
        const uint64_t before = sum_before(count);
        if (rank - before < count) {
            chosen = threadIdx.x;
            before_chosen = before;
        }
        __syncthreads();
        digits = digits << 8 | chosen;
        rank -= before_chosen;
    }
    return digits;
}

// Counts the next digit of the keys that start as the wanted ranks' do. Past the last digit, it
// writes those ranks' values.
template <class Bits> LC_KERNEL select_digit(LC_ARGUMENTS lc_radix_arguments pass) {
    using Key = key_for<Bits>;
    static_assert(LC_MOST_SELECTED == 2, "they are called low and high");
    __shared__ unsigned counts[LC_MOST_SELECTED][LC_DIGITS];
    const lc_sort_job &job = pass.job;
    const int64_t row = blockIdx.x / (unsigned)pass.shares;
    uint64_t *totals = pass.totals + row * sizeof(Bits) * LC_MOST_SELECTED * LC_DIGITS;
    const Key low = settled_digits<Key>(totals, pass.pass, job.first);
    const Key high = settled_digits<Key>(totals + LC_DIGITS, pass.pass, job.first + job.count - 1);
    if (pass.pass == sizeof(Bits)) {
        if (threadIdx.x >= job.count) return;
        const uint64_t bits = lc_element_of_key(threadIdx.x ? high : low, job.order);
        ((Bits *)job.values)[row * job.count + threadIdx.x] = (Bits)bits;
        return;
    }
    const int place = sizeof(Bits) - 1 - pass.pass;
    counts[0][threadIdx.x] = 0;
    counts[1][threadIdx.x] = 0;
    __syncthreads();
    each_key<Bits>(pass, row, [&](Key key) {
        const Key leading = key >> 8 * place >> 8;
        if (leading == low || leading == high) {
            atomicAdd(&counts[leading != low][digit_of(key, place)], 1);
        }
    });
    __syncthreads();
    for (int rank = 0; rank < LC_MOST_SELECTED; rank++) {
        const uint64_t count = counts[rank && high != low][threadIdx.x];
        const int own = (pass.pass * LC_MOST_SELECTED + rank) * LC_DIGITS + threadIdx.x;
        if (count) atomicAdd(&totals[own], count);
    }
}
