// tril and triu: `where`, with a mask that holds one value for each diagonal.
#include "ops/shape/shape.h"

#include "array/view.h"
#include "ops/elementwise/map.h"

lc_status lc_triangle(lc_context *context, const lc_array *array, int64_t diagonal, bool upper,
                      lc_array *out) {
    LC_TRY(lc_check_has_matrices(array));
    LC_TRY(lc_result_prepare(context, out, &array->shape, lc_placed(array->dtype, array->device)));
    if (lc_array_size(out) == 0) return LC_OK;
    const int64_t rows = array->shape.extents[array->shape.ndim - 2];
    const int64_t columns = array->shape.extents[array->shape.ndim - 1];
    const int64_t diagonals = rows + columns - 1;
    const int64_t first_above = lc_max(lc_min(diagonal, columns), -rows) + rows - upper;
    const int64_t below = lc_max(lc_min(first_above, diagonals), 0);

    LC_TEMPORARY(keeps);
    LC_TRY(lc_result_prepare(context, &keeps, &(lc_shape){1, {diagonals}},
                             lc_placed(LC_BOOL, array->device)));
    LC_TRY(lc_fill(context, &keeps, lc_integer(upper)));
    lc_array mask = keeps;
    lc_narrow_axis(&mask, 0, 0, below);
    LC_TRY(lc_fill(context, &mask, lc_integer(!upper)));

    lc_narrow_axis(&mask, 0, rows - 1, columns);
    lc_insert_axis(&mask, 0, rows);
    mask.strides[0] = -1;
    const lc_input inputs[] = {{.array = &mask}, {.array = array}, {.scalar = lc_integer(0)}};
    return lc_map_into(context, LC_MAP_WHERE, array->dtype, inputs, 3, out);
}
