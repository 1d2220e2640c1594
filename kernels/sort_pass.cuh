// One pass of a radix sort, which reads and writes each element once (Adinets and Merrill,
// "Onesweep", 2022). A block orders its tile by one digit in shared memory, and learns where each
// digit's run goes from the blocks before it, while they are still running.
#pragma once

#include "kernels/sort_digits.cuh"

// The lanes of a warp that have the same digit. It is quicker than the instruction for that.
LC_INLINE unsigned lanes_with(int digit) {
    unsigned lanes = ~0U;
#pragma unroll
    for (int bit = 1; bit < LC_DIGITS; bit *= 2) {
        const bool is_set = digit & bit;
        const unsigned set = __ballot_sync(~0U, is_set);
        lanes &= is_set ? set : ~set;
    }
    return lanes;
}

// Counts each lane's digit. Returns how many the warp has had before it with the same one.
LC_INLINE unsigned rank_in_warp(int digit, unsigned *counts) {
    const unsigned lanes = lanes_with(digit);
    const unsigned earlier = __popc(lanes & ((1U << threadIdx.x % 32) - 1));
    unsigned before = 0;
    if (earlier == 0) before = atomicAdd(&counts[digit], __popc(lanes));
    return __shfl_sync(~0U, before, __ffs(lanes) - 1) + earlier;
}

// What a tile tells later ones of a digit: first its own count, and then where its run ends. The
// low byte says which, and in what pass, so the words need no clearing between passes.
struct progress_of_digit {
    volatile uint64_t *word;
    int pass;

    LC_INLINE void tell_count(uint64_t count) const { *word = count << 8 | (2 * pass + 1); }
    LC_INLINE void tell_end(uint64_t end) const { *word = end << 8 | (2 * pass + 2); }

    LC_INLINE uint64_t await_start() const {
        uint64_t start = 0;
        for (volatile const uint64_t *earlier = word - LC_DIGITS;;) {
            const uint64_t told = *earlier;
            const int stage = (int)(told & 255) - 2 * pass;
            if (stage <= 0) continue;
            start += told >> 8;
            if (stage == 2) return start;
            earlier -= LC_DIGITS;
        }
    }
};

// Blocks take tiles in the order that they start, so none waits for one that has not.
LC_INLINE unsigned take_tile(unsigned *started) {
    __shared__ unsigned number;
    if (threadIdx.x == 0) number = atomicAdd(started, 1);
    __syncthreads();
    return number;
}

template <class Bits, int PositionBytes>
__global__ void __launch_bounds__(LC_BLOCK, 3) radix_pass(LC_ARGUMENTS lc_radix_arguments pass) {
    using Position = either<PositionBytes == 8, uint64_t, uint32_t>;
    constexpr int items = LC_RADIX_ITEMS(sizeof(Bits), PositionBytes);
    constexpr int tile = items * LC_BLOCK, warps = LC_BLOCK / 32;
    __shared__ union {
        Bits elements[tile];
        Position positions[PositionBytes ? tile : 1];
    } ordered;
    __shared__ unsigned counts[warps][LC_DIGITS];
    __shared__ int64_t shifts[LC_DIGITS]; // from a place in the tile to one in the row

    const lc_sort_job &job = pass.job;
    const int warp = threadIdx.x / 32;
    for (int i = 0; i < warps; i++) counts[i][threadIdx.x] = 0;
    const unsigned number = take_tile(pass.started + pass.pass);
    const int64_t row = number / (unsigned)pass.shares;
    const int64_t begin = (number - row * pass.shares) * tile;
    const int used = (int)min((int64_t)tile, job.length - begin);
    const int first = warp * 32 * items + threadIdx.x % 32;
    const int64_t source = row * job.length + begin + first;
    const auto digit_in = [&](Bits bits) { return digit_of(key_of(bits, job.order), pass.pass); };

    // Places past the row's end count as the last digit, and so stay at the end of the tile.
    Bits elements[items];
    unsigned places[items]; // with the digit in the low byte, until its run's start is known
#pragma unroll
    for (int i = 0; i < items; i++) {
        elements[i] = first + 32 * i < used ? ((const Bits *)pass.from[0])[source + 32 * i] : 0;
    }
#pragma unroll
    for (int i = 0; i < items; i++) {
        const int digit = first + 32 * i < used ? digit_in(elements[i]) : LC_DIGITS - 1;
        places[i] = rank_in_warp(digit, counts[warp]) << 8 | digit;
    }
    __syncthreads();

    const progress_of_digit progress = {pass.progress + (int64_t)number * LC_DIGITS + threadIdx.x,
                                        pass.pass};
    unsigned count = 0;
    for (int i = 0; i < warps; i++) count += counts[i][threadIdx.x];
    if (begin > 0) progress.tell_count(count);
    const unsigned start_in_tile = sum_before(count);
    for (unsigned i = 0, start = start_in_tile; i < warps; i++) {
        const unsigned size = counts[i][threadIdx.x];
        counts[i][threadIdx.x] = start;
        start += size;
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < items; i++) {
        places[i] = (places[i] >> 8) + counts[warp][places[i] & 255];
        ordered.elements[places[i]] = elements[i];
    }

    Position positions[items];
#pragma unroll
    for (int i = 0; PositionBytes && i < items; i++) {
        const bool is_stored = pass.pass > 0 && first + 32 * i < used;
        positions[i] = is_stored ? ((const Position *)pass.from[1])[source + 32 * i]
                                 : (Position)(begin + first + 32 * i);
    }
    const uint64_t *totals = pass.totals + (row * sizeof(Bits) + pass.pass) * LC_DIGITS;
    const uint64_t start = begin > 0 ? progress.await_start() : sum_before(totals[threadIdx.x]);
    progress.tell_end(start + count);
    const bool is_last = pass.pass == sizeof(Bits) - 1;
    shifts[threadIdx.x] = (int64_t)start - start_in_tile - (is_last ? job.first : 0);
    __syncthreads();

    const uint64_t kept = is_last ? job.count : job.length;
    Bits *to = (Bits *)(is_last ? job.values : pass.to[0]);
    uint8_t digits[items];
#pragma unroll
    for (int i = 0; i < items; i++) {
        const int place = threadIdx.x + i * LC_BLOCK;
        const Bits bits = ordered.elements[place];
        digits[i] = digit_in(bits);
        const uint64_t rank = shifts[digits[i]] + place;
        if (to && place < used && rank < kept) to[row * kept + rank] = bits;
    }
    if constexpr (PositionBytes > 0) {
        __syncthreads();
#pragma unroll
        for (int i = 0; i < items; i++) ordered.positions[places[i]] = positions[i];
        __syncthreads();
#pragma unroll
        for (int i = 0; i < items; i++) {
            const int place = threadIdx.x + i * LC_BLOCK;
            const uint64_t rank = shifts[digits[i]] + place;
            if (place >= used || rank >= kept) continue;
            if (is_last) {
                job.positions[row * kept + rank] = (int64_t)ordered.positions[place] + 1;
            } else {
                ((Position *)pass.to[1])[row * kept + rank] = ordered.positions[place];
            }
        }
    }
}
