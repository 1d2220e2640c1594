// The elementwise operations. A row makes the function, and both backends' loops.
//
// X(NAME, name, inputs, rule, result, for integers, for floats, for complex numbers)
//   rule     how the operands' dtype becomes the one to compute in; see functions.c
//   result   see lc_map_result
// The inputs are x, y and z, of type T. U is an unsigned type at least as wide as T and int, in
// which arithmetic wraps. 16-bit floats compute as float, and bools as 0 and 1.
// The rows from EXP to TANH, and from CBRT to LGAMMA, are those that call the vector library.
#pragma once

#include "array/portable/columns.h"
#include "array/portable/complex_inverses.h"
#include "array/portable/integers.h"
#include "array/portable/log_gamma.h"
#include "array/portable/real_math.h"

#define LC_SIGNED_T ((T)-1 < (T)1)
#define LC_WIDE(v) ((uint64_t)(int64_t)(v))
#define LC_SHIFT(left) lc_shift(LC_WIDE(x), LC_WIDE(y), left, 8 * sizeof(T), LC_SIGNED_T)
#define LC_LESSER(a, b) ((a) < (b) ? (a) : (b))
#define LC_GREATER(a, b) ((a) > (b) ? (a) : (b))
// These two pass a NaN on, whichever operand it is.
#define LC_MINIMUM(a, b) ((a) != (a) ? (a) : LC_LESSER(a, b))
#define LC_MAXIMUM(a, b) ((a) != (a) ? (a) : LC_GREATER(a, b))
#define LC_FLOOR_MODULO(r) ((r) != 0 && ((r) < 0) != (y < 0) ? (r) + y : (r))
#define LC_NEXT(a, b) (sizeof(T) == sizeof(float) ? lc_next_float32(a, b) : lc_next_float64(a, b))
// A complex result is rounded to the result's dtype as it is stored.
#ifdef __CUDACC__
#define LC_PAIR(re, im) (T{re, im})
#else
#define LC_PAIR(re, im) ((T){re, im})
#endif
// Two of the libraries' functions reach 4 units in the last place, and these keep clear of that.
#ifdef __AVX512F__
#define LC_ERF(a) erf((double)(a))
#else
#define LC_ERF(a) erf(a)
#endif
#ifdef __CUDACC__
#define LC_ERFC(a) ((a) < (T)0.45 ? 1 - erf(a) : erfc((double)(a)))
#else
#define LC_ERFC(a) erfc(a)
#endif
#define LC_OF_X(name) lc_complex_##name(LC_WIDENED(x))
#define LC_OF_XY(name) lc_complex_##name(LC_WIDENED(x), LC_WIDENED(y))

