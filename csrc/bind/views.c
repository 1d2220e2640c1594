// The functions that give views.
#include "array/view.h"
#include "bind/deferred.h"
#include "ops/copy/copy.h"
#include "ops/create/create.h"

static int transpose(lua_State *L) {
    const bool given = !lua_isnoneornil(L, 2);
    const lc_shape axes = given ? lcb_shape(L, 2, "axes") : (lc_shape){0};
    lcb_check(L, lc_view_transpose(lcb_push_view(L, 1), given ? &axes : NULL));
    return 1;
}

static int matrix_transpose(lua_State *L) {
    lc_array *view = lcb_push_view(L, 1);
    lcb_check(L, lc_check_has_matrices(view));
    lcb_check(L, lc_view_move_axes(view, &(lc_shape){1, {-1}}, &(lc_shape){1, {-2}}));
    return 1;
}

static int moveaxis(lua_State *L) {
    const lc_shape sources = lcb_shape(L, 2, "the source");
    const lc_shape destinations = lcb_shape(L, 3, "the destination");
    lcb_check(L, lc_view_move_axes(lcb_push_view(L, 1), &sources, &destinations));
    return 1;
}

// The stack index of the `axis` in the options at index 2, or 0.
static int axis_option(lua_State *L) {
    if (lua_type(L, 2) == LUA_TNUMBER) {
        lcb_error(L, "the axis goes in the options, as in {axis = 1}");
    }
    LCB_OPTIONS(options, L, 2, axis);
    return options.axis;
}

static int flip(lua_State *L) {
    const int given = axis_option(L);
    const lc_shape axes = given ? lcb_shape(L, given, "axis") : (lc_shape){0};
    lcb_check(L, lc_view_flip(lcb_push_view(L, 1), given ? &axes : NULL));
    return 1;
}

static int unstack(lua_State *L) {
    enum { MOST_RESULTS = 100000 };
    const lc_shape shape = lcb_peek(L, lcb_array_at(L, 1, "argument 1"))->shape;
    const int given = axis_option(L);
    int position = 0;
    lcb_check(L, lc_resolve_axis(given ? lcb_integer(L, given, "axis") : 1, shape.ndim, &position));
    if (shape.extents[position] > MOST_RESULTS) {
        lcb_error(L, "axis %d of shape %s would give more than %d results (use select)",
                  position + 1, LC_SHAPE_TEXT(&shape), MOST_RESULTS);
    }
    const int count = (int)shape.extents[position];
    luaL_checkstack(L, count + LUA_MINSTACK, "too many results");
    for (int i = 1; i <= count; i++) {
        lcb_check(L, lc_view_select(lcb_push_view(L, 1), position + 1, i));
    }
    return count;
}

// For einsum: the elements with one index along two axes, which lie along the first.
static int join_axes(lua_State *L) {
    const lc_shape axes = {2, {lcb_integer(L, 2, "axis"), lcb_integer(L, 3, "axis")}};
    lc_array *view = lcb_push_view(L, 1);
    int positions[2] = {0};
    lcb_check(L, lc_resolve_axes(&axes, view->shape.ndim, positions));
    lc_join_axes(view, positions[0], positions[1]);
    return 1;
}

static int select_index(lua_State *L) {
    const int64_t axis = lcb_integer(L, 2, "axis");
    const int64_t index = lcb_integer(L, 3, "index");
    lcb_check(L, lc_view_select(lcb_push_view(L, 1), axis, index));
    return 1;
}

static int squeeze(lua_State *L) {
    if (lua_isnoneornil(L, 2)) {
        lc_view_squeeze_all(lcb_push_view(L, 1));
        return 1;
    }
    const int64_t axis = lcb_integer(L, 2, "axis");
    lcb_check(L, lc_view_squeeze(lcb_push_view(L, 1), axis));
    return 1;
}

static int unsqueeze(lua_State *L) {
    const int64_t axis = lcb_integer(L, 2, "axis");
    lcb_check(L, lc_view_unsqueeze(lcb_push_view(L, 1), axis));
    return 1;
}

static int broadcast_to(lua_State *L) {
    const lc_shape shape = lcb_shape(L, 2, "shape");
    lcb_check(L, lc_view_broadcast(lcb_push_view(L, 1), &shape));
    return 1;
}

static void widen(lua_State *L, lc_shape *shape, const lc_shape *other) {
    if (lc_shape_broadcast(shape, other)) return;
    lcb_error(L, "shapes %s and %s do not broadcast", LC_SHAPE_TEXT(shape), LC_SHAPE_TEXT(other));
}

static int broadcast_arrays(lua_State *L) {
    const int count = lua_gettop(L);
    lc_shape shape = {0};
    for (int i = 1; i <= count; i++) {
        widen(L, &shape, &lcb_peek(L, lcb_array_at(L, i, "each argument"))->shape);
    }
    for (int i = 1; i <= count; i++) {
        lcb_check(L, lc_view_broadcast(lcb_push_view(L, i), &shape));
        lua_replace(L, i);
    }
    return count;
}

