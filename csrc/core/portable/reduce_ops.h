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
// A term is made of x and y, their position i among the reduced elements, and parameters p and q.
#pragma once

#include "core/portable/base.h"

#include <math.h>

// clang-format off
#define LC_REDUCE_OPS(X) \
    X(SUM,       NONE, RING,  SUM,  (A)x) \
    X(REAL_SUM,  NONE, REAL,  SUM,  (A)x) \
    X(DOT,       SAME, RING,  SUM,  (A)x * (A)y) \
    X(SQUARES,   NONE, REAL,  SUM,  (A)x * (A)x) \
    X(DEVIATION, REAL, REAL,  SUM,  ((A)x - y) * ((A)x - y)) \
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
    LC_FINISH_DIVIDE, // by p
    LC_FINISH_ROOT,   // of that
} lc_finish;

LC_INLINE lc_total lc_finish_total(lc_total total, lc_finish finish, double p) {
    if (finish == LC_FINISH_DIVIDE) total.real = total.real / p;
    if (finish == LC_FINISH_ROOT) total.real = sqrt(total.real / p);
    if (finish == LC_FINISH_IS_ZERO) total.integer = total.integer == 0;
    return total;
}

LC_INLINE bool lc_is_close(double x, double y, double rtol, double atol) {
    const double gap = fabs(x - y);
    return (x == y) | ((gap <= atol + rtol * fabs(y)) & (gap < INFINITY));
}
