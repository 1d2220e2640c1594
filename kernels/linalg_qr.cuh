// Householder's QR for a batch of small matrices, in LAPACK's form. cuBLAS's batched one squares
// entries unscaled, which fails even for the rounding errors that a matrix of low rank leaves, and
// neither library forms or applies the Q of a batch.
#pragma once

#include "kernels/common.cuh"
#include "ops/linalg/portable_arguments.h"

// Combines a value of each thread in a warp, for all of them.
template <class Combine> LC_INLINE double over_warp(double value, Combine combine) {
    for (int distance = LC_STEP_WARP / 2; distance > 0; distance /= 2) {
        value = combine(value, __shfl_xor_sync(~0u, value, distance));
    }
    return value;
}

// The greatest part of entries [begin, end), leaving NaN out. A warp calls it together.
LC_INLINE double greatest_part(const lc_problems &one, int64_t begin, int64_t end, int lane) {
    double greatest = 0;
    for (int64_t i = begin + lane; i < end; i += LC_STEP_WARP) {
        greatest = fmax(greatest, lc_larger_part(lc_read_entry(one.dtype, one.a.data, i)));
    }
    return over_warp(greatest, [](double x, double y) { return fmax(x, y); });
}

LC_INLINE lc_complex128 conjugate(lc_complex128 z) { return {z.re, -z.im}; }

// Multiplies the column that starts at entry `top` by I - tau v v', or by its adjoint. v is 1 at
// row j, and below that it is column j of `a`.
LC_INLINE void reflect(const lc_problems &one, int j, bool adjoint, char *data, int64_t top) {
    const auto v = [&](int i) {
        const int64_t entry = (int64_t)j * one.m + i;
        return i == j ? lc_complex128{1, 0} : lc_read_entry(one.dtype, one.a.data, entry);
    };
    lc_complex128 sum = {0, 0};
    for (int i = j; i < one.m; i++) {
        sum = sum + conjugate(v(i)) * lc_read_entry(one.dtype, data, top + i);
    }
    const lc_complex128 tau = lc_read_entry(one.dtype, one.values.data, j);
    const lc_complex128 scale = sum * lc_complex128{-tau.re, adjoint ? tau.im : -tau.im};
    for (int i = j; i < one.m; i++) {
        const lc_complex128 before = lc_read_entry(one.dtype, data, top + i);
        lc_write_entry(one.dtype, data, top + i, before + scale * v(i));
    }
}

LC_INLINE void form_q(const lc_problems &one, int column) {
    const int64_t top = (int64_t)column * one.m;
    for (int i = 0; i < one.m; i++) {
        lc_write_entry(one.dtype, one.left.data, top + i, {i == column ? 1.0 : 0.0, 0});
    }
    for (int j = min(column, one.n - 1); j >= 0; j--) reflect(one, j, false, one.left.data, top);
}

LC_INLINE void apply_q(const lc_problems &one, int64_t column) {
    for (int j = 0; j < min(one.m, one.n); j++) reflect(one, j, true, one.b.data, column * one.m);
}

// Turns column j, from the diagonal down, into R's entry and the reflector that gives it.
LC_INLINE void make_reflector(const lc_problems &one, int j, int lane) {
    const int64_t diagonal = (int64_t)j * one.m + j;
    const int64_t end = (int64_t)(j + 1) * one.m;
    const double greatest = greatest_part(one, diagonal, end, lane);
    const double scale = greatest > 0 ? greatest : 1;
    const auto scaled = [&](int64_t i) {
        const lc_complex128 entry = lc_read_entry(one.dtype, one.a.data, i);
        return lc_complex128{entry.re / scale, entry.im / scale};
    };
    const lc_complex128 head = scaled(diagonal);
    double tail = 0;
    for (int64_t i = diagonal + 1 + lane; i < end; i += LC_STEP_WARP) {
        tail += lc_squared_size(scaled(i));
    }
    tail = over_warp(tail, [](double x, double y) { return x + y; });
    __syncwarp(); // all have read the diagonal
    if (tail == 0 && head.im == 0) {
        if (lane == 0) lc_write_entry(one.dtype, one.values.data, j, {0, 0});
        return;
    }
    const double length = -copysign(sqrt(lc_squared_size(head) + tail), head.re);
    const lc_complex128 first = {head.re - length, head.im};
    const lc_complex128 inverse = lc_complex_scaled(conjugate(first), 1 / lc_squared_size(first));
    for (int64_t i = diagonal + 1 + lane; i < end; i += LC_STEP_WARP) {
        lc_write_entry(one.dtype, one.a.data, i, scaled(i) * inverse);
    }
    if (lane != 0) return;
    lc_write_entry(one.dtype, one.values.data, j, lc_complex_scaled(first, -1 / length));
    lc_write_entry(one.dtype, one.a.data, diagonal, {length * scale, 0});
}

LC_INLINE void factor_qr(const lc_problems &one, int lane) {
    for (int j = 0; j < min(one.m, one.n); j++) {
        make_reflector(one, j, lane);
        __syncwarp();
        for (int64_t column = j + 1 + lane; column < one.n; column += LC_STEP_WARP) {
            reflect(one, j, true, one.a.data, column * one.m);
        }
        __syncwarp();
    }
}
