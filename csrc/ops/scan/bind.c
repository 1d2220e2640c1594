// cu.cumsum, cu.cumprod and cu.diff.
#include "bind/deferred.h"
#include "ops/scan/scan.h"

static int running_total(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    if (lua_type(L, 2) == LUA_TNUMBER) {
        lcb_error(L, "the axis goes in the options, as in {axis = 1}");
    }
    LCB_OPTIONS(options, L, 2, out, axis, dtype, include_initial);
    const int64_t axis = options.axis ? lcb_integer(L, options.axis, "axis") : 0;
    const lc_dtype dtype = options.dtype ? lcb_dtype(L, options.dtype) : LC_BOOL;
    const lc_scan_request request = {
        .multiplies = lua_tointeger(L, LCB_OWN),
        .axis = options.axis ? &axis : NULL,
        .dtype = options.dtype ? &dtype : NULL,
        .include_initial =
            options.include_initial && lcb_boolean(L, options.include_initial, "include_initial"),
    };
    lcb_array *out = lcb_push_result(L, options.out);
    LCB_RUN(L, lc_scan(lcb_context(L), &request, lcb_live(L, array), lcb_live(L, out)));
    return 1;
}

// The option at `index`, which may be 0.
static lc_input extension(lua_State *L, int index, const char *what) {
    lc_input input = {0};
    lcb_array *array = index ? lcb_to_array(L, index) : NULL;
    if (array) {
        input.array = lcb_live(L, array);
    } else if (index && !lcb_to_scalar(L, index, &input.scalar)) {
        lcb_wrong(L, index, what, "a number or an array");
    }
    return input;
}

static lc_status diff_extended(lua_State *L, lc_diff_request request, int before, int after,
                               lcb_array *out) {
    request.before = extension(L, before, "prepend");
    request.after = extension(L, after, "append");
    return lc_diff(lcb_context(L), &request, lcb_live(L, lcb_to_array(L, 1)), lcb_live(L, out));
}

static int diff(lua_State *L) {
    lcb_array_at(L, 1, "argument 1");
    LCB_OPTIONS(options, L, 2, out, axis, n, prepend, append);
    const lc_diff_request request = {
        .axis = options.axis ? lcb_integer(L, options.axis, "axis") : -1,
        .order = options.n ? lcb_integer_in(L, options.n, "n", 0, INT32_MAX) : 1,
        .has_before = options.prepend,
        .has_after = options.append,
    };
    lcb_array *out = lcb_push_deferrable(L, options.out);
    LCB_RUN_OR_DEFER(L, true, diff_extended(L, request, options.prepend, options.append, out));
    return 1;
}

const lcb_function lcb_scan_functions[] = {
    {"cumsum", running_total, LCB_BOTH, false},
    {"cumprod", running_total, LCB_BOTH, true},
    {"diff", diff, LCB_BOTH, 0},
    {0},
};
