// Elements, packs and layouts, as every built-in kernel uses them.
#pragma once

#include "array/portable/complex_math.h"
#include "kernels/arguments.h"

#define LC_KERNEL __global__ void __launch_bounds__(LC_BLOCK)
#if __CUDA_ARCH__ >= 700
#define LC_ARGUMENTS const __grid_constant__
#else
#define LC_ARGUMENTS const
#endif

template <bool First, class A, class B> struct pick { using type = A; };
template <class A, class B> struct pick<false, A, B> { using type = B; };
template <bool First, class A, class B> using either = typename pick<First, A, B>::type;

template <class T> constexpr bool is_pair = false;
template <> constexpr bool is_pair<lc_complex64> = true;
template <> constexpr bool is_pair<lc_complex128> = true;

LC_INLINE lc_complex64 operator+(lc_complex64 a, lc_complex64 b) {
    return {a.re + b.re, a.im + b.im};
}
LC_INLINE lc_complex128 operator+(lc_complex128 a, lc_complex128 b) { return lc_complex_add(a, b); }
LC_INLINE lc_complex128 operator*(lc_complex128 a, lc_complex128 b) { return lc_complex_mul(a, b); }

// A C++ cast that knows complex numbers. One becomes a real only as a bool does.
template <class To, class From> LC_INLINE To cast(From v) {
    if constexpr (is_pair<To> && is_pair<From>) {
        return {(decltype(To::re))v.re, (decltype(To::re))v.im};
    } else if constexpr (is_pair<To>) {
        return {(decltype(To::re))v, 0};
    } else if constexpr (is_pair<From>) {
        return (v.re != 0) | (v.im != 0);
    } else {
        return (To)v;
    }
}

// A row of the dtypes' table. `from` gives the stored form of any number.
template <lc_dtype D> struct element;
#define LC_ELEMENT(NAME, name, type, its_kind, digits, exponent, its_working, its_accumulator, \
                   its_part, bits) \
    template <> struct element<LC_##NAME> { \
        using stored = type; \
        static constexpr lc_kind kind = LC_##its_kind; \
        static constexpr lc_dtype working = LC_##its_working; \
        static constexpr lc_dtype accumulator = LC_##its_accumulator; \
        static constexpr lc_dtype part = LC_##its_part; \
        template <class V> static LC_INLINE type from(V v) { \
            if constexpr (is_pair<V>) { \
                return cast<type>(v); \
            } else { \
                return LC_TO_##NAME(v); \
            } \
        } \
    };
LC_DTYPES(LC_ELEMENT)

template <lc_dtype D> constexpr bool is_float = element<D>::kind == LC_FLOAT;
template <lc_dtype D> constexpr bool is_complex = element<D>::kind == LC_COMPLEX;
template <lc_dtype D> constexpr bool is_inexact = is_float<D> || is_complex<D>;
template <lc_dtype D> using stored = typename element<D>::stored;
template <lc_dtype D> using number = stored<element<D>::working>;

template <lc_dtype D> LC_INLINE number<D> value_of(stored<D> bits) {
    if constexpr (D == LC_FLOAT16) {
        return lc_float16_to_float(bits);
    } else if constexpr (D == LC_BFLOAT16) {
        return lc_bfloat16_to_float(bits);
    } else {
        return bits;
    }
}

// These two take the dtype at run time, which spares a compilation for each mixture of dtypes.
template <class V>
__device__ __noinline__ V load_as(const char *data, int64_t index, lc_dtype dtype) {
#define LC_CASE(NAME, name, type, ...) \
    case LC_##NAME: \
        if constexpr (is_pair<type> && !is_pair<V>) break; \
        return cast<V>(value_of<LC_##NAME>(((const type *)data)[index]));
    switch (dtype) {
        LC_DTYPES(LC_CASE)
    default: break;
    }
    return V{};
#undef LC_CASE
}

template <class V>
__device__ __noinline__ void store_as(char *data, int64_t index, lc_dtype dtype, V v) {
#define LC_CASE(NAME, name, type, ...) \
    case LC_##NAME: ((type *)data)[index] = element<LC_##NAME>::from(v); break;
    switch (dtype) {
        LC_DTYPES(LC_CASE)
    default: break;
    }
#undef LC_CASE
}

// Moves in one instruction when it is 16 bytes or less.
template <class T, int N> struct alignas(sizeof(T) * N) pack { T at[N]; };

LC_INLINE int64_t thread_number() { return (int64_t)blockIdx.x * LC_BLOCK + threadIdx.x; }

LC_INLINE int32_t quotient(int32_t n, const lc_divisor &by) {
    return (int32_t)((__umulhi(n, (uint32_t)by.magic) + n) >> by.shift);
}

LC_INLINE int64_t quotient(int64_t n, const lc_divisor &by) {
    return (int64_t)((__umul64hi(n, by.magic) + n) >> by.shift);
}

// The first N operands' offsets at a position in a layout.
template <int N>
LC_INLINE void locate(const lc_gpu_layout &layout, int64_t index, int64_t (&offsets)[N]) {
    for (int i = 0; i < N; i++) offsets[i] = 0;
#pragma unroll 1
    for (int d = 0; d < layout.ndim - 1; d++) {
        const int64_t outer = quotient(index, layout.axes[d].by);
        const int64_t position = index - outer * layout.axes[d].by.extent;
        for (int i = 0; i < N; i++) offsets[i] += position * layout.axes[d].strides[i];
        index = outer;
    }
    for (int i = 0; i < N; i++) offsets[i] += index * layout.axes[layout.ndim - 1].strides[i];
}

// Calls take(row, step, element) over a Rows by Depth tile of a matrix, with zeros beyond its
// edges. Neighbouring threads read neighbouring memory whichever way the matrix lies.
template <class T, int Rows, int Depth, class Take>
LC_INLINE void read_tile(const lc_gpu_matrix &matrix, int64_t top, int64_t rows, int64_t left,
                         int64_t depth, Take take) {
    constexpr int count = Rows * Depth / LC_BLOCK;
    const bool by_rows = llabs(matrix.column_stride) <= llabs(matrix.row_stride);
    const int row = by_rows ? threadIdx.x / Depth : threadIdx.x % Rows;
    const int step = by_rows ? threadIdx.x % Depth : threadIdx.x / Rows;
    const int down = by_rows ? LC_BLOCK / Depth : 0;
    const int right = by_rows ? 0 : LC_BLOCK / Rows;
    const T *from = (const T *)matrix.data + (top + row) * matrix.row_stride +
                    (left + step) * matrix.column_stride;
    const int64_t jump = down * matrix.row_stride + right * matrix.column_stride;
    const int rows_left = (int)min(rows - top, (int64_t)Rows);
    const int steps_left = (int)min(depth - left, (int64_t)Depth);
    T values[count];
#pragma unroll
    for (int i = 0; i < count; i++) {
        values[i] =
            row + i * down < rows_left && step + i * right < steps_left ? from[i * jump] : T{};
    }
#pragma unroll
    for (int i = 0; i < count; i++) take(row + i * down, step + i * right, values[i]);
}

LC_INLINE lc_gpu_matrix transposed(const lc_gpu_matrix &matrix) {
    return {matrix.data, matrix.column_stride, matrix.row_stride};
}
