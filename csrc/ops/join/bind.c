// cu.concat and cu.stack.
#include "bind/deferred.h"
#include "ops/join/join.h"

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
    LCB_OPTIONS(options, L, 2, out, axis);
    request.axis = options.axis ? lcb_integer(L, options.axis, "axis") : 1;
    request.parts = lua_newuserdatauv(L, (size_t)request.count * sizeof *request.parts, 0);
    lcb_array *out = lcb_push_deferrable(L, options.out);
    LCB_RUN_OR_DEFER(L, true, join_listed(L, &request, out));
    return 1;
}

const lcb_function lcb_join_functions[] = {
    {"concat", join, LCB_FUNCTION, false},
    {"stack", join, LCB_FUNCTION, true},
    {0},
};
