// The functions that rearrange an array's elements, and those that tell about dtypes.
#include "ops/shape/bind.h"
#include "bind/deferred.h"
#include "ops/shape/shape.h"

// cu.repeat with one count for all.
static int repeat_evenly(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    const int64_t count = lcb_integer(L, 2, "the count");
    LCB_OPTIONS(options, L, 3, out, axis);
    const int64_t axis = options.axis ? lcb_integer(L, options.axis, "axis") : 0;
    lcb_array *out = lcb_push_deferrable(L, options.out);
    LCB_RUN_OR_DEFER(L, true,
                     lc_repeat(lcb_context(L), lcb_live(L, array), count,
                               options.axis ? &axis : NULL, lcb_live(L, out)));
    return 1;
}

static int tile(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    const lc_shape counts = lcb_shape(L, 2, "the counts");
    LCB_OPTIONS(options, L, 3, out);
    lcb_array *out = lcb_push_deferrable(L, options.out);
    LCB_RUN_OR_DEFER(L, true,
                     lc_tiled(lcb_context(L), lcb_live(L, array), &counts, lcb_live(L, out)));
    return 1;
}

static int roll(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    const lc_shape shifts = lcb_shape(L, 2, "the shift");
    LCB_OPTIONS(options, L, 3, out, axis);
    const lc_shape axes = options.axis ? lcb_shape(L, options.axis, "axis") : (lc_shape){0};
    lcb_array *out = lcb_push_deferrable(L, options.out);
    LCB_RUN_OR_DEFER(L, true,
                     lc_roll(lcb_context(L), lcb_live(L, array), &shifts,
                             options.axis ? &axes : NULL, lcb_live(L, out)));
    return 1;
}

static int triangle(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    const bool upper = lua_tointeger(L, LCB_OWN);
    if (lua_type(L, 2) == LUA_TNUMBER) {
        lcb_error(L, "the diagonal goes in the options, as in {k = 1}");
    }
    LCB_OPTIONS(options, L, 2, out, k);
    const int64_t diagonal = options.k ? lcb_integer(L, options.k, "k") : 0;
    lcb_array *out = lcb_push_deferrable(L, options.out);
    LCB_RUN_OR_DEFER(
        L, true,
        lc_triangle(lcb_context(L), lcb_live(L, array), diagonal, upper, lcb_live(L, out)));
    return 1;
}

// Reads a width for both sides, or {before, after}.
static void read_sides(lua_State *L, int index, int64_t *sides) {
    const lc_shape given = lcb_shape(L, index, "a width");
    if (given.ndim == 0 || given.ndim > 2) {
        lcb_error(L,
                  "want a width, {before, after}, or a list of one such pair for each axis; got %s",
                  LC_SHAPE_TEXT(&given));
    }
    sides[0] = given.extents[0];
    sides[1] = given.extents[given.ndim - 1];
    if (sides[0] < 0 || sides[1] < 0) {
        lcb_error(L, "a width cannot be negative, got %s", LC_SHAPE_TEXT(&given));
    }
}

static void read_widths(lua_State *L, int index, const lc_shape *shape, lc_padding *padding) {
    const int top = lua_gettop(L);
    const bool is_nested = lua_istable(L, index) && lua_rawgeti(L, index, 1) == LUA_TTABLE;
    const int64_t count = is_nested ? lcb_list_length(L, index, "the widths") : 1;
    if (count != 1 && count != shape->ndim) {
        lcb_error(L, "want a pair of widths for each axis of shape %s, got %d pairs",
                  LC_SHAPE_TEXT(shape), (int)count);
    }
    for (int axis = 0; axis < lc_max(shape->ndim, 1); axis++) {
        if (is_nested) lua_rawgeti(L, index, axis % count + 1);
        read_sides(L, is_nested ? lua_gettop(L) : index, padding->widths[axis]);
        lua_settop(L, top);
    }
}

static int pad(lua_State *L) {
    static const char *const modes[] = {"constant", "edge", "reflect", "symmetric", "wrap", NULL};
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    lc_padding padding = {.mode = LC_PAD_CONSTANT, .constant = lc_integer(0)};
    read_widths(L, 2, &lcb_peek(L, array)->shape, &padding);
    LCB_OPTIONS(options, L, 3, out, mode, constant_values);
    if (options.mode) padding.mode = lcb_choice(L, options.mode, "mode", modes);
    if (options.constant_values) {
        if (padding.mode != LC_PAD_CONSTANT) lcb_error(L, "constant_values is for mode 'constant'");
        padding.constant = lcb_scalar(L, options.constant_values, "constant_values");
    }
    lcb_array *out = lcb_push_deferrable(L, options.out);
    LCB_RUN_OR_DEFER(L, true,
                     lc_pad(lcb_context(L), lcb_live(L, array), &padding, lcb_live(L, out)));
    return 1;
}

const lcb_function lcb_shape_functions[] = {
    {"repeat_evenly", repeat_evenly, LCB_INTERNAL, 0},
    {"tile", tile, LCB_BOTH, 0},
    {"roll", roll, LCB_BOTH, 0},
    {"tril", triangle, LCB_BOTH, false},
    {"triu", triangle, LCB_BOTH, true},
    {"pad", pad, LCB_BOTH, 0},
    {"result_type", lcb_result_type, LCB_BOTH, 0},
    {"can_cast", lcb_can_cast, LCB_BOTH, 0},
    {"isdtype", lcb_isdtype, LCB_BOTH, 0},
    {"finfo", lcb_finfo, LCB_BOTH, 0},
    {"iinfo", lcb_iinfo, LCB_BOTH, 0},
    {0},
};