// clang-format off
#define LC_MAP_FUNCTIONS(X) \
    X(ADD,      "add",      2, PLAIN,   SAME,   IS((U)x + (U)y), IS(x + y), IS(LC_PAIR(x.re + y.re, x.im + y.im))) \
    X(SUB,      "sub",      2, NUMBERS, SAME,   IS((U)x - (U)y), IS(x - y), IS(LC_PAIR(x.re - y.re, x.im - y.im))) \
    X(MUL,      "mul",      2, PLAIN,   SAME,   IS((U)x * (U)y), IS(x * y), IS(LC_PAIR(LC_PRODUCT_RE(x, y), LC_PRODUCT_IM(x, y)))) \
    X(DIV,      "div",      2, FLOAT64, SAME,   NO, IS(x / y), IS(LC_OF_XY(div))) \
    X(IDIV,     "idiv",     2, INT8,    SAME,   IS(lc_floor_divide(LC_WIDE(x), LC_WIDE(y), LC_SIGNED_T)), \
                                                IS(floor(x / y)), NO) \
    X(MOD,      "mod",      2, INT8,    SAME,   IS(lc_floor_modulo(LC_WIDE(x), LC_WIDE(y), LC_SIGNED_T)), \
                                                IS(LC_FLOOR_MODULO(fmod(x, y))), NO) \
    X(POW,      "pow",      2, FLOAT64, SAME,   NO, IS(pow(x, y)), IS(LC_OF_XY(pow))) \
    X(NEG,      "neg",      1, NUMBERS, SAME,   IS(0 - (U)x), IS(-x), IS(LC_PAIR(-x.re, -x.im))) \
    X(AND,      "band",     2, PLAIN,   SAME,   IS(x & y), NO, NO) \
    X(OR,       "bor",      2, PLAIN,   SAME,   IS(x | y), NO, NO) \
    X(XOR,      "bxor",     2, PLAIN,   SAME,   IS(x ^ y), NO, NO) \
    X(SHL,      "shl",      2, SHIFT,   SAME,   IS(LC_SHIFT(true)), NO, NO) \
    X(SHR,      "shr",      2, SHIFT,   SAME,   IS(LC_SHIFT(false)), NO, NO) \
    X(EQ,       "eq",       2, COMPARE, TEST,   IS(x == y), IS(x == y), IS((x.re == y.re) & (x.im == y.im))) \
    X(NE,       "ne",       2, COMPARE, TEST,   IS(x != y), IS(x != y), IS((x.re != y.re) | (x.im != y.im))) \
    X(LT,       "lt",       2, COMPARE, TEST,   IS(x < y), IS(x < y), NO) \
    X(LE,       "le",       2, COMPARE, TEST,   IS(x <= y), IS(x <= y), NO) \
    X(WHERE,    "where",    3, PLAIN,   SELECT, IS(x != 0 ? y : z), IS(x != 0 ? y : z), \
                                                IS(LC_PAIR(x.re != 0 ? y.re : z.re, x.re != 0 ? y.im : z.im))) \
    X(MINIMUM,  "minimum",  2, PLAIN,   SAME,   IS(LC_LESSER(x, y)), IS(LC_MINIMUM(x, y)), NO) \
    X(MAXIMUM,  "maximum",  2, PLAIN,   SAME,   IS(LC_GREATER(x, y)), IS(LC_MAXIMUM(x, y)), NO) \
    X(CLIP,     "clip",     3, CLIP,    SAME,   IS(LC_LESSER(LC_GREATER(x, y), z)), \
                                                IS(x != x ? x : y != y ? y : LC_LESSER(LC_GREATER(x, y), z)), NO) \
    X(ABS,      "abs",      1, PLAIN,   PART,   IS(x > 0 ? (U)x : 0 - (U)x), IS(fabs(x)), IS(LC_OF_X(abs))) \
    X(SQRT,     "sqrt",     1, FLOAT,   SAME,   NO, IS(sqrt(x)), IS(LC_OF_X(sqrt))) \
    X(EXP,      "exp",      1, FLOAT,   SAME,   NO, IS(exp(x)), IS(LC_OF_X(exp))) \
    X(LOG,      "log",      1, FLOAT,   SAME,   NO, IS(log(x)), IS(LC_OF_X(log))) \
    X(LOG1P,    "log1p",    1, FLOAT,   SAME,   NO, IS(log1p(x)), IS(LC_OF_X(log1p))) \
    X(SIN,      "sin",      1, FLOAT,   SAME,   NO, IS(sin(x)), IS(LC_OF_X(sin))) \
    X(COS,      "cos",      1, FLOAT,   SAME,   NO, IS(cos(x)), IS(LC_OF_X(cos))) \
    X(TAN,      "tan",      1, FLOAT,   SAME,   NO, IS(tan(x)), IS(LC_OF_X(tan))) \
    X(TANH,     "tanh",     1, FLOAT,   SAME,   NO, IS(tanh(x)), IS(LC_OF_X(tanh))) \
    X(FLOOR,    "floor",    1, COPY,    SAME,   NO, IS(floor(x)), NO) \
    X(CEIL,     "ceil",     1, COPY,    SAME,   NO, IS(ceil(x)), NO) \
    X(ROUND,    "round",    1, COPY,    SAME,   NO, IS(rint(x)), IS(LC_PAIR(rint(x.re), rint(x.im)))) \
    X(ISNAN,    "isnan",    1, FLOAT,   TEST,   NO, IS(x != x), IS((x.re != x.re) | (x.im != x.im))) \
    X(ISFINITE, "isfinite", 1, FLOAT,   TEST,   NO, IS(fabs(x) < INFINITY), \
                                                IS((fabs(x.re) < INFINITY) & (fabs(x.im) < INFINITY))) \
    X(COMPLEX,  "complex",  2, PARTS,   PAIR,   NO, IS(lc_complex(x, y)), NO) \
    X(CONJ,     "conj",     1, COPY,    SAME,   NO, NO, IS(LC_PAIR(x.re, -x.im))) \
    X(ANGLE,    "angle",    1, FLOAT,   PART,   NO, IS(atan2((T)0, x)), IS(atan2((double)x.im, (double)x.re))) \
    LC_MAP_RARE(X)

