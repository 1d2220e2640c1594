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

template <class T, int N> struct several { T at[N]; };

// The first `count` of N evenly spaced elements; the others are zeros.
template <lc_dtype D, class V, int N>
LC_INLINE several<V, N> load_spaced(const char *data, int64_t offset, int64_t step, int count) {
    const stored<D> *from = (const stored<D> *)data + offset;
    stored<D> loaded[N];
#pragma unroll
    for (int i = 0; i < N; i++) loaded[i] = i < count ? from[i * step] : stored<D>{};
    several<V, N> values;
#pragma unroll
    for (int i = 0; i < N; i++) values.at[i] = cast<V>(value_of<D>(loaded[i]));
    return values;
}

template <class V> __device__ __noinline__ V value_of_bits(uint64_t bits, lc_dtype dtype) {
#define LC_CASE(NAME, name, type, ...) \
    case LC_##NAME: \
        if constexpr (is_wide<LC_##NAME> || (is_pair<type> && !is_pair<V>)) break; \
        return cast<V>(value_of<LC_##NAME>(*(const type *)&bits));
    switch (dtype) {
        LC_DTYPES(LC_CASE)
    default: break;
    }
    return V{};
#undef LC_CASE
}

LC_INLINE int size_of(lc_dtype dtype) {
#define LC_CASE(NAME, name, type, ...) dtype == LC_##NAME ? sizeof(type):
    return LC_DTYPES(LC_CASE) 0;
#undef LC_CASE
}

// The same with the dtype taken at run time, which spares a compilation for each mixture of dtypes.
template <class V, int N>
__device__ __noinline__ several<V, N> load_spaced_as(lc_dtype dtype, const char *data,
                                                     int64_t offset, int64_t step, int count) {
    if constexpr (is_pair<V>) {
        if (dtype == LC_COMPLEX128)
            return load_spaced<LC_COMPLEX128, V, N>(data, offset, step, count);
    }
    several<uint64_t, N> bits;
    switch (size_of(dtype)) {
    case 1: bits = load_spaced<LC_UINT8, uint64_t, N>(data, offset, step, count); break;
    case 2: bits = load_spaced<LC_UINT16, uint64_t, N>(data, offset, step, count); break;
    case 4: bits = load_spaced<LC_UINT32, uint64_t, N>(data, offset, step, count); break;
    default: bits = load_spaced<LC_UINT64, uint64_t, N>(data, offset, step, count);
    }
    several<V, N> values;
#pragma unroll
    for (int i = 0; i < N; i++) values.at[i] = value_of_bits<V>(bits.at[i], dtype);
    return values;
}

// Sets the operands' offsets at the thread's first element, and gives how many it has.
template <int N, int Operands>
LC_INLINE int find_elements(const lc_strided_walk &walk, int64_t (&offsets)[Operands]) {
    int64_t index = thread_number();
    if (index >= walk.layout.size) return 0;
    int64_t rest = 0; // of the cut axis
#pragma unroll 1
    for (int d = 0; d < walk.layout.ndim; d++) {
        const lc_gpu_axis &axis = walk.layout.axes[d];
        const int64_t outer = d < walk.layout.ndim - 1 ? quotient(index, axis.by) : 0;
        const int64_t position = index - outer * axis.by.extent;
        for (int i = 0; i < Operands; i++) offsets[i] += position * axis.strides[i];
        if (d == walk.cut_axis) rest = walk.cut_extent - position;
        index = outer;
    }
    const int64_t part = walk.layout.axes[walk.cut_axis].by.extent;
    if (rest > (N - 1) * part) return N;
    int count = 1;
    while (count * part < rest) count++;
    return count;
}

// For any views of any dtypes. `Out` is the result's, unless it is converted.
template <class Op, lc_dtype D, lc_dtype Out>
LC_KERNEL map_strided(LC_ARGUMENTS operands_of<D> given, LC_ARGUMENTS lc_strided_walk walk) {
    constexpr int N = LC_STRIDED_ELEMENTS(sizeof(stored<D>));
    const lc_map_operands &operands = (const lc_map_operands &)given;
    int64_t offsets[1 + Op::inputs] = {};
    const int count = find_elements<N>(walk, offsets);
    if (count == 0) return;

    several<number<D>, N> inputs[3] = {};
#pragma unroll
    for (int i = 1; i <= Op::inputs; i++) {
        constexpr lc_dtype X = first_dtype<Op, D>;
        const char *data = operands.data[i];
        auto &values = inputs[i - 1];
        if (!data) {
            const number<D> one = i == 1 ? cast<number<D>>(value_of<X>(constant<X>(operands, i)))
                                         : value_of<D>(constant<D>(operands, i));
            for (int j = 0; j < N; j++) values.at[j] = one;
        } else if (i == 1 && operands.dtypes[i] == X) {
            values = load_spaced<X, number<D>, N>(data, offsets[i], walk.steps[i], count);
        } else if (i > 1 && operands.dtypes[i] == D) {
            values = load_spaced<D, number<D>, N>(data, offsets[i], walk.steps[i], count);
        } else {
            values = load_spaced_as<number<D>, N>(operands.dtypes[i], data, offsets[i],
                                                  walk.steps[i], count);
        }
    }
#pragma unroll
    for (int j = 0; j < N; j++) {
        if (j >= count) break;
        const auto result = Op::template apply<D, outcome<Op, D, Out>>(
            inputs[0].at[j], inputs[1].at[j], inputs[2].at[j]);
        const int64_t offset = offsets[0] + j * walk.steps[0];
        if (operands.dtypes[0] == Out) {
            ((stored<Out> *)operands.data[0])[offset] = element<Out>::from(result);
        } else {
            store_as(operands.data[0], offset, operands.dtypes[0], result);
        }
    }
}