static int broadcast_shapes(lua_State *L) {
    lc_shape shape = {0};
    for (int i = 1; i <= lua_gettop(L); i++) {
        const lc_shape other = lcb_shape(L, i, "each shape");
        lcb_check(L, lc_shape_check(&other, LC_BOOL));
        widen(L, &shape, &other);
    }
    lua_createtable(L, shape.ndim, 0);
    for (int axis = 0; axis < shape.ndim; axis++) {
        lua_pushinteger(L, shape.extents[axis]);
        lua_rawseti(L, -2, axis + 1);
    }
    return 1;
}

// By the first, last and optional step at `index` and after it.
static void slice_axis(lua_State *L, lc_array *view, int64_t axis, int index) {
    const int64_t first = lcb_integer(L, index, "first");
    const int64_t last = lcb_integer(L, index + 1, "last");
    const int64_t step = lua_isnil(L, index + 2) ? 1 : lcb_integer(L, index + 2, "step");
    lcb_check(L, lc_view_slice(view, axis, first, last, step));
}

static int slice(lua_State *L) {
    lua_settop(L, 5);
    lc_array *view = lcb_push_view(L, 1);
    if (!lua_istable(L, 2)) {
        slice_axis(L, view, lcb_integer(L, 2, "axis"), 3);
        return 1;
    }
    const int64_t count = lcb_list_length(L, 2, "the list of ranges");
    if (lua_rawgeti(L, 2, 1) == LUA_TNUMBER) {
        lcb_error(L, "want a list of ranges, one an axis, as in {{2, 4}}");
    }
    lua_pop(L, 1);
    if (count > view->shape.ndim) {
        lcb_error(L, "too many ranges for shape %s", LC_SHAPE_TEXT(&view->shape));
    }
    for (int axis = 1; axis <= count; axis++) {
        lua_rawgeti(L, 2, axis);
        const int64_t length = lcb_list_length(L, 7, "each range");
        if (length == 1 || length > 3) {
            lcb_error(L, "range %d must be {}, {first, last} or {first, last, step}", axis);
        }
        for (int i = 1; i <= 3; i++) lua_rawgeti(L, 7, i);
        if (length > 0) slice_axis(L, view, axis, 8);
        lua_settop(L, 6);
    }
    return 1;
}

static int reshape(lua_State *L) {
    lcb_array *handle = lcb_array_at(L, 1, "argument 1");
    lc_shape shape = lcb_shape(L, 2, "shape");
    if (!lua_isnoneornil(L, 3)) lcb_error(L, "the shape must be one list, as in reshape({2, 3})");
    lcb_check(L, lc_resolve_reshape(lcb_peek(L, handle), &shape));
    if (lc_view_reshape(lcb_push_view(L, 1), &shape)) return 1;
    const lc_placement placement = lc_placed(handle->array.dtype, handle->array.device);
    lcb_array *copy = lcb_push_deferrable(L, 0);
    LCB_RUN_OR_DEFER(L, true,
                     lc_copy(lcb_context(L), lcb_live(L, handle), placement, &copy->array));
    lc_array_set_row_major(&copy->array, &shape);
    return 1;
}

void lcb_push_part(lua_State *L, bool imaginary) {
    const lc_array whole = *lcb_peek(L, lcb_array_at(L, 1, "argument 1"));
    if (lc_is_complex(whole.dtype)) {
        lc_view_part(lcb_push_view(L, 1), imaginary);
    } else if (!imaginary) {
        lcb_push_view(L, 1);
    } else {
        lc_array *zero = &lcb_push_empty(L)->array;
        const lc_placement placement = lc_placed(whole.dtype, whole.device);
        LCB_RUN(L, lc_full(lcb_context(L), &(lc_shape){0}, lc_integer(0), placement, zero));
        lcb_check(L, lc_view_broadcast(zero, &whole.shape));
    }
}

// cu.real and cu.imag, which take numbers too.
static int part(lua_State *L) {
    const bool imaginary = lua_tointeger(L, LCB_OWN);
    lc_scalar value;
    if (!lcb_to_scalar(L, 1, &value)) {
        lcb_push_part(L, imaginary);
    } else if (value.kind == LC_COMPLEX) {
        lua_pushnumber(L, imaginary ? value.imaginary : value.real);
    } else {
        lcb_push_scalar(L, imaginary ? (lc_scalar){.kind = value.kind} : value);
    }
    return 1;
}

const lcb_function lcb_view_functions[] = {
    {"transpose", transpose, LCB_BOTH, 0},
    {"select", select_index, LCB_BOTH, 0},
    {"squeeze", squeeze, LCB_BOTH, 0},
    {"unsqueeze", unsqueeze, LCB_BOTH, 0},
    {"broadcast_to", broadcast_to, LCB_BOTH, 0},
    {"slice", slice, LCB_BOTH, 0},
    {"reshape", reshape, LCB_BOTH, 0},
    {"real", part, LCB_FUNCTION, false},
    {"imag", part, LCB_FUNCTION, true},
    {"matrix_transpose", matrix_transpose, LCB_BOTH, 0},
    {"moveaxis", moveaxis, LCB_BOTH, 0},
    {"flip", flip, LCB_BOTH, 0},
    {"unstack", unstack, LCB_BOTH, 0},
    {"broadcast_arrays", broadcast_arrays, LCB_BOTH, 0},
    {"broadcast_shapes", broadcast_shapes, LCB_FUNCTION, 0},
    {"join_axes", join_axes, LCB_INTERNAL, 0},
    {0},
};
