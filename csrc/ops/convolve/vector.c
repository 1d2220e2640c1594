// Direct convolution, a tile of neighbouring results at a time. Integers are multiplied as
// unsigned, which wraps to the same bits.
#include "ops/convolve/convolve.h"

#include <math.h>
#include <string.h>

// Enough vectors of sums to hide an addition's latency.
enum { TILE_VECTORS = LC_VECTOR_BYTES == 64 ? 4 : 8 };

#define TYPED(name) LC_PASTE(name##_, LANE)

#define IS_FINITE(value) ((void)(value), true)
#define LANE uint32_t
#include "ops/convolve/vector.inc"
#define LANE uint64_t
#include "ops/convolve/vector.inc"
#undef IS_FINITE

#define IS_FINITE(value) isfinite(value)
#define LANE float
#include "ops/convolve/vector.inc"
#define LANE double
#include "ops/convolve/vector.inc"

const lc_convolve_table LC_LEVELLED(lc_convolve_loops) = {{
    [LC_INT32] = convolve_uint32_t,
    [LC_UINT32] = convolve_uint32_t,
    [LC_INT64] = convolve_uint64_t,
    [LC_UINT64] = convolve_uint64_t,
    [LC_FLOAT32] = convolve_float,
    [LC_FLOAT64] = convolve_double,
}};
