#include "ops/linalg/linalg.h"

#include "array/view.h"
#include "ops/elementwise/map.h"
#include "ops/linalg/draft.h"

#include <inttypes.h>
#include <limits.h>

// LAPACK counts its workspace, of up to 2 and 6 n^2 numbers, in 32 bits.
enum { MOST_EIGENVECTORS = 32000, MOST_SINGULAR_VECTORS = 18000 };

static lc_status check_vector_count(const lc_draft *draft, int64_t most) {
    if (draft->placement.device != LC_CPU || draft->n <= most) return LC_OK;
    return LC_FAIL(LC_INVALID, "LAPACK can find at most %" PRId64 " vectors, not %" PRId64, most,
                   draft->n);
}

// The upper factor is the transpose of the transpose's lower one.
lc_status lc_cholesky(lc_context *context, const lc_array *a, bool upper, lc_array *out) {
    LC_DRAFT(draft, context, LC_CHOLESKY);
    LC_TRY(lc_draft_start(&draft, a, NULL));
    const lc_array input = upper ? lc_flipped(a) : *a;
    LC_TRY(lc_draft_pack(&draft, &input, &draft.a));
    LC_TRY(lc_draft_run(&draft));
    const lc_array factor = upper ? lc_flipped(&draft.a) : draft.a;
    return lc_draft_deliver(&draft, &factor, out);
}

lc_status lc_determinant(lc_context *context, const lc_array *a, lc_array *out,
                         lc_array *logarithms) {
    LC_DRAFT(draft, context, LC_DETERMINANT);
    LC_TRY(lc_draft_start(&draft, a, NULL));
    const lc_dtype dtype = draft.placement.dtype;
    LC_TRY(lc_draft_pack(&draft, a, &draft.a));
    LC_TRY(lc_draft_numbers(&draft, dtype, &draft.values));
    if (logarithms) LC_TRY(lc_draft_numbers(&draft, lc_part_dtype(dtype), &draft.right));
    if (draft.n == 0) LC_TRY(lc_fill(context, &draft.values, lc_integer(1)));
    if (draft.n == 0 && logarithms) LC_TRY(lc_fill(context, &draft.right, lc_integer(0)));
    LC_TRY(lc_draft_run(&draft));
    LC_TRY(lc_draft_deliver(&draft, &draft.right, logarithms));
    return lc_draft_deliver(&draft, &draft.values, out);
}

// Gives `b` as matrices, and the batch that it and the draft's broadcast to.
static lc_status match_sides(const lc_draft *draft, const lc_array *a, const lc_array *b,
                             lc_array *sides, lc_shape *batch) {
    *sides = *b;
    *batch = draft->batch;
    if (b->shape.ndim == 1) lc_insert_axis(sides, 1, 1);
    if (b->shape.ndim == 0 || lc_rows(sides) != draft->m) {
        return LC_FAIL(LC_INVALID, "shapes %s and %s do not match: b must have %" PRId64 " rows",
                       LC_SHAPE_TEXT(&a->shape), LC_SHAPE_TEXT(&b->shape), draft->m);
    }
    const lc_shape own = lc_batch_of(sides);
    if (lc_shape_broadcast(batch, &own)) return LC_OK;
    return LC_FAIL(LC_INVALID, "the batches of shapes %s and %s do not broadcast",
                   LC_SHAPE_TEXT(&a->shape), LC_SHAPE_TEXT(&b->shape));
}

lc_status lc_solve(lc_context *context, const lc_array *a, const lc_array *b, lc_array *out) {
    LC_DRAFT(draft, context, LC_SOLVE);
    LC_TRY(lc_draft_start(&draft, a, b));
    const lc_shape own = draft.batch;
    lc_array sides;
    lc_shape batch;
    LC_TRY(match_sides(&draft, a, b, &sides, &batch));
    draft.batch = batch;
    LC_TRY(lc_draft_pack(&draft, &sides, &draft.b));
    if (lc_array_size(&draft.b) > 0) {
        // A lone matrix is factored once: the batch's packed columns are one wide matrix.
        if (lc_shape_size(&own) == 1 && lc_array_size(&draft.b) / draft.n <= INT_MAX) {
            draft.batch = own;
        }
        LC_TRY(lc_draft_pack(&draft, a, &draft.a));
        LC_TRY(lc_draft_run(&draft));
    }
    lc_array solution = draft.b;
    if (b->shape.ndim == 1) lc_drop_axis(&solution, solution.shape.ndim - 1);
    return lc_draft_deliver(&draft, &solution, out);
}

lc_status lc_invert(lc_context *context, const lc_array *a, lc_array *out) {
    LC_DRAFT(draft, context, LC_INVERT);
    LC_TRY(lc_draft_start(&draft, a, NULL));
    LC_TRY(lc_draft_pack(&draft, a, &draft.a));
    LC_TRY(lc_draft_matrices(&draft, draft.n, draft.n, draft.placement.dtype, &draft.b));
    LC_TRY(lc_draft_set_identity(&draft, &draft.b));
    LC_TRY(lc_draft_run(&draft));
    return lc_draft_deliver(&draft, &draft.b, out);
}

