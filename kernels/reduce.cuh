// Reductions, built from ops/reduce/portable.h, in one launch. Each thread folds its share
// of the terms, each block folds its threads in a tree, and the last block to finish folds the
// blocks' totals in a fixed order. No result depends on timing. Floats are folded in float64.
#pragma once

#include "kernels/reduce_narrow.cuh"
#include "ops/reduce/portable_arguments.h"

template <lc_dtype D> struct totals_for {
    static constexpr lc_dtype WIDE = element<D>::accumulator;
    static constexpr lc_dtype RING = is_inexact<D> ? WIDE : LC_UINT64;
    static constexpr lc_dtype MEAN = is_inexact<D> ? WIDE : LC_FLOAT64;
    static constexpr lc_dtype REAL = LC_FLOAT64;
    static constexpr lc_dtype COUNT = LC_INT64;
};

enum second_input { SECOND_NONE, SECOND_SAME, SECOND_MEAN };

// What a term takes an element as.
template <lc_dtype D> using term_input = either<is_complex<D>, lc_complex128, number<D>>;

template <lc_dtype D> LC_INLINE term_input<D> input_of(stored<D> bits) {
    return cast<term_input<D>>(value_of<D>(bits));
}

#define LC_REDUCE_STRUCT(NAME, name, second, total, fold_kind, reals, complexes) \
    template <lc_dtype D> struct reduce_##NAME { \
        static constexpr lc_reduce_op op = LC_REDUCE_##NAME; \
        static constexpr lc_dtype X = D; \
        static constexpr lc_dtype Y = SECOND_##second == SECOND_MEAN ? totals_for<D>::MEAN : D; \
        static constexpr bool has_y = SECOND_##second != SECOND_NONE; \
        using A = stored<totals_for<D>::total>; \
        static LC_INLINE A term(term_input<X> x, term_input<Y> y, term_input<X> first, int64_t i, \
                                double p, double q) { \
            if constexpr (is_complex<D>) { \
                return cast<A>(LC_EXPRESSION(complexes)); \
            } else { \
                return cast<A>(LC_EXPRESSION(reals)); \
            } \
        } \
        static LC_INLINE A fold(A a, A b) { return LC_FOLD_##fold_kind(a, b); } \
    };
LC_REDUCE_OPS(LC_REDUCE_STRUCT)

// A total, and the words that it is made of.
template <class A> union total_words {
    A value;
    lc_total total;
};

// Reads what another block of this launch has written.
template <class A> LC_INLINE A load_partial(const A *partial) {
    if constexpr (is_pair<A>) {
        return {__ldcg(&partial->re), __ldcg(&partial->im)};
    } else {
        return __ldcg(partial);
    }
}

// Folds one thread's share of one result's terms.
template <class Op> struct folder {
    using A = typename Op::A;
    using X = stored<Op::X>;
    using Y = stored<Op::Y>;

    const lc_reduce_arguments &job;
    const X *x;
    const Y *y;
    A total;
    double q;
    X origin; // the first x

    LC_INLINE A term(X left, Y right, int64_t position) const {
        return Op::term(input_of<Op::X>(left), input_of<Op::Y>(right), input_of<Op::X>(origin),
                        position, job.p, q);
    }

    // Folds `Loads` packs, `step` apart. They are folded together before they join the total,
    // which keeps the chain of roundings short.
    template <int N, int Loads> LC_INLINE void fold_packs(int64_t index, int64_t step) {
        const int64_t x_stride = job.reduced.axes[0].strides[1];
        const int64_t y_stride = job.reduced.axes[0].strides[2];
        constexpr int in_y = sizeof(Y) == sizeof(X) ? N : 1; // otherwise y is one value a result
        pack<X, N> xs[Loads];
        pack<Y, in_y> ys[Loads] = {};
#pragma unroll
        for (int i = 0; i < Loads; i++) {
            xs[i] = ((const pack<X, N> *)x)[(index + i * step) * x_stride];
            if (!Op::has_y) continue;
            if (y_stride) {
                ys[i] = ((const pack<Y, in_y> *)y)[(index + i * step) * y_stride];
            } else {
                for (int j = 0; j < in_y; j++) ys[i].at[j] = *y;
            }
        }
        if constexpr (spares_float64<Op> && Loads * N > 2) {
            narrow_total<Op::op> sum;
#pragma unroll
            for (int k = 0; k < Loads * N; k++) {
                sum.add(value_of<Op::X>(xs[k / N].at[k % N]),
                        value_of<Op::Y>(ys[k / N].at[k % in_y]));
            }
            if (sum.is_sound()) {
                total = Op::fold(total, sum.widened());
                return;
            }
#pragma unroll 1
            for (int k = 0; k < Loads * N; k++) { // in float64 after all
                const int64_t place = (index + k / N * step) * N + k % N;
                const Y right = Op::has_y ? y[place * y_stride] : Y{};
                total = Op::fold(total, term(x[place * x_stride], right, place));
            }
        } else {
            A sum = term(xs[0].at[0], ys[0].at[0], index * N);
#pragma unroll
            for (int k = 1; k < Loads * N; k++) {
                const int i = k / N;
                const int j = k % N;
                sum = Op::fold(sum,
                               term(xs[i].at[j], ys[i].at[j % in_y], (index + i * step) * N + j));
            }
            total = Op::fold(total, sum);
        }
    }

    template <int N, int Loads> LC_INLINE void fold_run(int64_t index, int64_t step) {
        const int64_t packs = job.reduced.size / N;
#pragma unroll 1
        for (; index + (Loads - 1) * step < packs; index += Loads * step)
            fold_packs<N, Loads>(index, step);
#pragma unroll 1
        for (; index < packs; index += step) fold_packs<N, 1>(index, step);
    }

    LC_INLINE void fold_share(int64_t first, int64_t step) {
        constexpr int N = 16 / sizeof(X);
        int64_t done = 0;
        if (job.packed) {
            fold_run<N, (N > 4 ? 2 : 4)>(first, step);
            done = job.reduced.size / N * N;
        } else if (job.reduced.ndim == 1) {
            fold_run<1, 8>(first, step);
            return;
        }
#pragma unroll 1
        for (int64_t index = done + first; index < job.reduced.size; index += step) {
            int64_t offsets[3];
            locate(job.reduced, index, offsets);
            total = Op::fold(total, term(x[offsets[1]], Op::has_y ? y[offsets[2]] : Y{}, index));
        }
    }
};

