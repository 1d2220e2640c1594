// Elementwise kernels, built from ops/elementwise/portable.h. Memory is their limit: the dense one
// moves 16 bytes an instruction, and both issue all their loads before they use the first.
#pragma once

#include "kernels/elementwise_rows.cuh"
#include "ops/elementwise/portable_arguments.h"

template <class Op, lc_dtype D>
constexpr lc_dtype first_dtype = Op::result == LC_RESULT_SELECT ? LC_BOOL : D;

// What an operation computes before it is stored. A copy converts only then.
template <class Op, lc_dtype D, lc_dtype Out>
using outcome = number<Op::result == LC_RESULT_SAME ? D : Out>;

template <lc_dtype D> constexpr bool is_wide = sizeof(stored<D>) > sizeof(uint64_t);
template <lc_dtype D> using operands_of = either<is_wide<D>, lc_wide_map_operands, lc_map_operands>;

// For a wide dtype, `operands` is the start of an lc_wide_map_operands.
template <lc_dtype D> LC_INLINE stored<D> constant(const lc_map_operands &operands, int i) {
    if constexpr (is_wide<D>) {
        const uint64_t second = ((const lc_wide_map_operands &)operands).second_words[i];
        return {__longlong_as_double(operands.constants[i]), __longlong_as_double(second)};
    } else {
        return *(const stored<D> *)&operands.constants[i];
    }
}

template <lc_dtype D, int N>
LC_INLINE pack<stored<D>, N> load_pack(const lc_map_operands &operands, int i, int64_t index) {
    if (!operands.repeated[i]) return ((const pack<stored<D>, N> *)operands.data[i])[index];
    const stored<D> one =
        operands.data[i] ? *(const stored<D> *)operands.data[i] : constant<D>(operands, i);
    pack<stored<D>, N> all;
    for (int j = 0; j < N; j++) all.at[j] = one;
    return all;
}

template <class Op, lc_dtype D, lc_dtype Out, int N, int Packs>
LC_INLINE void map_packs(const lc_map_operands &operands, int64_t first) {
    constexpr lc_dtype X = first_dtype<Op, D>;
    pack<stored<X>, N> x[Packs];
    pack<stored<D>, N> y[Packs] = {}, z[Packs] = {};
#pragma unroll
    for (int i = 0; i < Packs; i++) {
        x[i] = load_pack<X, N>(operands, 1, first + i * LC_BLOCK);
        if (Op::inputs > 1) y[i] = load_pack<D, N>(operands, 2, first + i * LC_BLOCK);
        if (Op::inputs > 2) z[i] = load_pack<D, N>(operands, 3, first + i * LC_BLOCK);
    }
#pragma unroll
    for (int i = 0; i < Packs; i++) {
        pack<stored<Out>, N> out;
#pragma unroll
        for (int j = 0; j < N; j++) {
            const number<D> left = cast<number<D>>(value_of<X>(x[i].at[j]));
            out.at[j] = element<Out>::from(Op::template apply<D, outcome<Op, D, Out>>(
                left, value_of<D>(y[i].at[j]), value_of<D>(z[i].at[j])));
        }
        ((pack<stored<Out>, N> *)operands.data[0])[first + i * LC_BLOCK] = out;
    }
}

// For aligned, contiguous operands that need no conversion. The last, partial block's worth is
// done an element a thread, by blocks of its own.
template <class Op, lc_dtype D, lc_dtype Out>
LC_KERNEL map_dense(LC_ARGUMENTS operands_of<D> given) {
    const lc_map_operands &operands = (const lc_map_operands &)given;
    constexpr int N =
        16 / (sizeof(stored<D>) > sizeof(stored<Out>) ? sizeof(stored<D>) : sizeof(stored<Out>));
    constexpr int in_block = LC_BLOCK * LC_DENSE_PACKS * N;
    const int64_t whole_blocks = operands.size / in_block;
    if (blockIdx.x < whole_blocks) {
        map_packs<Op, D, Out, N, LC_DENSE_PACKS>(
            operands, (int64_t)blockIdx.x * LC_BLOCK * LC_DENSE_PACKS + threadIdx.x);
        return;
    }
    const int64_t index = whole_blocks * (in_block - LC_BLOCK) + thread_number();
    if (index < operands.size) map_packs<Op, D, Out, 1, 1>(operands, index);
}

template <lc_dtype D>
LC_INLINE number<D> load_one(const lc_map_operands &operands, int i, int64_t offset) {
    if (!operands.data[i]) return value_of<D>(constant<D>(operands, i));
    if (operands.dtypes[i] == D) return value_of<D>(((const stored<D> *)operands.data[i])[offset]);
    return load_as<number<D>>(operands.data[i], offset, operands.dtypes[i]);
}

// For any views of any dtypes. `Out` is the result's, unless it is converted.
template <class Op, lc_dtype D, lc_dtype Out>
LC_KERNEL map_strided(LC_ARGUMENTS operands_of<D> given, LC_ARGUMENTS lc_gpu_layout layout) {
    const lc_map_operands &operands = (const lc_map_operands &)given;
    const int64_t first = (int64_t)blockIdx.x * LC_BLOCK * LC_STRIDED_ELEMENTS + threadIdx.x;
    number<D> x[LC_STRIDED_ELEMENTS], y[LC_STRIDED_ELEMENTS] = {}, z[LC_STRIDED_ELEMENTS] = {};
    int64_t offsets[LC_STRIDED_ELEMENTS][1 + Op::inputs];
#pragma unroll
    for (int i = 0; i < LC_STRIDED_ELEMENTS; i++) {
        if (first + i * LC_BLOCK >= layout.size) break;
        locate(layout, first + i * LC_BLOCK, offsets[i]);
        x[i] = cast<number<D>>(load_one<first_dtype<Op, D>>(operands, 1, offsets[i][1]));
        if constexpr (Op::inputs > 1) y[i] = load_one<D>(operands, 2, offsets[i][2]);
        if constexpr (Op::inputs > 2) z[i] = load_one<D>(operands, 3, offsets[i][3]);
    }
#pragma unroll
    for (int i = 0; i < LC_STRIDED_ELEMENTS; i++) {
        if (first + i * LC_BLOCK >= layout.size) break;
        const auto result = Op::template apply<D, outcome<Op, D, Out>>(x[i], y[i], z[i]);
        if (operands.dtypes[0] == Out) {
            ((stored<Out> *)operands.data[0])[offsets[i][0]] = element<Out>::from(result);
        } else {
            store_as(operands.data[0], offsets[i][0], operands.dtypes[0], result);
        }
    }
}
