// Factors and solutions of the matrices in an array's last two axes. docs/reference/linalg.md says
// what each gives. Every result is an `out`, and one that may be NULL is then not computed.
#pragma once

#include "ops/result.h"

lc_status lc_cholesky(lc_context *context, const lc_array *a, bool upper, lc_array *out);
// With `logarithms`, `out` gets the signs.
lc_status lc_determinant(lc_context *context, const lc_array *a, lc_array *out,
                         lc_array *logarithms);
lc_status lc_solve(lc_context *context, const lc_array *a, const lc_array *b, lc_array *out);
lc_status lc_invert(lc_context *context, const lc_array *a, lc_array *out);

// `q` may be NULL.
lc_status lc_qr(lc_context *context, const lc_array *a, bool complete, lc_array *q, lc_array *r);
// The reduced R, and the complete Q's adjoint times `b`, with their batches broadcast.
lc_status lc_qr_with(lc_context *context, const lc_array *a, const lc_array *b, lc_array *r,
                     lc_array *rotated);

// `vectors` may be NULL.
lc_status lc_eigh(lc_context *context, const lc_array *a, lc_array *values, lc_array *vectors);
lc_status lc_eig(lc_context *context, const lc_array *a, lc_array *values, lc_array *vectors);
// `u` and `vh` may both be NULL.
lc_status lc_svd(lc_context *context, const lc_array *a, bool full, lc_array *u, lc_array *values,
                 lc_array *vh);
