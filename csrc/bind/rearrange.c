// take, concat and stack.
#include "bind/array.h"

static int take(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1"), *indexes = lcb_to_array(L, 2);
    if (!indexes && !lua_istable(L, 2) && lua_type(L, 2) != LUA_TNUMBER) {
        lcb_wrong(L, 2, "the indexes", "an array, a table or a number");
    }
    const lcb_options options = lcb_read_options(L, 3, LCB_ALLOW(axis) | LCB_ALLOW(out));
    const int64_t axis = options.axis ? lcb_integer(L, options.axis, "axis") : 0;
    if (!indexes) {
        indexes =
            lcb_push_from_table(L, 2, &(lcb_options){0},
                                lc_placed(LC_INT64, lcb_live(L, array)->device), LCB_WHOLE_NUMBERS);
    }
    lcb_array *out = lcb_push_result(L, &options);
    LCB_RUN(L, lc_take(lcb_context(L), lcb_live(L, array), lcb_live(L, indexes),
                       options.axis ? &axis : NULL, lcb_live(L, out)));
    return 1;
}

// Reads the list afresh, since a finalizer may have changed it.
static lc_status join_listed(lua_State *L, lc_join_request *request, lcb_array *out) {
    for (int64_t i = 0; i < request->count; i++) {
        lua_rawgeti(L, 1, i + 1);
        request->parts[i] = lcb_live(L, lcb_array_at(L, -1, "each entry of the list"));
        lua_pop(L, 1);
    }
    return lc_join(lcb_context(L), request, lcb_live(L, out));
}

static int join(lua_State *L) {
    lc_join_request request = {.count = lcb_list_length(L, 1, "argument 1"),
                               .stack = lua_tointeger(L, LCB_OWN)};
    const lcb_options options = lcb_read_options(L, 2, LCB_ALLOW(axis) | LCB_ALLOW(out));
    request.axis = options.axis ? lcb_integer(L, options.axis, "axis") : 1;
    request.parts = lua_newuserdatauv(L, (size_t)request.count * sizeof *request.parts, 0);
    lcb_array *out = lcb_push_result(L, &options);
    LCB_RUN(L, join_listed(L, &request, out));
    return 1;
}

const lcb_function lcb_rearrange_functions[] = {
    {"take", take, LCB_BOTH, 0},
    {"concat", join, LCB_FUNCTION, false},
    {"stack", join, LCB_FUNCTION, true},
    {0},
};
