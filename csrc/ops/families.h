// The operation families. Each is a folder here; docs/design.md shows what goes in one.
//
// An operation checks its operands, prepares `out` (see result.h) and submits jobs. One that runs
// out of memory has not yet changed an array of the user's, so it can be retried.
#pragma once

// X(name): the family's bind.c defines lcb_<name>_functions.
// clang-format off
#define LC_FAMILIES(X) \
    X(compile) \
    X(convolve) \
    X(copy) \
    X(create) \
    X(elementwise) \
    X(fft) \
    X(formats) \
    X(histogram) \
    X(index) \
    X(jit) \
    X(join) \
    X(kernel) \
    X(linalg) \
    X(mandelbrot) \
    X(product) \
    X(random) \
    X(reduce) \
    X(scan) \
    X(shape) \
    X(sort) \
    X(take)
// clang-format on