// Lane 0 gets the total of its result's lanes, which lie `spacing` threads apart.
template <class Op>
LC_INLINE typename Op::A fold_lanes(typename Op::A total, int lane, int lanes, int spacing) {
    __shared__ typename Op::A totals[LC_BLOCK];
#pragma unroll 1
    for (int half = lanes / 2; half > 0; half /= 2) {
        if (lane >= half && lane < 2 * half) totals[threadIdx.x] = total;
        __syncthreads();
        if (lane < half) total = Op::fold(total, totals[threadIdx.x + half * spacing]);
    }
    return total;
}

// Blocks with one blockIdx.x share the same results; blockIdx.y splits their terms.
template <class Op> LC_KERNEL reduce(LC_ARGUMENTS lc_reduce_arguments job) {
    using A = typename Op::A;
    const int lanes = 1 << job.lane_bits;
    const int width = LC_BLOCK >> job.lane_bits;
    const int lane = job.across ? threadIdx.x / width : threadIdx.x & (lanes - 1);
    const int slot = job.across ? threadIdx.x & (width - 1) : threadIdx.x >> job.lane_bits;
    const int spacing = job.across ? width : 1;
    const int64_t result = (int64_t)blockIdx.x * width + slot;
    bool present = result < job.kept.size;
    constexpr int words = sizeof(A) / sizeof(lc_word);
    total_words<A> both;
    both.total = job.identity;
    const A identity = both.value;

    int64_t offsets[3];
    locate(job.kept, present ? result : 0, offsets);
    double q = job.q;
    const bool rescues = element<Op::X>::part == LC_FLOAT64 && job.rescue;
    const double *earlier = (const double *)job.out + offsets[0] * words;
    if (rescues) {
        q = present ? lc_rescue_scale(earlier, words, job.finish) : 0;
        present = q != 0;
        if (!__syncthreads_or(present)) return;
    }
    const stored<Op::X> *x = (const stored<Op::X> *)job.x + offsets[1];
    const stored<Op::Y> *y = (const stored<Op::Y> *)job.y + offsets[2];
    folder<Op> share = {job, x, y, identity, q, job.reduced.size > 0 ? *x : stored<Op::X>{}};
    if (present) share.fold_share((int64_t)blockIdx.y * lanes + lane, (int64_t)gridDim.y * lanes);
    A total = fold_lanes<Op>(share.total, lane, lanes, spacing);

    if (gridDim.y > 1) {
        A *partials = (A *)job.scratch->words + result * gridDim.y;
        if (present && lane == 0) partials[blockIdx.y] = total;
        __threadfence();
        __syncthreads();
        const bool last = threadIdx.x == 0 && atomicInc(&job.scratch->arrivals[blockIdx.x],
                                                        gridDim.y - 1) == gridDim.y - 1;
        if (!__syncthreads_or(last)) return;
        __threadfence();
        total = identity;
#pragma unroll 1
        for (int first = lane; present && first < gridDim.y; first += 16 * lanes) {
            A sum = identity; // as in fold_packs
#pragma unroll 4
            for (int split = first; split < min(first + 16 * lanes, (int)gridDim.y);
                 split += lanes) {
                sum = Op::fold(sum, load_partial(partials + split));
            }
            total = Op::fold(total, sum);
        }
        total = fold_lanes<Op>(total, lane, lanes, spacing);
    }
    if (!present || lane != 0) return;
    both.value = total;
    for (int i = 0; i < words; i++) {
        both.total.words[i] = lc_finish_word(both.total.words[i], job.finish, job.p, q);
        const bool was_sound = words > 1 && rescues && lc_is_finite(earlier[i]);
        if (was_sound) both.total.words[i].real = earlier[i];
    }
    store_as(job.out, offsets[0], job.out_dtype, both.value);
}
