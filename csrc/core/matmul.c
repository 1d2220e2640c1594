// NumPy's matmul: brings vectors, batches and any output view to the one form that backends take.
#include "core/ops.h"
#include "core/util.h"
#include "core/view.h"

#include <inttypes.h>

enum { SHORT_K = 64 };

static int64_t extent(const lc_array *array, int back) {
    return array->shape.extents[array->shape.ndim - back];
}

static lc_status result_shape(const lc_array *a, const lc_array *b, lc_shape *shape) {
    if (a->shape.ndim == 0 || b->shape.ndim == 0) {
        return LC_FAIL(LC_INVALID, "cannot multiply shapes %s and %s: each needs a dimension",
                       LC_SHAPE_TEXT(&a->shape), LC_SHAPE_TEXT(&b->shape));
    }
    const int64_t a_inner = extent(a, 1), b_inner = extent(b, b->shape.ndim > 1 ? 2 : 1);
    if (a_inner != b_inner) {
        return LC_FAIL(LC_INVALID,
                       "cannot multiply shapes %s and %s: the inner extents %" PRId64
                       " and %" PRId64 " differ",
                       LC_SHAPE_TEXT(&a->shape), LC_SHAPE_TEXT(&b->shape), a_inner, b_inner);
    }
    *shape = a->shape;
    shape->ndim = (int)lc_max(a->shape.ndim - 2, 0);
    if (b->shape.ndim > 2) {
        lc_shape b_batch = b->shape;
        b_batch.ndim -= 2;
        if (!lc_shape_broadcast(shape, &b_batch)) {
            return LC_FAIL(LC_INVALID, "cannot multiply shapes %s and %s: batches do not broadcast",
                           LC_SHAPE_TEXT(&a->shape), LC_SHAPE_TEXT(&b->shape));
        }
    }
    if (a->shape.ndim > 1) shape->extents[shape->ndim++] = extent(a, 2);
    if (b->shape.ndim > 1) shape->extents[shape->ndim++] = extent(b, 1);
    return LC_OK;
}

static lc_matrix last_two_axes(const lc_array *array) {
    const int64_t *strides = array->strides + array->shape.ndim;
    return (lc_matrix){array->data, strides[-2], strides[-1]};
}

// Many matrices times one are one taller product, if their rows are evenly spaced.
static void fold_batch_into_rows(lc_matmul_job *job) {
    const lc_axis *axis = &job->batch.axes[0];
    if (axis->extent == 1 || axis->strides[2] != 0) return;
    if (axis->strides[0] != job->m * job->c.row_stride) return;
    if (axis->strides[1] != job->m * job->a.row_stride) return;
    job->m *= axis->extent;
    lc_layout_remove(&job->batch, 0);
    lc_layout_collapse(&job->batch);
}

// From operands of two dimensions or more. False if the backends cannot write `c` as it lies.
static bool plan(lc_matmul_job *job, const lc_array *a, const lc_array *b, const lc_array *c) {
    job->dtype = c->dtype;
    job->m = extent(c, 2);
    job->n = extent(c, 1);
    job->k = extent(a, 1);
    const lc_blas_form form = lc_blas_form_of(last_two_axes(c), job->m, job->n);
    if (!form.leading) return false;
    job->c = (lc_matrix){c->data, form.leading, 1};
    job->a = last_two_axes(a);
    job->b = last_two_axes(b);
    if (form.transposed) { // c' = b' a'
        job->a = lc_matrix_transposed(last_two_axes(b));
        job->b = lc_matrix_transposed(last_two_axes(a));
        job->m = extent(c, 1);
        job->n = extent(c, 2);
    }
    lc_layout_start(&job->batch);
    for (int back = 3; back <= c->shape.ndim; back++) {
        const lc_axis axis = {extent(c, back),
                              {lc_broadcast_stride(c, back),
                               lc_broadcast_stride(form.transposed ? b : a, back),
                               lc_broadcast_stride(form.transposed ? a : b, back)}};
        lc_layout_add(&job->batch, &axis);
    }
    lc_layout_collapse(&job->batch);
    fold_batch_into_rows(job);
    return true;
}

// Few results over a long k are dots: the reduction shares k between threads, and its error does
// not grow in step with k, as BLAS's does. It also spares thin integer products a tile's waste.
static bool is_dots(const lc_array *a, const lc_array *c) {
    const int64_t m = extent(c, 2), n = extent(c, 1), k = extent(a, 1);
    if (c->shape.ndim == LC_MAX_DIMS || k <= SHORT_K) return false;
    const bool has_gemv = c->dtype == LC_FLOAT32 || c->dtype == LC_FLOAT64;
    if (m == 1 || n == 1) return m == n || !has_gemv || k > 16384;
    return m * n <= 16 && k > 16384;
}

static lc_status multiply_as_dots(lc_context *context, const lc_array *a, const lc_array *b,
                                  const lc_array *c) {
    lc_shape terms = c->shape; // batch, m, k, n
    terms.extents[terms.ndim - 1] = extent(a, 1);
    terms.extents[terms.ndim++] = extent(c, 1);
    lc_array x = *a, y = *b;
    lc_insert_axis(&x, x.shape.ndim, 1);
    lc_insert_axis(&y, y.shape.ndim - 2, 1);
    LC_TRY(lc_view_broadcast(&x, &terms));
    LC_TRY(lc_view_broadcast(&y, &terms));
    const bool b_is_matrix = extent(c, 1) > 1; // the first input decides the order of reading
    const lc_reduction dots = {LC_REDUCE_DOT, b_is_matrix ? &y : &x, b_is_matrix ? &x : &y,
                               .axes = 1U << (terms.ndim - 2)};
    return lc_reduce_into(context, &dots, c);
}

