// What the kernels of cu.compile are made of. ops/compile/program.h says what they do.
//
// A block has some rows, and a power of two of threads, its lanes, for each. In a round of the loop
// a lane makes several trips, and in each takes a pack of neighbouring elements.
#pragma once

#include "kernels/compile_folds.cuh"
#include "kernels/elementwise_rows.cuh"
#include "kernels/random.cuh"

template <int Words> struct fused_arguments {
    lc_fused_head head;
    uint64_t words[Words];
};

#define LC_EACH_TRIP _Pragma("unroll") for (int t = 0; t < span.trips; t++)
#define LC_EACH_ELEMENT _Pragma("unroll") for (int k = 0; k < form::pack; k++)

// Some trips that a lane makes together. If they are whole, none needs a test for the loop's end.
template <int Trips, bool IsWhole> struct trip_span {
    static constexpr int trips = Trips;
    static constexpr bool is_whole = IsWhole;
};

// A place's position along each of some axes.
template <int Rank, class Index>
LC_INLINE void split_up(Index place, const lc_divisor *axes, Index *at) {
#pragma unroll
    for (int axis = 0; axis < Rank - 1; axis++) {
        const Index outer = quotient(place, axes[axis]);
        at[axis] = place - outer * (Index)axes[axis].extent;
        place = outer;
    }
    if constexpr (Rank > 0) at[Rank - 1] = place;
}

template <class Form> struct thread_place {
    using form = Form;
    using index = typename Form::index;

    const lc_fused_head &head;
    int lane;
    int block_of_rows, split;
    index row; // the first, for a thread that has none
    bool has_row;
    index at[Form::row_rank + 1];
    mutable int meetings = 0; // of its cluster

    LC_INLINE explicit thread_place(const lc_fused_head &given) : head(given) {
        const int low_bits = Form::is_across ? head.width_bits : head.lane_bits;
        const int low = threadIdx.x & ((1 << low_bits) - 1);
        const int high = threadIdx.x >> low_bits;
        lane = Form::is_across ? high : low;
        block_of_rows = blockIdx.x;
        split = 0;
        if constexpr (Form::is_clustered) join_cluster();
        if constexpr (Form::is_map || Form::is_split || Form::is_clustered) {
            block_of_rows = Form::row_rank ? quotient((int32_t)blockIdx.x, head.splits) : 0;
            split = blockIdx.x - block_of_rows * splits();
        }
        row = ((index)block_of_rows << head.width_bits) + (Form::is_across ? low : high);
        has_row = row < (index)head.rows;
        row = has_row ? row : 0;
        split_up<Form::row_rank>(row, head.axes + Form::loop_rank, at);
        if constexpr (Form::band > 1) at[0] = min(at[0] * Form::band, (index)head.last_band);
    }

    LC_INLINE int splits() const { return (int)head.splits.extent; }
    LC_INLINE bool leads() const {
        return has_row && lane == 0 && (!Form::is_clustered || split == 0);
    }

    // This many neighbouring lanes take neighbouring packs, and go on from there in their next
    // trip. Where it is a constant, so are the trips' offsets.
    LC_INLINE int team() const {
        return Form::is_across ? 1 : Form::is_wide ? 32 : 1 << head.lane_bits;
    }

    // A round is known by the position of the lane's first element in it.
    LC_INLINE index first_round() const {
        const int in_team = lane & (team() - 1);
        const index teams_start = ((index)split << head.lane_bits) + (lane - in_team);
        return (teams_start * Form::trips + in_team) * Form::pack;
    }

    template <class Body> LC_INLINE void one_round(const Body &body) const {
        body(trip_span<Form::trips, false>{}, first_round());
    }

    // The last round goes a trip at a time, which keeps its code short.
    template <class Body> LC_INLINE void each_round(const Body &body) const {
        const index length = has_row ? (index)head.length : 0;
        const index next_trip = Form::pack * team();
        const index next_round = ((index)splits() * Form::trips * Form::pack) << head.lane_bits;
        const index last_whole = length - (Form::trips - 1) * next_trip - Form::pack;
        index round = first_round();
#pragma unroll 1
        for (; round <= last_whole; round += next_round) {
            body(trip_span<Form::trips, true>{}, round);
        }
#pragma unroll 1
        for (; round < length; round += next_trip) body(trip_span<1, false>{}, round);
    }

    struct elements {
        index first;
        int count;
        index at[Form::loop_rank];
    };

    template <class Span> LC_INLINE elements trip(Span, index round, int number) const {
        elements taken;
        taken.first = round + number * Form::pack * team();
        const index left = (has_row ? (index)head.length : 0) - taken.first;
        taken.count = Span::is_whole    ? Form::pack
                      : left <= 0       ? 0
                      : Form::is_ragged ? (int)min(left, (index)Form::pack)
                                        : Form::pack;
        split_up<Form::loop_rank>(taken.first, head.axes, taken.at);
        return taken;
    }
};

