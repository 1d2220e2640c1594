// Reductions, built from core/portable/reduce_ops.h, in one launch. Each thread folds its share
// of the terms, each block folds its threads in a tree, and the last block to finish folds the
// blocks' totals in a fixed order. No result depends on timing. Floats are folded in float64.
#pragma once

#include "kernels/common.cuh"

template <lc_dtype D> struct types_for {
    using RING = either<is_float<D>, double, uint64_t>;
    using WIDE = either<is_float<D>, double, either<D == LC_UINT64, uint64_t, int64_t>>;
    using REAL = double;
    using COUNT = int64_t;
};

enum second_input { SECOND_NONE, SECOND_SAME, SECOND_REAL };

#define LC_REDUCE_STRUCT(NAME, second_kind, total, fold_kind, expression) \
    template <lc_dtype D> struct reduce_##NAME { \
        static constexpr lc_dtype X = D, Y = SECOND_##second_kind == SECOND_REAL ? LC_FLOAT64 : D; \
        static constexpr bool has_y = SECOND_##second_kind != SECOND_NONE; \
        using A = typename types_for<D>::total; \
        static LC_INLINE A term(number<X> x, number<Y> y, number<X> first, int64_t i, double p, \
                                double q) { \
            return expression; \
        } \
        static LC_INLINE A fold(A a, A b) { return LC_FOLD_##fold_kind(a, b); } \
    };
LC_REDUCE_OPS(LC_REDUCE_STRUCT)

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
        return Op::term(value_of<Op::X>(left), value_of<Op::Y>(right), value_of<Op::X>(origin),
                        position, job.p, q);
    }

    // Folds `Loads` packs, `step` apart. They are folded together before they join the total,
    // which keeps the chain of roundings short.
    template <int N, int Loads> LC_INLINE void fold_packs(int64_t index, int64_t step) {
        const int64_t x_stride = job.reduced.axes[0].strides[1],
                      y_stride = job.reduced.axes[0].strides[2];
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
        A sum = term(xs[0].at[0], ys[0].at[0], index * N);
#pragma unroll
        for (int k = 1; k < Loads * N; k++) {
            const int i = k / N, j = k % N;
            sum = Op::fold(sum, term(xs[i].at[j], ys[i].at[j % in_y], (index + i * step) * N + j));
        }
        total = Op::fold(total, sum);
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
            total = Op::fold(total, term(x[offsets[1]], Op::has_y ? y[offsets[2]] : Y(0), index));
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
    const int lanes = 1 << job.lane_bits, width = LC_BLOCK >> job.lane_bits;
    const int lane = job.across ? threadIdx.x / width : threadIdx.x & (lanes - 1);
    const int slot = job.across ? threadIdx.x & (width - 1) : threadIdx.x >> job.lane_bits;
    const int spacing = job.across ? width : 1;
    const int64_t result = (int64_t)blockIdx.x * width + slot;
    bool present = result < job.kept.size;
    const A identity = *(const A *)&job.identity;

    int64_t offsets[3];
    locate(job.kept, present ? result : 0, offsets);
    double q = job.q;
    if (Op::X == LC_FLOAT64 && job.rescue) {
        q = present ? lc_rescue_scale(((const double *)job.out)[offsets[0]], job.finish) : 0;
        present = q != 0;
        if (!__syncthreads_or(present)) return;
    }
    const stored<Op::X> *x = (const stored<Op::X> *)job.x + offsets[1];
    const stored<Op::Y> *y = (const stored<Op::Y> *)job.y + offsets[2];
    folder<Op> share = {job, x, y, identity, q, job.reduced.size > 0 ? *x : stored<Op::X>(0)};
    if (present) share.fold_share((int64_t)blockIdx.y * lanes + lane, (int64_t)gridDim.y * lanes);
    A total = fold_lanes<Op>(share.total, lane, lanes, spacing);

    if (gridDim.y > 1) {
        A *partials = (A *)job.scratch->partials + result * gridDim.y;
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
                sum = Op::fold(sum, __ldcg(partials + split));
            }
            total = Op::fold(total, sum);
        }
        total = fold_lanes<Op>(total, lane, lanes, spacing);
    }
    if (!present || lane != 0) return;
    lc_total finished;
    *(A *)&finished = total;
    finished = lc_finish_total(finished, job.finish, job.p, q);
    store_as(job.out, offsets[0], job.out_dtype, *(const A *)&finished);
}
