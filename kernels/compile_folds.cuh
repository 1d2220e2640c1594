// The reductions in a kernel of cu.compile. Every lane of a row ends with the row's total, and the
// order of the folds depends on the launch's shape alone.
#pragma once

#include "kernels/reduce.cuh"
#include "ops/compile/portable_arguments.h"

template <class A> LC_INLINE A from_lane(A value, int mask) {
    if constexpr (is_pair<A>) {
        return {from_lane(value.re, mask), from_lane(value.im, mask)};
    } else {
        return __shfl_xor_sync(~0U, value, mask);
    }
}

// Folds the values of the threads of a warp whose numbers differ in bits [low, high).
template <class Op> LC_INLINE typename Op::A fold_in_warp(typename Op::A total, int low, int high) {
#pragma unroll
    for (int bit = 0; bit < 5; bit++) {
        if (bit >= low && bit < high) total = Op::fold(total, from_lane(total, 1 << bit));
    }
    return total;
}

template <int Count> LC_INLINE lc_total *meeting_place() {
    __shared__ __align__(16) lc_total totals[Count];
    return totals;
}

template <class Op, class Place>
LC_INLINE typename Op::A fold_row(typename Op::A total, const Place &place) {
    using A = typename Op::A;
    using form = typename Place::form;
    const int lane_bits = place.head.lane_bits;
    const int low = form::is_across ? place.head.width_bits : 0;
    total = fold_in_warp<Op>(total, low, low + lane_bits);
    if (lane_bits == 0 || low + lane_bits <= 5) return total;
    A *totals = (A *)meeting_place < form::is_across ? form::block : 32 > ();
    const int warp = threadIdx.x / 32;
    __syncthreads();
    if (form::is_across) totals[threadIdx.x] = total;
    if (!form::is_across && threadIdx.x % 32 == 0) totals[warp] = total;
    __syncthreads();
    if constexpr (form::is_across) {
        const int apart = max(1 << low, 32);
        total = totals[threadIdx.x & (apart - 1)];
        for (int i = apart; i < blockDim.x; i += apart)
            total = Op::fold(total, totals[i + (threadIdx.x & (apart - 1))]);
        return total;
    } else {
        const int mask = (1 << (lane_bits - 5)) - 1;
        return fold_in_warp<Op>(totals[(warp & ~mask) + (threadIdx.x & mask)], 0, lane_bits - 5);
    }
}

// No block may write to another's shared memory before that one has started.
LC_INLINE void join_cluster() {
#if __CUDA_ARCH__ >= 900
    __cluster_barrier_arrive_relaxed();
#endif
}

// Each block sends its total to all. Two mailboxes take turns, since a block may still be reading
// one when another has its next total ready.
template <class Op, class Place>
LC_INLINE typename Op::A fold_cluster(typename Op::A total, const Place &place) {
#if __CUDA_ARCH__ >= 900
    using A = typename Op::A;
    lc_total *mailboxes = meeting_place<2 * LC_LARGEST_CLUSTER>();
    A *totals = (A *)(mailboxes + place.meetings % 2 * LC_LARGEST_CLUSTER);
    if (place.meetings++ == 0) __cluster_barrier_wait();
    if (threadIdx.x < place.splits()) {
        *(A *)__cluster_map_shared_rank(totals + place.split, threadIdx.x) = total;
    }
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
    total = totals[0];
    for (int block = 1; block < place.splits(); block++) total = Op::fold(total, totals[block]);
#endif
    return total;
}

