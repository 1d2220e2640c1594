// The reductions. Both backends build their loops from this table.
//
// X(NAME, second, total, fold, term)
//   second   the second input: NONE, SAME (the first one's dtype) or REAL (float64)
//   total    the type A that terms are folded in, always 64 bits wide:
//              RING   double for floats, else uint64_t, which wraps
//              WIDE   double, int64_t or uint64_t, as the input is
//              REAL   double
//              COUNT  int64_t
//   fold     the row whose operation joins two totals
// A term is made of x and y, their position i among the reduced elements, the first x of those, and
// parameters p and q.
#pragma once

#include "core/portable/convert.h"

#include <math.h>

// Only float64 can leave float64's range. Its terms are scaled by q, which is 1 but in a rescue.
#define LC_IS_FLOAT64(v) (LC_IS_FLOAT(v) && sizeof(v) == 8)
#define LC_SCALED(v) (LC_IS_FLOAT64(v) ? (double)(v)*q : (double)(v))
// x - first. It is exact where the two are close, so equal values deviate by nothing.
#define LC_GAP \
    (LC_IS_FLOAT64(x) ? lc_scaled_gap((double)x, (double)first, q) \
     : sizeof(x) == 8 ? lc_integer_gap((uint64_t)x, (uint64_t)first, x < first) \
                      : (double)x - (double)first)

// clang-format off
#define LC_REDUCE_OPS(X) \
    X(SUM,       NONE, RING,  SUM,  (A)x) \
    X(REAL_SUM,  NONE, REAL,  SUM,  LC_SCALED(x)) \
    X(DOT,       SAME, RING,  SUM,  (A)x * (A)y) \
    X(SQUARES,   NONE, REAL,  SUM,  lc_square(LC_SCALED(x))) \
    X(GAPS,      NONE, REAL,  SUM,  LC_GAP) \
    X(DEVIATION, REAL, REAL,  SUM,  lc_square(LC_GAP - y * (2 * q))) /* y is half the mean gap */ \
    X(PROD,      NONE, RING,  PROD, (A)x) \
    X(MIN,       NONE, WIDE,  MIN,  (A)x) \
    X(MAX,       NONE, WIDE,  MAX,  (A)x) \
    X(FIND,      SAME, COUNT, MIN,  ((x == y) | (x != x)) ? i + 1 : INT64_MAX) \
    X(NONZERO,   NONE, COUNT, SUM,  x != 0) \
    X(ZERO,      NONE, COUNT, SUM,  x == 0) \
    X(OUTSIDE,   NONE, COUNT, SUM,  (x == 0) | (fabs((double)x) > p)) \
    X(UNEQUAL,   SAME, COUNT, SUM,  x != y) \
    X(FAR,       SAME, COUNT, SUM,  !lc_is_close((double)x, (double)y, p, q))
// clang-format on

#define LC_FOLD_SUM(a, b) ((a) + (b))
#define LC_FOLD_PROD(a, b) ((a) * (b))
#define LC_FOLD_MIN(a, b) ((((b) < (a)) | ((b) != (b))) ? (b) : (a))
#define LC_FOLD_MAX(a, b) ((((b) > (a)) | ((b) != (b))) ? (b) : (a))

#define LC_REDUCE_CONSTANT(NAME, ...) LC_REDUCE_##NAME,
typedef enum { LC_REDUCE_OPS(LC_REDUCE_CONSTANT) LC_REDUCE_OP_COUNT } lc_reduce_op;

typedef union {
    double real;
    int64_t integer;
    uint64_t bits;
} lc_total;

// What happens to a total before it is stored.
typedef enum {
    LC_FINISH_KEEP,
    LC_FINISH_IS_ZERO,
    LC_FINISH_MEAN,        // divided by p
    LC_FINISH_MEAN_SQUARE, // the same, for a sum of squares
    LC_FINISH_ROOT,        // of that
} lc_finish;

LC_INLINE lc_total lc_finish_total(lc_total total, lc_finish finish, double p, double q) {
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

// The q to compute a result again with; 0 if it stands.
LC_INLINE double lc_rescue_scale(double result, lc_finish finish) {
    if (!(fabs(result) < INFINITY)) return LC_SCALE_DOWN;
    return finish == LC_FINISH_ROOT && result < 0x1p-450 ? LC_SCALE_UP : 0;
}

LC_INLINE double lc_square(double value) { return value * value; }

// (a - b) * q, with no overflow on the way.
LC_INLINE double lc_scaled_gap(double a, double b, double q) {
    if (q == 1) return a - b;
    return q < 1 ? a * q - b * q : (a - b) * q;
}

LC_INLINE double lc_integer_gap(uint64_t a, uint64_t b, bool is_negative) {
    const double size = (double)(is_negative ? b - a : a - b);
    return is_negative ? -size : size;
}

LC_INLINE bool lc_is_close(double x, double y, double rtol, double atol) {
    const double gap = fabs(x - y);
    return (x == y) | ((gap <= atol + rtol * fabs(y)) & (gap < INFINITY));
}