template <lc_dtype D> LC_INLINE stored<D> constant(const uint64_t *words) {
    union {
        uint64_t words[2];
        stored<D> value;
    } both = {{words[0], sizeof(stored<D>) > sizeof(uint64_t) ? words[1] : 0}};
    return both.value;
}

template <lc_dtype From, lc_dtype To> LC_INLINE stored<To> convert(stored<From> value) {
    return element<To>::from(value_of<From>(value));
}

template <class Op, lc_dtype D, lc_dtype Result, class T>
LC_INLINE stored<Result> apply(T x, T y, T z) {
    return Op::template apply<D, stored<Result>>(x, y, z);
}

template <class Op, lc_dtype D, lc_dtype Result, class T>
__device__ __noinline__ stored<Result> call(T x, T y, T z) {
    return apply<Op, D, Result>(x, y, z);
}

// Reads neighbouring elements, or with a step of 0 one element for all.
template <int Step, class T, int N> LC_INLINE void load(T (&values)[N], const T *from, int count) {
    pack<T, N> whole = {};
    if (Step == 0 || N == 1) {
        if (count > 0) whole.at[0] = *from;
    } else if (count == N) {
        whole = *(const pack<T, N> *)from;
    } else {
#pragma unroll
        for (int k = 0; k < N - 1; k++) {
            if (k < count) whole.at[k] = from[k];
        }
    }
#pragma unroll
    for (int k = 0; k < N; k++) values[k] = whole.at[k * Step];
}

template <class T, int N> LC_INLINE void store(const T (&values)[N], T *to, int count) {
    pack<T, N> whole;
#pragma unroll
    for (int k = 0; k < N; k++) whole.at[k] = values[k];
    if (count == N) {
        *(pack<T, N> *)to = whole;
        return;
    }
#pragma unroll
    for (int k = 0; k < N - 1; k++) {
        if (k < count) to[k] = values[k];
    }
}

// An index is the user's. One out of range gives 0, as in cu.take's own kernel.
template <class T>
LC_INLINE T gather(bool is_wanted, const T *source, int64_t index, const uint64_t *words) {
    const int64_t extent = (int64_t)words[LC_WORD_EXTENT];
    const int64_t position = index < 0 ? index + extent : index - 1;
    return is_wanted && (uint64_t)position < (uint64_t)extent
               ? source[position * (int64_t)words[LC_WORD_INNER]]
               : T{};
}

// The random values from one of a draw's own on. Several start at a multiple of their count.
template <lc_distribution Kind, lc_dtype D, int Step, int N>
LC_INLINE void draw_run(stored<D> (&values)[N], const uint64_t *words, int64_t offset) {
    constexpr int in_block = sizeof(lc_philox_block) / sizeof(stored<D>);
    constexpr int distinct = Step ? N : 1;
    const lc_random_arguments job = {nullptr,
                                     0,
                                     words[LC_WORD_SEED],
                                     words[LC_WORD_DRAW],
                                     words[LC_WORD_LOW],
                                     words[LC_WORD_SPAN],
                                     words[LC_WORD_REJECT],
                                     (int)words[LC_WORD_DIGITS]};
    const uint64_t first = words[0] + offset;
    stored<D> block[in_block];
#pragma unroll
    for (int k = 0; k < distinct; k++) {
        if (k % in_block == 0)
            draw_block<Kind>(job, job.seed, job.draw, (first + k) / in_block, job.digits, block);
        const int place = distinct >= in_block ? k % in_block : (first + k) % in_block;
        values[k] = block[0];
#pragma unroll
        for (int i = 1; i < in_block; i++) values[k] = i == place ? block[i] : values[k];
    }
#pragma unroll
    for (int k = distinct; k < N; k++) values[k] = values[0];
}

template <lc_distribution Kind, lc_dtype D>
LC_INLINE stored<D> draw_one(const uint64_t *words, int64_t offset) {
    stored<D> value[1];
    draw_run<Kind, D, 0>(value, words, offset);
    return value[0];
}
