// Readies half spectra for cuFFT's real inverse, a thread an element.
#pragma once

#include "kernels/common.cuh"
#include "ops/fft/portable.h"

// How far the opposite frequency lies from the one at `position`.
LC_INLINE int64_t to_opposite(int64_t position, int64_t extent) {
    return position == 0 ? 0 : extent - 2 * position;
}

// A scaled copy. The first column, and for an even length the last, are their own mirror images,
// and only their Hermitian part is kept: NumPy ignores the rest, which cuFFT leaves undefined.
template <lc_dtype D> LC_KERNEL make_hermitian(LC_ARGUMENTS lc_hermitian_arguments job) {
    using real = stored<element<D>::part>;
    const int64_t index = thread_number();
    if (index >= job.size) return;
    const stored<D> *from = (const stored<D> *)job.from;
    const int64_t row = quotient(index, job.columns);
    const int64_t column = index - row * job.columns.extent;
    stored<D> z = from[index];
    if (column == 0 || 2 * column == job.length) {
        const int64_t rows_apart = to_opposite(row % job.rows, job.rows) +
                                   to_opposite(row / job.rows % job.planes, job.planes) * job.rows;
        const stored<D> mirror = from[index + rows_apart * job.columns.extent];
        if (rows_apart == 0) {
            z.im = 0;
        } else {
            z = {z.re / 2 + mirror.re / 2, z.im / 2 - mirror.im / 2};
        }
    }
    ((stored<D> *)job.to)[index] = {z.re * (real)job.scale, z.im * (real)job.scale};
}
