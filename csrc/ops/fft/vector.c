// The loops between the passes of a transform.
#include "ops/fft/cpu.h"

// Roots are looked up for one element in this many, and for the steps from it to the others.
enum { RUN = 32 };

#define TYPED(name) LC_PASTE(name##_, REAL)

#define REAL float
#include "ops/fft/vector.inc"
#define REAL double
#include "ops/fft/vector.inc"

const lc_fft_table LC_LEVELLED(lc_fft_loops) = {
    {[LC_COMPLEX64] = &loops_float, [LC_COMPLEX128] = &loops_double}};
