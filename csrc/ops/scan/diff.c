#include "array/view.h"
#include "ops/elementwise/map.h"
#include "ops/join/join.h"
#include "ops/scan/scan.h"

// A Lua value lifts the array's dtype only to another kind.
static lc_dtype weak_dtype(lc_scalar value, const lc_array *array) {
    const lc_dtype dtype = array->dtype;
    if (value.kind == LC_COMPLEX) {
        return lc_is_inexact(dtype) ? lc_promote(dtype, LC_COMPLEX64) : LC_COMPLEX128;
    }
    if (value.kind == LC_FLOAT && !lc_is_inexact(dtype)) return LC_FLOAT64;
    return value.kind == LC_SIGNED && dtype == LC_BOOL ? LC_INT64 : dtype;
}

// What the array is extended with, as `part`: a number or a 0-d array fills a whole slice.
static lc_status view_extension(lc_context *context, lc_input given, const lc_array *array,
                                int axis, lc_array *storage, lc_array *part) {
    if (!given.array) {
        const lc_placement placement = lc_placed(weak_dtype(given.scalar, array), array->device);
        LC_TRY(lc_result_prepare(context, storage, &(lc_shape){0}, placement));
        LC_TRY(lc_fill(context, storage, given.scalar));
    }
    *part = given.array ? *given.array : *storage;
    if (part->shape.ndim > 0) return LC_OK;
    lc_shape slice = array->shape;
    slice.extents[axis] = 1;
    return lc_view_broadcast(part, &slice);
}

static lc_status extend(lc_context *context, const lc_diff_request *request, const lc_array *array,
                        int axis, lc_array *extended) {
    LC_TEMPORARY(first_number);
    LC_TEMPORARY(last_number);
    lc_array before;
    lc_array after;
    const lc_array *parts[3];
    lc_join_request join = {.parts = parts, .axis = axis + 1};
    if (request->has_before) {
        LC_TRY(view_extension(context, request->before, array, axis, &first_number, &before));
        parts[join.count++] = &before;
    }
    parts[join.count++] = array;
    if (request->has_after) {
        LC_TRY(view_extension(context, request->after, array, axis, &last_number, &after));
        parts[join.count++] = &after;
    }
    const lc_status status = lc_join(context, &join, extended);
    if (status != LC_INVALID) return status;
    return LC_FAIL(status, "cannot join prepend, the array and append: %s", lc_message());
}

// The first differences of `array`, into the start of `room`, which `result` then views.
static lc_status subtract_neighbours(lc_context *context, const lc_array *array, int axis,
                                     const lc_array *room, lc_array *result) {
    const int64_t extent = array->shape.extents[axis] - 1;
    lc_array later = *array;
    lc_array earlier = *array;
    lc_narrow_axis(&later, axis, 1, extent);
    lc_narrow_axis(&earlier, axis, 0, extent);
    *result = *room;
    lc_narrow_axis(result, axis, 0, extent);
    const lc_input inputs[] = {{.array = &later}, {.array = &earlier}};
    const lc_map_op op = later.dtype == LC_BOOL ? LC_MAP_NE : LC_MAP_SUB;
    return lc_map_into(context, op, later.dtype, inputs, LC_COUNT(inputs), result);
}

lc_status lc_diff(lc_context *context, const lc_diff_request *request, const lc_array *array,
                  lc_array *out) {
    int axis = 0;
    LC_TRY(lc_resolve_axis(request->axis, array->shape.ndim, &axis));
    LC_TEMPORARY(extended);
    if (request->has_before || request->has_after) {
        LC_TRY(extend(context, request, array, axis, &extended));
        array = &extended;
    }
    const lc_placement placement = lc_placed(array->dtype, array->device);
    lc_shape shape = array->shape;
    shape.extents[axis] = lc_max(shape.extents[axis] - request->order, 0);
    LC_TRY(lc_result_prepare(context, out, &shape, placement));
    if (lc_array_size(out) == 0) return LC_OK;
    if (request->order == 0) return lc_assign(context, out, array);

    LC_TEMPORARY(odd); // the orders before the last take turns between these
    LC_TEMPORARY(even);
    shape.extents[axis] = array->shape.extents[axis] - 1;
    if (request->order > 1) LC_TRY(lc_result_prepare(context, &odd, &shape, placement));
    if (request->order > 2) LC_TRY(lc_result_prepare(context, &even, &shape, placement));
    lc_array latest = *array;
    for (int64_t order = 1; order <= request->order; order++) {
        const lc_array *room = order == request->order ? out : order % 2 ? &odd : &even;
        LC_TRY(subtract_neighbours(context, &latest, axis, room, &latest));
    }
    return LC_OK;
}
