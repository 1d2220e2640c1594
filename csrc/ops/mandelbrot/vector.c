// Mandelbrot rows. Several vectors of pixels iterate side by side, since each step must wait for
// the one before it.
#include "ops/mandelbrot/mandelbrot.h"

#if LC_VECTOR_BYTES > 16
#include <immintrin.h>
#endif

enum { VECTORS = LC_VECTOR_BYTES == 64 ? 4 : 3, STEPS_BEFORE_LEAPS = 32, STEPS_BETWEEN_LOOKS = 16 };

typedef long long any_mask __attribute__((vector_size(LC_VECTOR_BYTES)));

static inline bool any_lane(any_mask mask) {
#if LC_VECTOR_BYTES == 64
    return _mm512_test_epi64_mask(mask, mask);
#elif LC_VECTOR_BYTES == 32
    return !_mm256_testz_si256(mask, mask);
#else
    return mask[0] | mask[1];
#endif
}

#define REAL double
#define INTEGER int64_t
#include "ops/mandelbrot/vector.inc"
#define REAL float
#define INTEGER int32_t
#include "ops/mandelbrot/vector.inc"

const lc_mandelbrot_table LC_LEVELLED(lc_mandelbrot_loops) = {{draw_double, draw_float}};