// Runs a draft that has all but `a` and `values`, and delivers the first rows of R.
static lc_status triangulate(lc_draft *draft, const lc_array *a, int64_t rows, lc_array *r) {
    LC_TRY(lc_draft_pack(draft, a, &draft->a));
    const int64_t reflectors = lc_min(draft->m, draft->n);
    LC_TRY(lc_draft_vectors(draft, reflectors, draft->placement.dtype, &draft->values));
    LC_TRY(lc_draft_run(draft));
    lc_array top = draft->a;
    lc_narrow_axis(&top, top.shape.ndim - 2, 0, rows);
    return lc_draft_deliver(draft, &top, r);
}

lc_status lc_qr(lc_context *context, const lc_array *a, bool complete, lc_array *q, lc_array *r) {
    LC_DRAFT(draft, context, LC_QR);
    LC_TRY(lc_draft_start(&draft, a, NULL));
    const int64_t inner = complete ? draft.m : lc_min(draft.m, draft.n);
    if (q) LC_TRY(lc_draft_matrices(&draft, draft.m, inner, draft.placement.dtype, &draft.left));
    if (q && draft.n == 0) LC_TRY(lc_draft_set_identity(&draft, &draft.left));
    LC_TRY(triangulate(&draft, a, inner, r));
    return lc_draft_deliver(&draft, &draft.left, q);
}

lc_status lc_qr_with(lc_context *context, const lc_array *a, const lc_array *b, lc_array *r,
                     lc_array *rotated) {
    LC_DRAFT(draft, context, LC_QR);
    LC_TRY(lc_draft_start(&draft, a, b));
    lc_array sides;
    lc_shape batch;
    LC_TRY(match_sides(&draft, a, b, &sides, &batch));
    draft.batch = batch;
    LC_TRY(lc_draft_pack(&draft, &sides, &draft.b));
    LC_TRY(triangulate(&draft, a, lc_min(draft.m, draft.n), r));
    return lc_draft_deliver(&draft, &draft.b, rotated);
}

lc_status lc_eigh(lc_context *context, const lc_array *a, lc_array *values, lc_array *vectors) {
    LC_DRAFT(draft, context, LC_EIGH);
    LC_TRY(lc_draft_start(&draft, a, NULL));
    if (vectors) LC_TRY(check_vector_count(&draft, MOST_EIGENVECTORS));
    draft.keeps_vectors = vectors != NULL;
    LC_TRY(lc_draft_pack(&draft, a, &draft.a));
    LC_TRY(lc_draft_vectors(&draft, draft.n, lc_part_dtype(draft.placement.dtype), &draft.values));
    LC_TRY(lc_draft_run(&draft));
    LC_TRY(lc_draft_deliver(&draft, &draft.a, vectors));
    return lc_draft_deliver(&draft, &draft.values, values);
}

lc_status lc_eig(lc_context *context, const lc_array *a, lc_array *values, lc_array *vectors) {
    LC_DRAFT(draft, context, LC_EIG);
    LC_TRY(lc_draft_start(&draft, a, NULL));
    const lc_dtype dtype = draft.placement.dtype;
    const lc_dtype wide = lc_with_parts(dtype);
    LC_TRY(lc_draft_pack(&draft, a, &draft.a));
    LC_TRY(lc_draft_vectors(&draft, draft.n, wide, &draft.values));
    if (vectors) LC_TRY(lc_draft_matrices(&draft, draft.n, draft.n, wide, &draft.left));
    if (vectors && dtype != wide) {
        LC_TRY(lc_draft_matrices(&draft, draft.n, draft.n, dtype, &draft.right));
    }
    LC_TRY(lc_draft_run(&draft));
    LC_TRY(lc_draft_deliver(&draft, &draft.left, vectors));
    return lc_draft_deliver(&draft, &draft.values, values);
}

static lc_status add_singular_vectors(lc_draft *draft, bool full) {
    const lc_dtype dtype = draft->placement.dtype;
    LC_TRY(check_vector_count(draft, MOST_SINGULAR_VECTORS));
    LC_TRY(lc_draft_matrices(draft, draft->m, full ? draft->m : draft->n, dtype, &draft->left));
    LC_TRY(lc_draft_matrices(draft, draft->n, draft->n, dtype, &draft->right));
    return draft->n == 0 ? lc_draft_set_identity(draft, &draft->left) : LC_OK;
}

// cuSOLVER takes no wide matrix. Its factors are its transpose's, transposed and in reverse.
lc_status lc_svd(lc_context *context, const lc_array *a, bool full, lc_array *u, lc_array *values,
                 lc_array *vh) {
    LC_DRAFT(draft, context, LC_SVD);
    const bool is_wide = a->shape.ndim >= 2 && lc_rows(a) < lc_columns(a);
    const lc_array tall = is_wide ? lc_flipped(a) : *a;
    LC_TRY(lc_draft_start(&draft, &tall, NULL));
    if (u) LC_TRY(add_singular_vectors(&draft, full));
    LC_TRY(lc_draft_pack(&draft, &tall, &draft.a));
    LC_TRY(lc_draft_vectors(&draft, draft.n, lc_part_dtype(draft.placement.dtype), &draft.values));
    LC_TRY(lc_draft_run(&draft));
    if (u) {
        const lc_array left = is_wide ? lc_flipped(&draft.right) : draft.left;
        const lc_array right = is_wide ? lc_flipped(&draft.left) : draft.right;
        LC_TRY(lc_draft_deliver(&draft, &left, u));
        LC_TRY(lc_draft_deliver(&draft, &right, vh));
    }
    return lc_draft_deliver(&draft, &draft.values, values);
}
