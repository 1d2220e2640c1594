// The elementwise table's rows, for the CUDA that lua/luacuda/jit writes.
#pragma once

#include "kernels/elementwise_rows.cuh"

#define LC_MAP_f32(ROW, x, y) map_##ROW::apply<LC_FLOAT32, float, float>(x, y, y)
#define LC_MAP_f64(ROW, x, y) map_##ROW::apply<LC_FLOAT64, double, double>(x, y, y)

#define LC_PAIRS_f32 LC_COMPLEX64
#define LC_PAIRS_f64 LC_COMPLEX128

// A row whose result is real gives an imaginary part of zero.
#define LC_COMPLEX_MAP(type, ROW, how, real, imaginary, x_re, x_im, y_re, y_im) \
    { \
        using pair = stored<LC_PAIRS_##type>; \
        const pair x = {x_re, x_im}, y = {y_re, y_im}; \
        const pair result = map_##ROW::apply<LC_PAIRS_##type, pair>(x, y, y); \
        real = result.re; \
        imaginary = result.im; \
    }
