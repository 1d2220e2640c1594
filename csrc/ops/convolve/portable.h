// A direct convolution, as both devices and kernels/convolve.cuh are given it.
#pragma once

#include "array/portable/dtypes.h"

// A contiguous matrix. A vector is one row.
typedef struct {
    void *data;
    int64_t rows, columns;
} lc_plane;

// out[r][c] is the sum of taps[i][j] * signal[top + r - i][left + c - j] over the terms that exist,
// in the row-major order of the taps.
typedef struct {
    lc_plane out, signal, taps;
    int64_t top, left;
    lc_dtype dtype; // an integer or a float, of 32 or 64 bits
    bool repairs;   // it replaces only those elements of `out` that are not finite
} lc_convolution_job;

enum { LC_SUMS_A_THREAD = 4 };

// The taps [first, end) along one axis.
typedef struct {
    int64_t first, end;
} lc_tap_range;

// The taps that meet a signal of `extent` at every position from `low` to `high` of the full
// result. With the two swapped, those that meet it at any.
LC_INLINE lc_tap_range lc_taps_between(int64_t low, int64_t high, int64_t extent, int64_t taps) {
    const lc_tap_range range = {high < extent ? 0 : high - extent + 1, low < taps ? low + 1 : taps};
    return range;
}
