#include "ops/join/join.h"

#include "array/view.h"
#include "ops/elementwise/map.h"

#include <inttypes.h>

// A part as it is joined: stacking gives it a new axis first.
static lc_status view_part(const lc_join_request *request, int64_t index, lc_array *part) {
    *part = *request->parts[index];
    return request->stack ? lc_view_unsqueeze(part, request->axis) : LC_OK;
}

// Checks that the parts fit, and gives the result's shape and dtype and the axis's position.
static lc_status joined_shape(const lc_join_request *request, lc_shape *shape, lc_dtype *dtype,
                              int *axis) {
    lc_array part;
    LC_TRY(view_part(request, 0, &part));
    LC_TRY(lc_resolve_axis(request->axis, part.shape.ndim, axis));
    *shape = part.shape;
    lc_dtype_set dtypes = 1U << part.dtype;
    for (int64_t i = 1; i < request->count; i++) {
        LC_TRY(lc_check_same_device(request->parts[0], request->parts[i]));
        const bool same_rank = request->parts[i]->shape.ndim == request->parts[0]->shape.ndim;
        if (same_rank) LC_TRY(view_part(request, i, &part));
        const int64_t extent = part.shape.extents[*axis];
        part.shape.extents[*axis] = shape->extents[*axis];
        if (!same_rank || !lc_shape_equal(&part.shape, shape)) {
            return LC_FAIL(LC_INVALID,
                           "array %" PRId64 " has shape %s, which does not fit the first one's %s",
                           i + 1, LC_SHAPE_TEXT(&request->parts[i]->shape),
                           LC_SHAPE_TEXT(&request->parts[0]->shape));
        }
        if (__builtin_add_overflow(shape->extents[*axis], extent, &shape->extents[*axis])) {
            return LC_FAIL(LC_INVALID, "the result is too large: its size overflows");
        }
        dtypes |= 1U << part.dtype;
    }
    *dtype = lc_promote_all(dtypes);
    return LC_OK;
}

lc_status lc_join(lc_context *context, const lc_join_request *request, lc_array *out) {
    if (request->count == 0) return LC_FAIL(LC_INVALID, "the list has no arrays");
    lc_shape shape;
    lc_dtype dtype = LC_BOOL;
    int axis = 0;
    LC_TRY(joined_shape(request, &shape, &dtype, &axis));
    LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(dtype, request->parts[0]->device)));
    bool usable = true;
    for (int64_t i = 0; i < request->count; i++) {
        usable = usable && !lc_arrays_overlap(out, request->parts[i]);
    }
    LC_TEMPORARY(stand_in);
    const lc_array *target = NULL;
    LC_TRY(lc_result_target(context, out, usable, &stand_in, &target));
    for (int64_t i = 0, start = 0; i < request->count; i++) {
        lc_array part;
        lc_array place = *target;
        LC_TRY(view_part(request, i, &part));
        lc_narrow_axis(&place, axis, start, part.shape.extents[axis]);
        LC_TRY(lc_assign(context, &place, &part));
        start += part.shape.extents[axis];
    }
    return lc_result_deliver(context, out, &stand_in);
}
