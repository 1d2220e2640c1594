// One pass of a radix sort, which reads and writes each element once (Adinets and Merrill,
// "Onesweep", 2022). A block orders its tile by one digit in shared memory, and learns where each
// digit's run goes from the blocks before it, while they are still running.
#pragma once

#include "kernels/sort_digits.cuh"

// The lanes of a warp that have the same digit, found a bit at a time. That is quicker than the
// instruction for it, and from C++ the compiler would take twice as many.
LC_INLINE unsigned lanes_with(unsigned digit) {
    unsigned lanes = ~0U;
#pragma unroll
    for (unsigned bit = 1; bit < LC_DIGITS; bit *= 2) {
        unsigned agreeing;
        asm volatile("{ .reg .pred is_clear;"
                     "  setp.eq.u32 is_clear, %1, 0;"
                     "  vote.sync.ballot.b32 %0, !is_clear, -1;"
                     "  @is_clear not.b32 %0, %0; }"
                     : "=&r"(agreeing)
                     : "r"(digit & bit));
        lanes &= agreeing;
    }
    return lanes;
}

// Counts each lane's digit. Returns how many the warp has had before it with the same one.
LC_INLINE unsigned rank_in_warp(unsigned digit, unsigned *counts) {
    const unsigned lanes = lanes_with(digit);
    const unsigned rank = counts[digit] + __popc(lanes & ((1U << threadIdx.x % 32) - 1));
    __syncwarp();
    if (lanes >> threadIdx.x % 32 == 1) counts[digit] = rank + 1;
    __syncwarp();
    return rank;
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

// Where a block's tile goes, once it is in order.
struct destination {
    int64_t shifts[LC_DIGITS]; // from a place in the tile to one in the result
    unsigned begin, end;       // the places that are kept

    // For the run of one thread's digit, which starts at `place` in the tile and `rank` among the
    // `kept` ones.
    LC_INLINE void add_run(unsigned place, unsigned count, int64_t rank, int64_t kept,
                           int64_t row) {
        shifts[threadIdx.x] = row * kept + rank - place;
        if (count == 0) return;
        if (rank < 0) atomicMax(&begin, place + (unsigned)min(-rank, (int64_t)count));
        if (rank + count > kept) atomicMin(&end, place + (unsigned)max(kept - rank, (int64_t)0));
    }

    template <int Items, class To, class From>
    LC_INLINE void write(To *to, const From *ordered, const uint8_t *digits, To added) const {
        const unsigned first = threadIdx.x - begin;
        const unsigned count = max(end, begin) - begin;
#pragma unroll
        for (int i = 0; i < Items * LC_BLOCK; i += LC_BLOCK) {
            const To value = ordered[threadIdx.x + i] + added;
            To *shifted = to + threadIdx.x + shifts[digits[threadIdx.x + i]];
            if (first + i < count) shifted[i] = value;
        }
    }
};

// A warp's lanes take turns through its stretch of the tile.
template <class T, int Items> LC_INLINE void load_stretch(T (&to)[Items], const T *from, int left) {
#pragma unroll
    for (int i = 0; i < Items; i++) to[i] = 32 * i < left ? from[32 * i] : 0;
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
    __shared__ uint8_t digits[tile];
    __shared__ unsigned counts[warps][LC_DIGITS];
    __shared__ destination to;

    const lc_sort_job &job = pass.job;
    const int warp = threadIdx.x / 32;
    for (int i = 0; i < warps; i++) counts[i][threadIdx.x] = 0;
    const unsigned number = take_tile(pass.started + pass.pass);
    const int64_t row = number / (unsigned)pass.shares;
    const int64_t begin = (number - row * pass.shares) * tile;
    const int used = (int)min((int64_t)tile, job.length - begin);
    const int first = warp * 32 * items + threadIdx.x % 32;
    const int64_t source = row * job.length + begin + first;

    Bits elements[items];
    unsigned places[items]; // with the digit in the low byte, until its run's start is known
    load_stretch(elements, (const Bits *)pass.from[0] + source, used - first);
    if (threadIdx.x == 0) {
        to.begin = 0;
        to.end = used;
    }
    __syncwarp(); // which keeps the loads together
#pragma unroll
    for (int i = 0; i < items; i++) {
        // Places past the row's end take the last digit, and so stay at the end of the tile.
        const unsigned padding = (unsigned)(used - first - 1 - 32 * i) >> 24;
        const unsigned digit = digit_of(key_of(elements[i], job.order), pass.pass) | padding;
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
        const uint8_t digit = places[i];
        places[i] = (places[i] >> 8) + counts[warp][digit];
        ordered.elements[places[i]] = elements[i];
        digits[places[i]] = digit;
    }

    Position positions[items];
    if (PositionBytes && pass.pass > 0) {
        load_stretch(positions, (const Position *)pass.from[1] + source, used - first);
    } else {
#pragma unroll
        for (int i = 0; i < items; i++) positions[i] = (Position)(begin + first) + 32 * i;
    }
    const uint64_t *totals = pass.totals + (row * sizeof(Bits) + pass.pass) * LC_DIGITS;
    const int64_t start = begin > 0 ? progress.await_start() : sum_before(totals[threadIdx.x]);
    progress.tell_end(start + count);
    const bool is_last = pass.pass == sizeof(Bits) - 1;
    to.add_run(start_in_tile, count, is_last ? start - job.first : start,
               is_last ? job.count : job.length, row);
    __syncthreads();

    Bits *values = (Bits *)(is_last ? job.values : pass.to[0]);
    if (values) to.write<items>(values, ordered.elements, digits, Bits{});
    if constexpr (PositionBytes > 0) {
        __syncthreads();
#pragma unroll
        for (int i = 0; i < items; i++) ordered.positions[places[i]] = positions[i];
        __syncthreads();
        if (is_last) {
            to.write<items>(job.positions, ordered.positions, digits, (int64_t)1);
        } else {
            to.write<items>((Position *)pass.to[1], ordered.positions, digits, Position{});
        }
    }
}
