// For cards with slow float64: a thread adds a few narrow terms as a pair of float32, which keeps
// what each step rounds off, and only then goes to float64.
#pragma once

#include "kernels/common.cuh"
#include "ops/reduce/portable.h"

// Only built-in kernels are told. Compiled functions include this file, and fold in their own way.
#ifndef LC_SLOW_FLOAT64
#define LC_SLOW_FLOAT64 false
#endif

template <class Op>
constexpr bool spares_float64 = (LC_SLOW_FLOAT64) && element<Op::X>::working == LC_FLOAT32 &&
                                (Op::op == LC_REDUCE_SUM || Op::op == LC_REDUCE_MEAN ||
                                 Op::op == LC_REDUCE_DOT || Op::op == LC_REDUCE_SQUARES);

template <lc_reduce_op Op> struct narrow_total {
    float high = 0, low = 0;
    bool has_tiny_product = false;

    LC_INLINE void add(float x, float y) {
        float term = x;
        if constexpr (Op == LC_REDUCE_DOT || Op == LC_REDUCE_SQUARES) {
            const float factor = Op == LC_REDUCE_DOT ? y : x;
            term = x * factor;
            low += fmaf(x, factor, -term);
            has_tiny_product |= (fabsf(term) < 0x1p-100F) & (x != 0) & (factor != 0);
        }
        const float sum = high + term;
        const float from_term = sum - high; // Knuth's TwoSum
        low += (high - (sum - from_term)) + (term - from_term);
        high = sum;
    }

    // Whether nothing left float32's range. An infinity on the way leaves a NaN in `low`.
    LC_INLINE bool is_sound() const { return fabsf(low) < INFINITY && !has_tiny_product; }
    LC_INLINE double widened() const { return (double)high + (double)low; }
};
