// Running totals, in a fixed tree. Long lines are cut into segments, one for each blockIdx.y: a
// first launch finds their totals, and in a second each starts from those before it.
#pragma once

#include "kernels/common.cuh"
#include "ops/scan/portable_arguments.h"

#define LC_TOTAL_STRUCT(name, TERM) \
    struct name { \
        using total = lc_##name##_total; \
        using term = stored<LC_##TERM>; \
        static LC_INLINE total none() { return lc_##name##_none(); } \
        static LC_INLINE total of(term x) { return lc_##name##_of(x); } \
        static LC_INLINE total join(total a, total b) { return lc_##name##_join(a, b); } \
        static LC_INLINE term value(total a) { return lc_##name##_value(a); } \
    };
LC_RUNNING_TOTALS(LC_TOTAL_STRUCT)

constexpr int warps_in_block = LC_BLOCK / 32;

// The value that another of the warp's threads has. All must ask together.
template <class T> LC_INLINE T from_thread(T value, int thread) {
    uint64_t words[sizeof(T) / 8];
    memcpy(words, &value, sizeof value);
    for (uint64_t &word : words) word = __shfl_sync(~0U, word, thread);
    memcpy(&value, words, sizeof value);
    return value;
}

// The threads that work on one line: some lanes in each of one or all of the block's warps.
template <class Op> struct team {
    using total = typename Op::total;

    int lanes, lane;
    int first, spacing; // lane k is the warp's thread first + k * spacing
    int warps, warp;
    int64_t line;

    LC_INLINE team(const lc_scan_arguments &job) {
        const int thread = threadIdx.x % 32;
        const int width = 32 >> job.lane_bits;
        const bool across = job.lines.inner > 1;
        const int slot = across ? thread & (width - 1) : thread >> job.lane_bits;
        lanes = 1 << job.lane_bits;
        lane = across ? thread / width : thread & (lanes - 1);
        first = across ? slot : slot * lanes;
        spacing = across ? width : 1;
        warps = job.shares_lines ? warps_in_block : 1;
        warp = job.shares_lines ? threadIdx.x / 32 : 0;
        line = (job.shares_lines ? blockIdx.x : thread_number() / 32) * width + slot;
    }

    // Joins every lane's first total to `running`, then every lane's second, and so on. Each is
    // replaced by what `running` was before it.
    template <int Count> LC_INLINE void join_lanes(total (&own)[Count], total &running) const {
#pragma unroll 1
        for (int gap = 1; gap < lanes; gap *= 2) {
#pragma unroll
            for (total &through : own) {
                const total earlier = from_thread(through, first + (lane - gap) * spacing);
                if (lane >= gap) through = Op::join(earlier, through);
            }
        }
#pragma unroll
        for (total &through : own) {
            const total previous = from_thread(through, first + (lane - 1) * spacing);
            const total all = from_thread(through, first + (lanes - 1) * spacing);
            through = lane > 0 ? Op::join(running, previous) : running;
            running = Op::join(running, all);
        }
    }

    // Joins every warp's `own`, which all its lanes have. Gives what `running` was before it.
    LC_INLINE total join_warps(total own, total &running) const {
        __shared__ total shown[warps_in_block][32];
        total before = running;
        if (warps == 1) {
            running = Op::join(running, own);
            return before;
        }
        __syncthreads();
        if (lane == 0) shown[warp][first] = own;
        __syncthreads();
#pragma unroll
        for (int other = 0; other < warps_in_block; other++) {
            if (other == warp) before = running;
            running = Op::join(running, shown[other][first]);
        }
        return before;
    }

    // The total of every thread's `own`.
    LC_INLINE total join_threads(total own) const {
        total of_lane[] = {own};
        total of_warp = Op::none();
        total all = Op::none();
        join_lanes(of_lane, of_warp);
        join_warps(of_warp, all);
        return all;
    }

    // The total of some totals in memory.
    LC_INLINE total join_all(const total *totals, int count) const {
        total own = Op::none();
#pragma unroll 8
        for (int i = warp * lanes + lane; i < count; i += warps * lanes) {
            own = Op::join(own, totals[i]);
        }
        return join_threads(own);
    }
};

// A thread's part of a tile: its packs of N elements start `step` elements apart.
template <int N> struct portion {
    int step;
    int left;       // elements in the segment from the first on
    int64_t stride; // between elements
    bool is_packed;

    template <class T>
    LC_INLINE void read(const T *from, T filler, pack<T, N> (&packs)[LC_SCAN_PACKS]) const {
        if (is_packed) {
#pragma unroll
            for (int i = 0; i < LC_SCAN_PACKS; i++)
                packs[i] = *(const pack<T, N> *)(from + i * step);
            return;
        }
#pragma unroll
        for (int i = 0; i < LC_SCAN_PACKS; i++, from += step * stride) {
#pragma unroll
            for (int j = 0; j < N; j++) {
                packs[i].at[j] = i * step + j < left ? from[j * stride] : filler;
            }
        }
    }

    template <class T> LC_INLINE void write(T *out, int i, pack<T, N> values) const {
        if (is_packed) { // as a stream, which leaves the cache to the terms that are yet to be read
            uint4 words;
            memcpy(&words, &values, sizeof words);
            __stcs((uint4 *)(out + i * step), words);
            return;
        }
        out += i * step * stride;
#pragma unroll
        for (int j = 0; j < N; j++) {
            if (i * step + j < left) out[j * stride] = values.at[j];
        }
    }
};

// Plain totals are bound by memory, which needs many blocks at once.
template <class Op, lc_dtype From, lc_dtype To>
__global__ void __launch_bounds__(LC_BLOCK, sizeof(typename Op::total) == 8 ? 3 : 2)
    scan(LC_ARGUMENTS lc_scan_arguments job) {
    using total = typename Op::total;
    constexpr int N = 16 / sizeof(stored<To>);
    const auto total_of = [](stored<From> x) {
        return Op::of(cast<typename Op::term>(value_of<From>(x)));
    };

    const team<Op> mine(job);
    const int64_t inner = job.lines.inner;
    const int64_t outer = inner == 1 ? mine.line : mine.line / inner;
    const int64_t column = mine.line - outer * inner;
    const bool present = outer < job.lines.outer;
    // The second launch starts with what the first read last, which is still in the cache.
    const int segment = job.only_totals ? blockIdx.y : gridDim.y - 1 - blockIdx.y;
    total *totals = (total *)job.totals + mine.line * gridDim.y;
    total running = Op::none();
    if (!job.only_totals && segment > 0) running = mine.join_all(totals, present ? segment : 0);

    const int step = mine.lanes * N;
    const int tile = mine.warps * LC_SCAN_PACKS * step;
    const int own = mine.warp * LC_SCAN_PACKS * step + mine.lane * N; // its start in a tile
    const int64_t begin = segment * job.segment_length;
    const int64_t offset = (begin + own) * inner + column;
    const auto *from =
        (const stored<From> *)job.lines.from + outer * job.lines.from_stride + offset;
    auto *out = (stored<To> *)job.lines.out + outer * job.lines.out_stride + offset;
#pragma unroll 1
    for (int64_t rest = min(job.segment_length, job.lines.extent - begin); rest > 0;
         rest -= tile, from += tile * inner, out += tile * inner) {
        const int left = present ? (int)min(rest, (int64_t)tile) - own : 0;
        const bool is_whole = (LC_SCAN_PACKS - 1) * step + N <= left;
        const portion<N> part = {step, left, inner, job.packed && is_whole};
        pack<stored<From>, N> terms[LC_SCAN_PACKS];
        part.read(from, element<From>::from(Op::value(Op::none())), terms);
        total of_pack[LC_SCAN_PACKS];
#pragma unroll
        for (int i = 0; i < LC_SCAN_PACKS; i++) {
            of_pack[i] = total_of(terms[i].at[0]);
#pragma unroll
            for (int j = 1; j < N; j++) of_pack[i] = Op::join(of_pack[i], total_of(terms[i].at[j]));
        }
        if (job.only_totals) { // order does not matter, so each thread keeps its own
            for (const total &more : of_pack) running = Op::join(running, more);
            continue;
        }
        total of_warp = Op::none();
        mine.join_lanes(of_pack, of_warp);
        const total before_warp = mine.join_warps(of_warp, running);
#pragma unroll
        for (int i = 0; i < LC_SCAN_PACKS; i++) {
            total so_far = Op::join(before_warp, of_pack[i]);
            pack<stored<To>, N> values;
#pragma unroll
            for (int j = 0; j < N; j++) {
                so_far = Op::join(so_far, total_of(terms[i].at[j]));
                values.at[j] = element<To>::from(Op::value(so_far));
            }
            part.write(out, i, values);
        }
    }
    if (!job.only_totals) return;
    const total of_segment = mine.join_threads(running);
    if (present && mine.lane == 0 && mine.warp == 0) totals[segment] = of_segment;
}
