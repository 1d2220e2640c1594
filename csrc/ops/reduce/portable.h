// The reductions. Both backends build their loops from this table.
//
// X(NAME, name, second, total, fold, real term, complex term)
//   name     what a profile calls it
//   second   the second input: NONE, SAME (the first one's dtype) or MEAN (as that total)
//   total    the type A that terms are folded in:
//              WIDE   the input's accumulator
//              RING   the same, but uint64_t for integers, since it wraps
//              MEAN   the same, but double for integers
//              REAL   double
//              COUNT  int64_t
//   fold     the row whose operation joins two totals
// A term is made of x and y, their position i among the reduced elements, the first x of those, and
// parameters p and q. Complex values come as complex128.
#pragma once

#include "array/portable/columns.h"
#include "array/portable/complex_math.h"

// Only float64 can leave float64's range. Its terms are scaled by q, which is 1 but in a rescue.
#define LC_IS_FLOAT64(v) (LC_IS_FLOAT(v) && sizeof(v) == 8)
#define LC_SCALED(v) (LC_IS_FLOAT64(v) ? (double)(v)*q : (double)(v))
// x - first. It is exact where the two are close, so equal values deviate by nothing.
#define LC_GAP \
    (LC_IS_FLOAT64(x) ? lc_scaled_gap((double)x, (double)first, q) \
     : sizeof(x) == 8 ? lc_integer_gap((uint64_t)x, (uint64_t)first, x < first) \
                      : (double)x - (double)first)
#define LC_COMPLEX_GAP \
    lc_complex(lc_scaled_gap(x.re, first.re, q), lc_scaled_gap(x.im, first.im, q))

// In DEVIATION, y is half the mean gap.
// clang-format off
#define LC_REDUCE_OPS(X) \
    X(SUM,       "sum",            NONE, RING,  SUM,  IS((A)x), IS(x)) \
    X(MEAN,      "mean",           NONE, MEAN,  SUM,  IS(LC_SCALED(x)), IS(lc_complex_scaled(x, q))) \
    X(DOT,       "dot",            SAME, RING,  SUM,  IS((A)x * (A)y), IS(lc_complex_mul(x, y))) \
    X(VECDOT,    "vecdot",         SAME, RING,  SUM,  NO, IS(lc_complex_mul(lc_complex(x.re, -x.im), y))) \
    X(SQUARES,   "norm",           NONE, REAL,  SUM,  IS(lc_square(LC_SCALED(x))), \
                                                      IS(lc_squared_size(lc_complex_scaled(x, q)))) \
    X(GAPS,      "mean",           NONE, MEAN,  SUM,  IS(LC_GAP), IS(LC_COMPLEX_GAP)) \
    X(DEVIATION, "var",            MEAN, REAL,  SUM,  IS(lc_square(LC_GAP - y * (2 * q))), \
                                                      IS(lc_squared_size(lc_complex_add(LC_COMPLEX_GAP, lc_complex_scaled(y, -2 * q))))) \
    X(PROD,      "prod",           NONE, RING,  PROD, IS((A)x), IS(x)) \
    X(MIN,       "min",            NONE, WIDE,  MIN,  IS((A)x), NO) \
    X(MAX,       "max",            NONE, WIDE,  MAX,  IS((A)x), NO) \
    X(FIND,      "argmin, argmax", SAME, COUNT, MIN,  IS(((x == y) | (x != x)) ? i + 1 : INT64_MAX), NO) \
    X(NONZERO,   "any",            NONE, COUNT, SUM,  IS(x != 0), IS((x.re != 0) | (x.im != 0))) \
    X(ZERO,      "all",            NONE, COUNT, SUM,  IS(x == 0), IS((x.re == 0) & (x.im == 0))) \
    X(OUTSIDE,   "take's check",   NONE, COUNT, SUM,  IS((x == 0) | (fabs((double)x) > p)), NO) \
    X(UNEQUAL,   "equal",          SAME, COUNT, SUM,  IS(x != y), IS((x.re != y.re) | (x.im != y.im))) \
    X(FAR,       "allclose",       SAME, COUNT, SUM,  IS(!lc_is_close((double)x, (double)y, p, q)), \
                                                      IS(!lc_is_complex_close(x, y, p, q)))
