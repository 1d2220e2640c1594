// Micro-kernels for products. Integers are multiplied as unsigned, which wraps to the same bits.
#include "cpu/vector/loops.h"

#include <string.h>

// Twelve vectors of totals stay in registers at every level, and hide a multiplication's latency.
enum { TILE_ROWS = 6, TILE_VECTORS = 2 };

#define TYPED(name) LC_PASTE(name##_, NAME)

#define TIMES(a, b) ((a) & (b))
#define PLUS(a, b) ((a) | (b))
#define NAME boolean
#define STORED uint8_t
#define LANE uint8_t
#include "cpu/vector/product.inc"
#undef TIMES
#undef PLUS

#define TIMES(a, b) ((a) * (b))
#define PLUS(a, b) ((a) + (b))
#define NAME bits8
#define STORED uint8_t
#define LANE uint16_t // x86 has no byte multiplication
#include "cpu/vector/product.inc"
#define NAME bits16
#define STORED uint16_t
#define LANE uint16_t
#include "cpu/vector/product.inc"
#define NAME bits32
#define STORED uint32_t
#define LANE uint32_t
#include "cpu/vector/product.inc"
#define NAME bits64
#define STORED uint64_t
#define LANE uint64_t
#include "cpu/vector/product.inc"
#define NAME float32
#define STORED float
#define LANE float
#include "cpu/vector/product.inc"
#define NAME float64
#define STORED double
#define LANE double
#include "cpu/vector/product.inc"

const lc_product_loops *const LC_LEVELLED(product)[LC_DTYPE_COUNT] = {
    [LC_BOOL] = &loops_boolean,    [LC_INT8] = &loops_bits8,      [LC_UINT8] = &loops_bits8,
    [LC_INT16] = &loops_bits16,    [LC_UINT16] = &loops_bits16,   [LC_INT32] = &loops_bits32,
    [LC_UINT32] = &loops_bits32,   [LC_INT64] = &loops_bits64,    [LC_UINT64] = &loops_bits64,
    [LC_FLOAT32] = &loops_float32, [LC_FLOAT64] = &loops_float64,
};