// Those that a GPU has fewer kernels for; see cuda.c.
#define LC_MAP_RARE(X) \
    X(SIGN,     "sign",     1, NUMBERS, SAME,   IS((x > 0) - (LC_SIGNED_T & (x < 1) & (x != 0))), \
                                                IS(x > 0 ? (T)1 : x < 0 ? (T)-1 : fabs(x)), IS(LC_OF_X(sign))) \
    X(TRUNC,    "trunc",    1, COPY,    SAME,   NO, IS(trunc(x)), NO) \
    X(ISINF,    "isinf",    1, FLOAT,   TEST,   NO, IS(fabs(x) == INFINITY), \
                                                IS((fabs(x.re) == INFINITY) | (fabs(x.im) == INFINITY))) \
    X(SIGNBIT,  "signbit",  1, FLOAT,   TEST,   NO, IS(copysign((T)1, x) < 0), NO) \
    X(COPYSIGN, "copysign", 2, FLOAT,   SAME,   NO, IS(copysign(x, y)), NO) \
    X(NEXT,     "nextafter", 2, NEXT,   SAME,   NO, IS(LC_NEXT(x, y)), NO) \
    X(HYPOT,    "hypot",    2, FLOAT,   SAME,   NO, IS(lc_complex_abs(lc_complex(x, y))), NO) \
    X(CBRT,     "cbrt",     1, FLOAT,   SAME,   NO, IS(cbrt(x)), NO) \
    X(EXP2,     "exp2",     1, FLOAT,   SAME,   NO, IS(exp2(x)), IS(LC_OF_X(exp2))) \
    X(EXPM1,    "expm1",    1, FLOAT,   SAME,   NO, IS(expm1(x)), IS(LC_OF_X(expm1))) \
    X(LOG2,     "log2",     1, FLOAT,   SAME,   NO, IS(log2(x)), IS(LC_OF_X(log2))) \
    X(LOG10,    "log10",    1, FLOAT,   SAME,   NO, IS(log10(x)), IS(LC_OF_X(log10))) \
    X(LOGADDEXP, "logaddexp", 2, FLOAT, SAME,   NO, IS(lc_log_add_exp(x, y)), NO) \
    X(ASIN,     "asin",     1, FLOAT,   SAME,   NO, IS(asin(x)), IS(LC_OF_X(asin))) \
    X(ACOS,     "acos",     1, FLOAT,   SAME,   NO, IS(acos(x)), IS(LC_OF_X(acos))) \
    X(ATAN,     "atan",     1, FLOAT,   SAME,   NO, IS(atan(x)), IS(LC_OF_X(atan))) \
    X(ATAN2,    "atan2",    2, FLOAT,   SAME,   NO, IS(atan2(x, y)), NO) \
    X(SINH,     "sinh",     1, FLOAT,   SAME,   NO, IS(sinh(x)), IS(LC_OF_X(sinh))) \
    X(COSH,     "cosh",     1, FLOAT,   SAME,   NO, IS(cosh(x)), IS(LC_OF_X(cosh))) \
    X(ASINH,    "asinh",    1, FLOAT,   SAME,   NO, IS(asinh(x)), IS(LC_OF_X(asinh))) \
    X(ACOSH,    "acosh",    1, FLOAT,   SAME,   NO, IS(acosh(x)), IS(LC_OF_X(acosh))) \
    X(ATANH,    "atanh",    1, FLOAT,   SAME,   NO, IS(atanh(x)), IS(LC_OF_X(atanh))) \
    X(ERF,      "erf",      1, FLOAT,   SAME,   NO, IS(LC_ERF(x)), NO) \
    X(ERFC,     "erfc",     1, FLOAT,   SAME,   NO, IS(LC_ERFC(x)), NO) \
    X(LGAMMA,   "lgamma",   1, FLOAT,   SAME,   NO, IS(lc_log_gamma(x)), NO)

// Those that are no function of their own: nextafter for 16-bit floats, and a kernel's math.fmod.
#define LC_MAP_HIDDEN(X) \
    X(NEXT_FLOAT16,  "nextafter", 2, NEXT, SAME, NO, IS(lc_next_float16(x, y)), NO) \
    X(NEXT_BFLOAT16, "nextafter", 2, NEXT, SAME, NO, IS(lc_next_bfloat16(x, y)), NO) \
    X(FMOD,     "fmod",     2, FLOAT,   SAME,   NO, IS(fmod(x, y)), NO)

#define LC_MAP_OPS(X) \
    X(COPY,     "copy",     1, PLAIN,   SAME,   IS(x), IS(x), IS(x)) \
    LC_MAP_FUNCTIONS(X) \
    LC_MAP_HIDDEN(X)
// clang-format on

#define LC_MAP_CONSTANT(NAME, ...) LC_MAP_##NAME,
typedef enum { LC_MAP_OPS(LC_MAP_CONSTANT) LC_MAP_OP_COUNT } lc_map_op;

typedef enum {
    LC_RESULT_SAME,   // the operands' dtype
    LC_RESULT_SELECT, // the same, but the first input is bool
    LC_RESULT_TEST,   // bool
    LC_RESULT_PART,   // the dtype of their real part
    LC_RESULT_PAIR,   // the complex dtype that they are parts of
} lc_map_result;

// A row's loop on the CPU. `out` may be the same memory as an input.
typedef void (*lc_map_loop)(void *out, const void *x, const void *y, const void *z, int64_t count);
