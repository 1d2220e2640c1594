// The reductions as users know them, over the loops of portable.h.
#pragma once

#include "ops/reduce/reduce.h"

// X(NAME, name)
// clang-format off
#define LC_STATISTICS(X) \
    X(SUM, sum) \
    X(PROD, prod) \
    X(MEAN, mean) \
    X(VAR, var) \
    X(STD, std) \
    X(MIN, min) \
    X(MAX, max) \
    X(ARGMIN, argmin) \
    X(ARGMAX, argmax) \
    X(ANY, any) \
    X(ALL, all) \
    X(COUNT_NONZERO, count_nonzero) \
    X(NORM, norm)
// clang-format on

#define LC_STATISTIC_CONSTANT(NAME, name) LC_STATISTIC_##NAME,
typedef enum { LC_STATISTICS(LC_STATISTIC_CONSTANT) } lc_statistic;

typedef struct {
    lc_statistic statistic;
    const lc_shape *axes; // the user's; NULL for all
    bool keep_dimensions;
    double ddof; // taken from the count that var and std divide by
} lc_statistic_request;

// Into `out`, or, if that is NULL, over all axes into `value`.
lc_status lc_compute_statistic(lc_context *context, const lc_statistic_request *request,
                               const lc_array *array, lc_array *out, lc_scalar *value);
