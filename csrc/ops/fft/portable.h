// What kernels/fft.cuh is given.
#pragma once

#include "kernels/arguments.h"

// Half spectra, as [any][planes][rows][columns].
typedef struct {
    void *to;
    const void *from;
    int64_t size;
    int64_t planes, rows; // 1 unless they are transformed
    lc_divisor columns;
    int64_t length; // of the real rows
    double scale;
} lc_hermitian_arguments;
