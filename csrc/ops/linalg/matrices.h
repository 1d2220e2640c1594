// An array's last two axes, as a batch of matrices.
#pragma once

#include "array/array.h"

// Fails unless it has those two.
lc_status lc_check_matrices(const lc_array *a);
// Turns it into a view of their diagonals, `offset` places above the main ones.
lc_status lc_view_diagonal(lc_array *a, int64_t offset);

// The rest are unchecked.
static inline int64_t lc_rows(const lc_array *a) { return a->shape.extents[a->shape.ndim - 2]; }
static inline int64_t lc_columns(const lc_array *a) { return a->shape.extents[a->shape.ndim - 1]; }
lc_shape lc_batch_of(const lc_array *a);
// A view with the last two axes swapped.
lc_array lc_flipped(const lc_array *a);
