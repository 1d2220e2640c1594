// The elementwise operations. Both backends build their loops from this table.
//
// X(NAME, inputs, result, domain, integer expression, float expression)
//   result   SAME: the operands' dtype. TEST: bool. SELECT: as SAME, but the first input is bool.
//   domain   the dtypes with a loop: ANY, NUMBERS (not bool), INTEGERS (with bool) or FLOATS.
// The inputs are x, y and z, of type T. U is an unsigned type at least as wide as T and int, in
// which arithmetic wraps. 16-bit floats compute as float, and bools as 0 and 1.
#pragma once

#include "core/portable/arithmetic.h"

#define LC_SIGNED_T ((T)-1 < (T)1)
#define LC_WIDE(v) ((uint64_t)(int64_t)(v))
#define LC_SHIFT(left) lc_shift(LC_WIDE(x), LC_WIDE(y), left, 8 * sizeof(T), LC_SIGNED_T)
#define LC_LESSER(a, b) ((a) < (b) ? (a) : (b))
#define LC_GREATER(a, b) ((a) > (b) ? (a) : (b))
// These two pass a NaN on, whichever operand it is.
#define LC_MINIMUM(a, b) ((a) != (a) ? (a) : LC_LESSER(a, b))
#define LC_MAXIMUM(a, b) ((a) != (a) ? (a) : LC_GREATER(a, b))
#define LC_FLOOR_MODULO(r) ((r) != 0 && ((r) < 0) != (y < 0) ? (r) + y : (r))

// clang-format off
#define LC_MAP_OPS(X) \
    X(COPY,     1, SAME,   ANY,      x,                  x) \
    X(ADD,      2, SAME,   ANY,      (U)x + (U)y,        x + y) \
    X(SUB,      2, SAME,   NUMBERS,  (U)x - (U)y,        x - y) \
    X(MUL,      2, SAME,   ANY,      (U)x * (U)y,        x * y) \
    X(DIV,      2, SAME,   FLOATS,   0,                  x / y) \
    X(IDIV,     2, SAME,   NUMBERS,  lc_floor_divide(LC_WIDE(x), LC_WIDE(y), LC_SIGNED_T), floor(x / y)) \
    X(MOD,      2, SAME,   NUMBERS,  lc_floor_modulo(LC_WIDE(x), LC_WIDE(y), LC_SIGNED_T), \
                                                         LC_FLOOR_MODULO(fmod(x, y))) \
    X(POW,      2, SAME,   FLOATS,   0,                  pow(x, y)) \
    X(NEG,      1, SAME,   NUMBERS,  0 - (U)x,           -x) \
    X(AND,      2, SAME,   INTEGERS, x & y,              0) \
    X(OR,       2, SAME,   INTEGERS, x | y,              0) \
    X(XOR,      2, SAME,   INTEGERS, x ^ y,              0) \
    X(SHL,      2, SAME,   INTEGERS, LC_SHIFT(true),     0) \
    X(SHR,      2, SAME,   INTEGERS, LC_SHIFT(false),    0) \
    X(EQ,       2, TEST,   ANY,      x == y,             x == y) \
    X(NE,       2, TEST,   ANY,      x != y,             x != y) \
    X(LT,       2, TEST,   ANY,      x < y,              x < y) \
    X(LE,       2, TEST,   ANY,      x <= y,             x <= y) \
    X(WHERE,    3, SELECT, ANY,      x != 0 ? y : z,     x != 0 ? y : z) \
    X(MINIMUM,  2, SAME,   ANY,      LC_LESSER(x, y),    LC_MINIMUM(x, y)) \
    X(MAXIMUM,  2, SAME,   ANY,      LC_GREATER(x, y),   LC_MAXIMUM(x, y)) \
    X(CLIP,     3, SAME,   ANY,      LC_LESSER(LC_GREATER(x, y), z), LC_MINIMUM(LC_MAXIMUM(x, y), z)) \
    X(ABS,      1, SAME,   ANY,      x > 0 ? (U)x : 0 - (U)x, fabs(x)) \
    X(SQRT,     1, SAME,   FLOATS,   0,                  sqrt(x)) \
    X(EXP,      1, SAME,   FLOATS,   0,                  exp(x)) \
    X(LOG,      1, SAME,   FLOATS,   0,                  log(x)) \
    X(LOG1P,    1, SAME,   FLOATS,   0,                  log1p(x)) \
    X(SIN,      1, SAME,   FLOATS,   0,                  sin(x)) \
    X(COS,      1, SAME,   FLOATS,   0,                  cos(x)) \
    X(TAN,      1, SAME,   FLOATS,   0,                  tan(x)) \
    X(TANH,     1, SAME,   FLOATS,   0,                  tanh(x)) \
    X(FLOOR,    1, SAME,   FLOATS,   0,                  floor(x)) \
    X(CEIL,     1, SAME,   FLOATS,   0,                  ceil(x)) \
    X(ROUND,    1, SAME,   FLOATS,   0,                  rint(x)) \
    X(ISNAN,    1, TEST,   FLOATS,   0,                  x != x) \
    X(ISFINITE, 1, TEST,   FLOATS,   0,                  fabs(x) < INFINITY)
// clang-format on

#define LC_MAP_CONSTANT(NAME, ...) LC_MAP_##NAME,
typedef enum { LC_MAP_OPS(LC_MAP_CONSTANT) LC_MAP_OP_COUNT } lc_map_op;

typedef enum { LC_RESULT_SAME, LC_RESULT_TEST, LC_RESULT_SELECT } lc_map_result;