// clang-format on

#define LC_FOLD_SUM(a, b) ((a) + (b))
#define LC_FOLD_PROD(a, b) ((a) * (b))
#define LC_FOLD_MIN(a, b) ((((b) < (a)) | ((b) != (b))) ? (b) : (a))
#define LC_FOLD_MAX(a, b) ((((b) > (a)) | ((b) != (b))) ? (b) : (a))

#define LC_REDUCE_CONSTANT(NAME, ...) LC_REDUCE_##NAME,
typedef enum { LC_REDUCE_OPS(LC_REDUCE_CONSTANT) LC_REDUCE_OP_COUNT } lc_reduce_op;

// A total takes one of these, or two if it is complex.
typedef union {
    double real;
    int64_t integer;
    uint64_t bits;
} lc_word;

typedef struct {
    lc_word words[2];
} lc_total;

// What happens to a total before it is stored.
typedef enum {
    LC_FINISH_KEEP,
    LC_FINISH_IS_ZERO,
    LC_FINISH_MEAN,        // divided by p
    LC_FINISH_MEAN_SQUARE, // the same, for a sum of squares
    LC_FINISH_ROOT,        // of that
} lc_finish;

// Each of a total's words is finished on its own.
LC_INLINE lc_word lc_finish_word(lc_word total, lc_finish finish, double p, double q) {
    if (finish == LC_FINISH_KEEP) return total;
    if (finish == LC_FINISH_IS_ZERO) {
        total.integer = total.integer == 0;
        return total;
    }
    total.real /= p;
    if (finish == LC_FINISH_ROOT) total.real = sqrt(total.real);
    if (q == 1) return total;
    total.real /= q;
    if (finish == LC_FINISH_MEAN_SQUARE) total.real /= q;
    return total;
}

// A rescue does a float64 reduction again, with scaled terms, for the results whose total may have
// overflowed or underflowed. Powers of two scale without rounding.
#define LC_SCALE_UP 0x1p600
#define LC_SCALE_DOWN 0x1p-600

// The q to compute a result of that many words again with; 0 if it stands.
LC_INLINE double lc_rescue_scale(const double *result, int words, lc_finish finish) {
    if (!lc_is_finite(result[0]) || !lc_is_finite(result[words - 1])) return LC_SCALE_DOWN;
    return finish == LC_FINISH_ROOT && result[0] < 0x1p-450 ? LC_SCALE_UP : 0;
}

LC_INLINE double lc_square(double value) { return value * value; }

// (a - b) * q, with no overflow on the way.
LC_INLINE double lc_scaled_gap(double a, double b, double q) {
    if (q == 1) return a - b;
    return q < 1 ? a * q - b * q : (a - b) * q;
}

LC_INLINE double lc_integer_gap(uint64_t a, uint64_t b, bool is_negative) {
    const uint64_t sign = 0 - (uint64_t)is_negative; // a branch would be mispredicted
    const double size = (double)(((a - b) ^ sign) - sign);
    return lc_double_of(lc_bits_of_double(size) | sign << 63);
}

LC_INLINE bool lc_is_close(double x, double y, double rtol, double atol) {
    const double gap = fabs(x - y);
    return (x == y) | ((gap <= atol + rtol * fabs(y)) & (gap < INFINITY));
}

LC_INLINE bool lc_is_complex_close(lc_complex128 x, lc_complex128 y, double rtol, double atol) {
    const double gap = lc_complex_abs(lc_complex(x.re - y.re, x.im - y.im));
    const double allowed = atol + lc_complex_abs(lc_complex_scaled(y, rtol));
    return ((x.re == y.re) & (x.im == y.im)) | ((gap <= allowed) & (gap < INFINITY));
}
