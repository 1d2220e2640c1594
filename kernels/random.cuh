// Random arrays. A thread makes one Philox block's values and stores them at once.
#pragma once

#include "kernels/common.cuh"
#include "ops/random/portable.h"

template <lc_distribution Kind, class V, int N>
LC_INLINE void draw_block(const lc_random_arguments &job, uint64_t seed, uint64_t draw,
                          uint64_t block, int digits, V (&values)[N]) {
    if constexpr (Kind == LC_INTEGERS) {
        lc_random_integers(seed, draw, block, job.span, job.reject_below, values);
        for (int i = 0; i < N; i++) values[i] += job.low;
    } else {
        const lc_philox_block bits = lc_philox(seed, draw, block);
        if constexpr (Kind == LC_NORMAL && N == 2) {
            lc_normal_doubles(bits, values);
        } else if constexpr (Kind == LC_NORMAL) {
            lc_normal_floats(bits.word[0], bits.word[1], values);
            lc_normal_floats(bits.word[2], bits.word[3], values + 2);
        } else if constexpr (N == 2) {
            for (int i = 0; i < N; i++) values[i] = lc_uniform_double(lc_philox_wide(bits, i));
        } else {
            for (int i = 0; i < N; i++) values[i] = lc_uniform_float(bits.word[i], digits);
        }
    }
}

template <lc_distribution Kind, lc_dtype D> LC_KERNEL draw(LC_ARGUMENTS lc_random_arguments job) {
    using V = either<Kind == LC_INTEGERS, uint64_t, number<D>>;
    constexpr int N = 16 / sizeof(V);
    using results = pack<stored<D>, N>;
    const uint64_t seed = job.base ? job.base[0] : job.seed;
    const uint64_t number_of_draw = job.draw + (job.base ? job.base[1] : 0);
#pragma unroll
    for (int turn = 0; turn < LC_RANDOM_BLOCKS_A_THREAD; turn++) {
        const int64_t block =
            ((int64_t)blockIdx.x * LC_RANDOM_BLOCKS_A_THREAD + turn) * LC_BLOCK + threadIdx.x;
        if (block * N >= job.size) return;
        V values[N];
        draw_block<Kind>(job, seed, number_of_draw, block, D == LC_FLOAT32 ? 24 : job.digits,
                         values);
        results out;
        for (int i = 0; i < N; i++) out.at[i] = element<D>::from(values[i]);
        if ((block + 1) * N <= job.size && (uintptr_t)job.out % sizeof(results) == 0) {
            ((results *)job.out)[block] = out;
            continue;
        }
        for (int i = 0; i < N; i++) {
            if (block * N + i < job.size) ((stored<D> *)job.out)[block * N + i] = out.at[i];
        }
    }
}
