// Brings vectors, batches and any output view to the one form that devices take.
#include "ops/product/product.h"

#include "array/view.h"
#include "ops/elementwise/map.h"

#include <inttypes.h>
#include <string.h>

// The extent of the axis `back` from the end.
static int64_t extent(const lc_array *array, int back) {
    return array->shape.extents[array->shape.ndim - back];
}

// Fails unless the operands can be multiplied.
static lc_status result_shape(const lc_array *a, const lc_array *b, lc_shape *shape) {
    if (a->shape.ndim == 0 || b->shape.ndim == 0) {
        return LC_FAIL(LC_INVALID, "cannot multiply shapes %s and %s: each needs a dimension",
                       LC_SHAPE_TEXT(&a->shape), LC_SHAPE_TEXT(&b->shape));
    }
    const int64_t a_inner = extent(a, 1);
    const int64_t b_inner = extent(b, b->shape.ndim > 1 ? 2 : 1);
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
static void fold_batch_into_rows(lc_product_job *job) {
    const lc_axis *axis = &job->batch.axes[0];
    if (axis->extent == 1 || axis->strides[2] != 0) return;
    if (axis->strides[0] != job->m * job->c.row_stride) return;
    if (axis->strides[1] != job->m * job->a.row_stride) return;
    job->m *= axis->extent;
    lc_layout_remove(&job->batch, 0);
    lc_layout_collapse(&job->batch);
}

// From operands of two dimensions or more. False if the devices cannot write `c` as it lies.
static bool plan(lc_product_job *job, const lc_array *a, const lc_array *b, const lc_array *c) {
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
    if (!lc_suits_dots(job)) fold_batch_into_rows(job);
    return true;
}

// Takes a job that has only its precision and algorithm.
static lc_status multiply_matrices(lc_context *context, const lc_array *a, const lc_array *b,
                                   lc_product_job *job, const lc_array *c) {
    const bool is_usable =
        !lc_arrays_overlap(c, a) && !lc_arrays_overlap(c, b) && plan(job, a, b, c);
    LC_TEMPORARY(stand_in);
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, c, is_usable, &stand_in, &target));
    if (!is_usable) (void)plan(job, a, b, target); // which is contiguous
    LC_TRY(lc_check_algorithm(job, c->device));
    LC_TRY(LC_SUBMIT(context, &lc_product_type, c->device, *job, target, a, b));
    return lc_result_deliver(context, c, &stand_in);
}

// The same where one operand is a vector.
static lc_status multiply_with_vector(lc_context *context, lc_array a, lc_array b,
                                      lc_product_job *job, lc_array c) {
    if (b.shape.ndim == 1) {
        lc_insert_axis(&b, 1, 1);
        lc_insert_axis(&c, c.shape.ndim, 1);
    }
    if (a.shape.ndim == 1) {
        lc_insert_axis(&a, 0, 1);
        lc_insert_axis(&c, c.shape.ndim - 1, 1);
    }
    return multiply_matrices(context, &a, &b, job, &c);
}

// The commonest call, two matrices into a new one, needs none of the general steps.
static bool is_plain(const lc_array *a, const lc_array *b, const lc_array *out) {
    return !out->buffer && a->shape.ndim == 2 && b->shape.ndim == 2 && a->dtype == b->dtype &&
           a->device == b->device && extent(a, 1) == extent(b, 2) && lc_array_size(a) > 0 &&
           extent(b, 1) > 0;
}

static lc_status multiply_plain(lc_context *context, const lc_array *a, const lc_array *b,
                                lc_product_job *job, lc_array *out) {
    job->dtype = a->dtype;
    job->m = extent(a, 2);
    job->n = extent(b, 1);
    job->k = extent(a, 1);
    LC_TRY(lc_result_prepare(context, out, &(lc_shape){2, {job->m, job->n}},
                             lc_placed(a->dtype, a->device)));
    job->a = last_two_axes(a);
    job->b = last_two_axes(b);
    job->c = (lc_matrix){out->data, job->n, 1};
    lc_layout_start(&job->batch);
    lc_layout_collapse(&job->batch);
    return LC_SUBMIT(context, &lc_product_type, out->device, *job, out, a, b);
}

// Two vectors are one dot however they are asked for, so that every way gives one value.
static lc_status check_vectors_algorithm(const char *name) {
    if (!name || strcmp(name, LC_DOTS) == 0) return LC_OK;
    return LC_FAIL(LC_INVALID, "the only algorithm for two vectors is '" LC_DOTS "', got '%.60s'",
                   name);
}

lc_status lc_matmul(lc_context *context, const lc_array *a, const lc_array *b,
                    lc_product_options options, lc_array *out) {
    lc_product_job job;
    job.precision = options.precision;
    job.forced = NULL;
    if (!options.algorithm && is_plain(a, b, out)) return multiply_plain(context, a, b, &job, out);
    lc_shape shape;
    LC_TRY(lc_check_same_device(a, b));
    LC_TRY(result_shape(a, b, &shape));
    const bool of_vectors = shape.ndim == 0;
    if (of_vectors) LC_TRY(check_vectors_algorithm(options.algorithm));
    if (options.algorithm) LC_TRY(lc_find_algorithm(a->device, options.algorithm, &job.forced));
    const lc_dtype dtype = lc_promote(a->dtype, b->dtype);
    LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(dtype, a->device)));
    if (lc_array_size(out) == 0) return LC_OK;
    if (extent(a, 1) == 0) return lc_fill(context, out, lc_integer(0));

    LC_TEMPORARY(converted_a);
    LC_TEMPORARY(converted_b);
    LC_TRY(lc_as_dtype(context, &a, dtype, &converted_a));
    LC_TRY(lc_as_dtype(context, &b, dtype, &converted_b));
    if (of_vectors) {
        return lc_reduce_over(context, &(lc_reduction){LC_REDUCE_DOT, a, b, .axes = 1}, out);
    }
    if (a->shape.ndim > 1 && b->shape.ndim > 1) return multiply_matrices(context, a, b, &job, out);
    return multiply_with_vector(context, *a, *b, &job, *out);
}

lc_status lc_dot(lc_context *context, const lc_array *a, const lc_array *b,
                 lc_product_options options, lc_scalar *value) {
    lc_shape shape;
    LC_TRY(lc_check_same_device(a, b));
    LC_TRY(result_shape(a, b, &shape));
    LC_TRY(check_vectors_algorithm(options.algorithm));
    const lc_dtype dtype = lc_promote(a->dtype, b->dtype);
    LC_TEMPORARY(converted_a);
    LC_TEMPORARY(converted_b);
    LC_TRY(lc_as_dtype(context, &a, dtype, &converted_a));
    LC_TRY(lc_as_dtype(context, &b, dtype, &converted_b));
    return lc_reduce_to_scalar(context, &(lc_reduction){LC_REDUCE_DOT, a, b, .axes = 1}, dtype,
                               value);
}
