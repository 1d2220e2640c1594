#include "ops/linalg/draft.h"

#include "ops/copy/copy.h"
#include "ops/elementwise/map.h"
#include "ops/linalg/job.h"

#include <limits.h>

void lc_draft_release(lc_draft *self) {
    lc_array_release(&self->a);
    lc_array_release(&self->b);
    lc_array_release(&self->values);
    lc_array_release(&self->left);
    lc_array_release(&self->right);
}

static lc_dtype factored_dtype(lc_dtype dtype) {
    return lc_is_inexact(dtype) ? lc_working_dtype(dtype) : LC_FLOAT64;
}

lc_status lc_draft_start(lc_draft *self, const lc_array *a, const lc_array *b) {
    LC_TRY(lc_check_matrices(a));
    self->m = lc_rows(a);
    self->n = lc_columns(a);
    if (self->m != self->n && self->routine != LC_QR && self->routine != LC_SVD) {
        return LC_FAIL(LC_INVALID, "want a square matrix or a batch of them, got shape %s",
                       LC_SHAPE_TEXT(&a->shape));
    }
    self->batch = lc_batch_of(a);
    self->placement = lc_placed(factored_dtype(a->dtype), a->device);
    if (!b) return LC_OK;
    self->placement.dtype = lc_promote(self->placement.dtype, factored_dtype(b->dtype));
    return lc_check_same_device(a, b);
}

static lc_status allocate(const lc_draft *self, const lc_shape *own, lc_dtype dtype,
                          lc_array *array) {
    lc_shape shape = self->batch;
    for (int axis = 0; axis < own->ndim; axis++) shape.extents[shape.ndim++] = own->extents[axis];
    return lc_result_prepare(self->context, array, &shape,
                             lc_placed(dtype, self->placement.device));
}

lc_status lc_draft_matrices(const lc_draft *self, int64_t rows, int64_t columns, lc_dtype dtype,
                            lc_array *array) {
    if (lc_max(rows, columns) > INT_MAX) {
        return LC_FAIL(LC_INVALID, "a matrix may have at most %d rows and columns", INT_MAX);
    }
    LC_TRY(allocate(self, &(lc_shape){2, {columns, rows}}, dtype, array));
    *array = lc_flipped(array);
    return LC_OK;
}

lc_status lc_draft_vectors(const lc_draft *self, int64_t length, lc_dtype dtype, lc_array *array) {
    return allocate(self, &(lc_shape){1, {length}}, dtype, array);
}

lc_status lc_draft_numbers(const lc_draft *self, lc_dtype dtype, lc_array *array) {
    return allocate(self, &(lc_shape){0}, dtype, array);
}

lc_status lc_draft_pack(const lc_draft *self, const lc_array *from, lc_array *array) {
    LC_TRY(lc_draft_matrices(self, lc_rows(from), lc_columns(from), self->placement.dtype, array));
    return lc_assign(self->context, array, from);
}

lc_status lc_draft_set_identity(const lc_draft *self, const lc_array *array) {
    lc_array diagonal = *array;
    LC_TRY(lc_view_diagonal(&diagonal, 0));
    LC_TRY(lc_fill(self->context, array, lc_integer(0)));
    return lc_fill(self->context, &diagonal, lc_integer(1));
}

static const lc_array *if_used(const lc_array *array) { return array->buffer ? array : NULL; }

static lc_stack stack_of(const lc_array *array, int64_t count) {
    return array->buffer ? (lc_stack){array->data, lc_array_bytes(array) / count} : (lc_stack){0};
}

// How many columns each problem has of an array. One problem may have a whole batch's.
static int columns_in(const lc_draft *self, const lc_array *array, int64_t count) {
    return array->buffer ? (int)(lc_array_size(array) / count / self->m) : 0;
}

lc_status lc_draft_run(const lc_draft *self) {
    if (lc_array_size(&self->a) == 0) return LC_OK;
    const lc_shape batch = lc_batch_of(&self->a);
    const int64_t count = lc_shape_size(&batch);
    const lc_linalg_job job = {{.routine = self->routine,
                                .dtype = self->placement.dtype,
                                .count = count,
                                .m = (int)self->m,
                                .n = (int)self->n,
                                .keeps_vectors = self->keeps_vectors,
                                .b_columns = columns_in(self, &self->b, count),
                                .left_columns = columns_in(self, &self->left, count),
                                .a = stack_of(&self->a, count),
                                .b = stack_of(&self->b, count),
                                .values = stack_of(&self->values, count),
                                .left = stack_of(&self->left, count),
                                .right = stack_of(&self->right, count)},
                               batch};
    return LC_SUBMIT(self->context, &lc_linalg_type, self->placement.device, job, &self->a,
                     if_used(&self->b), if_used(&self->values), if_used(&self->left),
                     if_used(&self->right));
}

lc_status lc_draft_deliver(const lc_draft *self, const lc_array *view, lc_array *out) {
    return out ? lc_copy(self->context, view, lc_placed(view->dtype, view->device), out) : LC_OK;
}
