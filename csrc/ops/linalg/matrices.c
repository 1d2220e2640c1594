#include "ops/linalg/matrices.h"

#include "array/view.h"
#include "base/util.h"

lc_status lc_check_matrices(const lc_array *a) {
    if (a->shape.ndim >= 2) return LC_OK;
    return LC_FAIL(LC_INVALID, "want a matrix or a batch of them, got shape %s",
                   LC_SHAPE_TEXT(&a->shape));
}

lc_status lc_view_diagonal(lc_array *a, int64_t offset) {
    LC_TRY(lc_check_matrices(a));
    const int last = a->shape.ndim - 1;
    const int64_t top = -lc_min(lc_max(offset, -lc_rows(a)), 0);
    const int64_t left = lc_min(lc_max(offset, 0), lc_columns(a));
    const int64_t length = lc_min(lc_rows(a) - top, lc_columns(a) - left);
    lc_narrow_axis(a, last - 1, top, length);
    lc_narrow_axis(a, last, left, length);
    a->strides[last - 1] += a->strides[last];
    lc_drop_axis(a, last);
    return LC_OK;
}

lc_shape lc_batch_of(const lc_array *a) {
    lc_shape batch = a->shape;
    batch.ndim -= 2;
    return batch;
}

lc_array lc_flipped(const lc_array *a) {
    const int last = a->shape.ndim - 1;
    lc_array view = *a;
    view.shape.extents[last - 1] = a->shape.extents[last];
    view.shape.extents[last] = a->shape.extents[last - 1];
    view.strides[last - 1] = a->strides[last];
    view.strides[last] = a->strides[last - 1];
    return view;
}
