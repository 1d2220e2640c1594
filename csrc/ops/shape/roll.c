// roll: each rolled axis falls into two parts that change places, and each block is one copy.
#include "ops/shape/shape.h"

#include "array/view.h"
#include "ops/elementwise/map.h"

// `shifts` has one for each axis, from 0 to less than its extent.
static lc_status copy_blocks(lc_context *context, const lc_array *to, const lc_array *from,
                             const int64_t *shifts) {
    unsigned rolled = 0;
    for (int axis = 0; axis < to->shape.ndim; axis++) {
        if (shifts[axis] > 0) rolled |= 1U << axis;
    }
    for (unsigned wrapped = 0; wrapped <= rolled; wrapped++) { // a bit for each axis
        if (wrapped & ~rolled) continue;
        lc_array place = *to;
        lc_array block = *from;
        for (int axis = 0; axis < to->shape.ndim; axis++) {
            const bool wraps = wrapped >> axis & 1;
            const int64_t rest = to->shape.extents[axis] - shifts[axis];
            lc_narrow_axis(&place, axis, wraps ? 0 : shifts[axis], wraps ? shifts[axis] : rest);
            lc_narrow_axis(&block, axis, wraps ? rest : 0, wraps ? shifts[axis] : rest);
        }
        LC_TRY(lc_assign(context, &place, &block));
    }
    return LC_OK;
}

// Adds up each axis's shifts, modulo its extent. One shift serves all the axes, as one axis does
// all the shifts.
static lc_status total_shifts(const lc_shape *shape, const lc_shape *shifts, const lc_shape *axes,
                              int64_t *totals) {
    lc_shape pairs = {1, {shifts->ndim}};
    if (!lc_shape_broadcast(&pairs, &(lc_shape){1, {axes->ndim}})) {
        return LC_FAIL(LC_INVALID, "the shifts %s and the axes %s differ in number",
                       LC_SHAPE_TEXT(shifts), LC_SHAPE_TEXT(axes));
    }
    for (int i = 0; i < pairs.extents[0]; i++) {
        int position = 0;
        LC_TRY(lc_resolve_axis(axes->extents[i % axes->ndim], shape->ndim, &position));
        const uint64_t extent = (uint64_t)shape->extents[position];
        const uint64_t shift = (uint64_t)shifts->extents[i % shifts->ndim];
        const uint64_t total = (uint64_t)totals[position] + lc_floor_modulo(shift, extent, true);
        totals[position] = (int64_t)lc_floor_modulo(total, extent, false);
    }
    return LC_OK;
}

lc_status lc_roll(lc_context *context, const lc_array *array, const lc_shape *shifts,
                  const lc_shape *axes, lc_array *out) {
    const lc_shape shape = axes ? array->shape : (lc_shape){1, {lc_array_size(array)}};
    int64_t totals[LC_MAX_DIMS] = {0};
    LC_TRY(total_shifts(&shape, shifts, axes ? axes : &(lc_shape){1, {1}}, totals));
    LC_TRY(lc_result_prepare(context, out, &array->shape, lc_placed(array->dtype, array->device)));
    if (lc_array_size(out) == 0) return LC_OK;

    LC_TEMPORARY(packed);
    LC_TEMPORARY(stand_in);
    const bool flattens = shape.ndim != array->shape.ndim;
    if (flattens) LC_TRY(lc_as_contiguous(context, &array, array->dtype, &packed));
    const bool usable =
        !lc_arrays_overlap(out, array) && (!flattens || lc_array_is_contiguous(out));
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, usable, &stand_in, &target));
    lc_array to = *target;
    lc_array from = *array;
    if (flattens) {
        lc_array_set_row_major(&to, &shape);
        lc_array_set_row_major(&from, &shape);
    }
    LC_TRY(copy_blocks(context, &to, &from, totals));
    return lc_result_deliver(context, out, &stand_in);
}