// One reduction, the `Number`th of its stage.
template <class Op, uint64_t Identity, lc_finish Finish, bool Rescues, int Number> struct folding {
    using A = typename Op::A;
    static constexpr bool rescues = Rescues;
    static constexpr int words = sizeof(A) / sizeof(lc_word);

    A total, result;
    double p, q = 1;

    LC_INLINE explicit folding(const uint64_t *given) : p(__longlong_as_double(given[0])) {}

    LC_INLINE void clear() {
        total_words<A> both;
        both.total.words[0].bits = Identity;
        both.total.words[1].bits = 0;
        total = both.value;
    }

    LC_INLINE void add(stored<Op::X> x, stored<Op::Y> y, stored<Op::X> first, int64_t position) {
        total = Op::fold(total, Op::term(input_of<Op::X>(x), input_of<Op::Y>(y),
                                         input_of<Op::X>(first), position, p, q));
    }

    template <class Place> LC_INLINE void meet(const Place &place) {
        total = fold_row<Op>(total, place);
        if constexpr (Place::form::is_clustered) total = fold_cluster<Op>(total, place);
    }

    LC_INLINE void finish() {
        total_words<A> made = {total};
#pragma unroll
        for (int i = 0; i < words; i++) {
            made.total.words[i] = lc_finish_word(made.total.words[i], Finish, p, q);
            if (words == 1 || q == 1) continue;
            const total_words<A> earlier = {result};
            if (lc_is_finite(earlier.total.words[i].real))
                made.total.words[i] = earlier.total.words[i];
        }
        result = made.value;
    }

    // Whether the result is to be computed again. If so, it sets the scale for that.
    LC_INLINE bool rescale() {
        if constexpr (Rescues) {
            const total_words<A> made = {result};
            const double parts[2] = {made.total.words[0].real, made.total.words[words - 1].real};
            const double scale = lc_rescue_scale(parts, words, Finish);
            q = scale == 0 ? 1 : scale;
        }
        return q != 1;
    }

    // Where a block's total for the row is put. The one after the last block's is for the result.
    template <class Place> LC_INLINE A *partial(const Place &place, int split) const {
        const int64_t own = (int64_t)place.row * Place::form::folds + Number;
        return (A *)((lc_total *)place.head.scratch->words + own * (place.splits() + 1) + split);
    }

    template <class Place> LC_INLINE void collect(const Place &place) {
        clear();
#pragma unroll 4
        for (int split = place.lane; split < place.splits(); split += 1 << place.head.lane_bits) {
            total = Op::fold(total, load_partial(partial(place, split)));
        }
        meet(place);
    }
};

template <class Place> LC_INLINE bool arrives_last(const Place &place) {
    unsigned *arrivals = &place.head.scratch->arrivals[place.block_of_rows];
    const unsigned last = place.splits() - 1;
    __threadfence();
    __syncthreads();
    const bool is_last = __syncthreads_or(threadIdx.x == 0 && atomicInc(arrivals, last) == last);
    __threadfence();
    return is_last;
}

// The block that finishes last folds all blocks' totals, and goes on alone. A rescue is a second
// launch, which nearly always finds nothing to do but go on.
template <class Place, class Pass, class... Folds>
LC_INLINE bool fold_split(const Place &place, const Pass &pass, Folds &...folds) {
    constexpr bool rescues = (Folds::rescues || ...);
    if (rescues && place.head.attempt == 1) {
        ((folds.result = *folds.partial(place, place.splits())), ...);
        if (!__syncthreads_or((folds.rescale() | ...))) return place.split == 0;
    }
    (folds.clear(), ...);
    pass();
    (folds.meet(place), ...);
    if (place.leads()) ((*folds.partial(place, place.split) = folds.total), ...);
    if (!arrives_last(place)) return false;
    (folds.collect(place), ...);
    (folds.finish(), ...);
    if (!rescues || place.head.attempt == 1) return true;
    if (place.leads()) ((*folds.partial(place, place.splits()) = folds.result), ...);
    return false;
}

// Runs a pass, and gives its reductions their results. False if the block has no more to do.
template <class Place, class Pass, class... Folds>
LC_INLINE bool fold_all(const Place &place, const Pass &pass, Folds &...folds) {
    if constexpr (Place::form::is_split) {
        return fold_split(place, pass, folds...);
    } else {
        constexpr bool rescues = (Folds::rescues || ...);
#pragma unroll 1
        for (int attempt = 0;; attempt++) {
            (folds.clear(), ...);
            pass();
            (folds.meet(place), ...);
            (folds.finish(), ...);
            if (!rescues || attempt == 1 || !__syncthreads_or((folds.rescale() | ...))) return true;
        }
    }
}
