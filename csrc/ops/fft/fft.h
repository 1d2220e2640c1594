// Discrete Fourier transforms, and what goes with them.
#pragma once

#include "ops/result.h"

// The two real kinds keep half of the spectrum along their last axis.
typedef enum { LC_FFT_FORWARD, LC_FFT_BACKWARD, LC_FFT_FROM_REAL, LC_FFT_TO_REAL } lc_fft_kind;

// The direction that divides by the length. With LC_NORM_ORTHO both divide by its root.
typedef enum { LC_NORM_BACKWARD, LC_NORM_ORTHO, LC_NORM_FORWARD } lc_fft_norm;

typedef struct {
    lc_fft_kind kind;
    bool is_hermitian; // hfft or ihfft: a real kind that goes the other way
    lc_fft_norm norm;
    const lc_shape *axes;    // the user's; NULL for the last ones that have lengths, or else all
    const lc_shape *lengths; // to cut or pad the axes to, where -1 keeps one; may be NULL
} lc_fft_request;

lc_status lc_fft(lc_context *context, const lc_array *array, const lc_fft_request *request,
                 lc_array *out);

// The frequency of each of a transform's results, for `length` samples that lie `spacing` apart.
lc_status lc_fft_frequencies(lc_context *context, int64_t length, double spacing, bool is_half,
                             lc_placement placement, lc_array *out);
// Moves the zero frequency to the middle of each axis, or back. `axes` is NULL for all.
lc_status lc_fft_shift(lc_context *context, const lc_array *array, const lc_shape *axes,
                       bool undoes, lc_array *out);

// Gives the positions of the user's axes, or for NULL the last `count`. None may be repeated.
lc_status lc_fft_resolve_axes(const lc_shape *axes, int count, int ndim, int *positions);
// Copies as much of `from` as fits after a margin along each axis, or none for NULL, and sets the
// rest of `to` to zero.
lc_status lc_copy_padded(lc_context *context, const lc_array *to, const lc_array *from,
                         const int64_t *margins);