static lc_status multiply_matrices(lc_context *context, const lc_array *a, const lc_array *b,
                                   lc_precision precision, const lc_array *c) {
    lc_matmul_job job;
    job.precision = precision;
    if (lc_arrays_overlap(c, a) || lc_arrays_overlap(c, b) || !plan(&job, a, b, c)) {
        LC_TEMPORARY(stand_in);
        const lc_array *target = NULL;
        LC_TRY(lc_result_target(context, c, false, &stand_in, &target));
        LC_TRY(multiply_matrices(context, a, b, precision, target));
        return lc_result_deliver(context, c, &stand_in);
    }
    if (is_dots(a, c)) return multiply_as_dots(context, a, b, c);
    return LC_SUBMIT(context, LC_JOB_MATMUL, c->device, job, c, a, b);
}

// As lc_dot does it, so that both give one value.
static lc_status multiply_vectors(lc_context *context, const lc_array *a, const lc_array *b,
                                  const lc_array *out) {
    LC_TEMPORARY(stand_in);
    const lc_array *target = NULL;
    const bool overlaps = lc_arrays_overlap(out, a) || lc_arrays_overlap(out, b);
    LC_TRY(lc_result_target(context, out, !overlaps, &stand_in, &target));
    LC_TRY(lc_reduce_into(context, &(lc_reduction){LC_REDUCE_DOT, a, b, .axes = 1}, target));
    return lc_result_deliver(context, out, &stand_in);
}

// The commonest call, two small matrices into a new one, needs none of the general steps.
static bool is_plain(const lc_array *a, const lc_array *b, const lc_array *out) {
    return !out->buffer && a->shape.ndim == 2 && b->shape.ndim == 2 && a->dtype == b->dtype &&
           a->device == b->device && extent(a, 1) == extent(b, 2) && extent(a, 1) <= SHORT_K &&
           lc_array_size(a) > 0 && extent(b, 1) > 0;
}

static lc_status multiply_plain(lc_context *context, const lc_array *a, const lc_array *b,
                                lc_precision precision, lc_array *out) {
    lc_matmul_job job;
    job.dtype = a->dtype;
    job.precision = precision;
    job.m = extent(a, 2), job.n = extent(b, 1), job.k = extent(a, 1);
    LC_TRY(lc_result_prepare(context, out, &(lc_shape){2, {job.m, job.n}},
                             lc_placed(a->dtype, a->device)));
    job.a = last_two_axes(a), job.b = last_two_axes(b), job.c = last_two_axes(out);
    lc_layout_start(&job.batch);
    lc_layout_collapse(&job.batch);
    return LC_SUBMIT(context, LC_JOB_MATMUL, out->device, job, out, a, b);
}

lc_status lc_matmul(lc_context *context, const lc_array *a, const lc_array *b,
                    lc_precision precision, lc_array *out) {
    if (is_plain(a, b, out)) return multiply_plain(context, a, b, precision, out);
    lc_shape shape;
    LC_TRY(lc_check_same_device(a, b));
    LC_TRY(result_shape(a, b, &shape));
    const lc_dtype dtype = lc_promote(a->dtype, b->dtype);
    LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(dtype, a->device)));
    if (lc_array_size(out) == 0) return LC_OK;
    if (extent(a, 1) == 0) return lc_fill(context, out, lc_integer(0));

    LC_TEMPORARY(converted_a);
    LC_TEMPORARY(converted_b);
    LC_TRY(lc_as_dtype(context, &a, dtype, &converted_a));
    LC_TRY(lc_as_dtype(context, &b, dtype, &converted_b));
    if (a->shape.ndim > 1 && b->shape.ndim > 1) {
        return multiply_matrices(context, a, b, precision, out);
    }
    if (a->shape.ndim == 1 && b->shape.ndim == 1) return multiply_vectors(context, a, b, out);
    lc_array left = *a, right = *b, product = *out;
    if (b->shape.ndim == 1) {
        lc_insert_axis(&right, 1, 1);
        lc_insert_axis(&product, product.shape.ndim, 1);
    }
    if (a->shape.ndim == 1) {
        lc_insert_axis(&left, 0, 1);
        lc_insert_axis(&product, product.shape.ndim - 1, 1);
    }
    return multiply_matrices(context, &left, &right, precision, &product);
}

lc_status lc_dot(lc_context *context, const lc_array *a, const lc_array *b, lc_scalar *value) {
    lc_shape shape;
    LC_TRY(lc_check_same_device(a, b));
    LC_TRY(result_shape(a, b, &shape));
    const lc_dtype dtype = lc_promote(a->dtype, b->dtype);
    LC_TEMPORARY(converted_a);
    LC_TEMPORARY(converted_b);
    LC_TRY(lc_as_dtype(context, &a, dtype, &converted_a));
    LC_TRY(lc_as_dtype(context, &b, dtype, &converted_b));
    return lc_reduce_to_scalar(context, &(lc_reduction){LC_REDUCE_DOT, a, b, .axes = 1}, dtype,
                               value);
}
