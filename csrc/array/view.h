// Views. Each function turns the array it is given into the view, and touches no element.
// Axes and indexes here are the user's: they start at 1, and negative ones count from the end.
#pragma once

#include "array/array.h"

// Both give a position that starts at 0.
lc_status lc_resolve_axis(int64_t axis, int ndim, int *position);
lc_status lc_resolve_index(const lc_array *array, int axis, int64_t index, int64_t *position);

// The same for a list of axes, in which none may come twice.
lc_status lc_resolve_axes(const lc_shape *axes, int ndim, int *positions);

lc_status lc_view_select(lc_array *array, int64_t axis, int64_t index);
lc_status lc_view_slice(lc_array *array, int64_t axis, int64_t first, int64_t last, int64_t step);
// With `axes` NULL, reverses them.
lc_status lc_view_transpose(lc_array *array, const lc_shape *axes);
// With `axes` NULL, along all of them.
lc_status lc_view_flip(lc_array *array, const lc_shape *axes);
lc_status lc_view_move_axes(lc_array *array, const lc_shape *sources, const lc_shape *destinations);
lc_status lc_view_squeeze(lc_array *array, int64_t axis);
void lc_view_squeeze_all(lc_array *array);
lc_status lc_view_unsqueeze(lc_array *array, int64_t axis);
lc_status lc_view_broadcast(lc_array *array, const lc_shape *shape);

// Fails unless the array is a matrix, or a batch of them.
lc_status lc_check_has_matrices(const lc_array *array);

// Of a complex array: its real or its imaginary parts.
void lc_view_part(lc_array *array, bool imaginary);

// Fills in an extent of -1, and checks that `shape` holds as many elements as the array.
lc_status lc_resolve_reshape(const lc_array *array, lc_shape *shape);
// False, with the array unchanged, where only a copy can have that shape.
bool lc_view_reshape(lc_array *array, const lc_shape *shape);

// Unchecked forms, by position.
void lc_drop_axis(lc_array *array, int position);
void lc_insert_axis(lc_array *array, int position, int64_t extent); // with stride 0
// Leaves, along the first axis, the elements that have one index along both.
void lc_join_axes(lc_array *array, int first, int second);
void lc_reverse_axis(lc_array *array, int position);
void lc_narrow_axis(lc_array *array, int position, int64_t start, int64_t extent);
