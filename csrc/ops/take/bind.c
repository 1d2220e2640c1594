// cu.take.
#include "bind/deferred.h"
#include "ops/take/take.h"

static int take(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    lcb_array *indexes = lcb_to_array(L, 2);
    if (!indexes && !lua_istable(L, 2) && lua_type(L, 2) != LUA_TNUMBER) {
        lcb_wrong(L, 2, "the indexes", "an array, a table or a number");
    }
    LCB_OPTIONS(options, L, 3, out, axis);
    const int64_t axis = options.axis ? lcb_integer(L, options.axis, "axis") : 0;
    if (!indexes) {
        indexes = lcb_push_from_table(L, 2, 0, lc_placed(LC_INT64, lcb_peek(L, array)->device),
                                      LCB_WHOLE_NUMBERS);
    }
    lcb_array *out = lcb_push_deferrable(L, options.out);
    LCB_RUN_OR_DEFER(L, true,
                     lc_take(lcb_context(L), lcb_live(L, array), lcb_live(L, indexes),
                             options.axis ? &axis : NULL, lcb_live(L, out)));
    return 1;
}

const lcb_function lcb_take_functions[] = {
    {"take", take, LCB_BOTH, 0},
    {0},
};
