// cu.take and cu.take_along_axis.
#include "bind/deferred.h"
#include "bind/selection.h"
#include "ops/take/take.h"

static int take(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    lcb_check_indexes(L, 2);
    LCB_OPTIONS(options, L, 3, out, axis);
    const int64_t axis = options.axis ? lcb_integer(L, options.axis, "axis") : 0;
    lcb_array *indexes = lcb_indexes(L, 2, array);
    lcb_array *out = lcb_push_deferrable(L, options.out);
    LCB_RUN_OR_DEFER(L, true,
                     lc_take(lcb_context(L), lcb_live(L, array), lcb_live(L, indexes),
                             options.axis ? &axis : NULL, lcb_live(L, out)));
    return 1;
}

static int take_along_axis(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    lcb_check_indexes(L, 2);
    LCB_OPTIONS(options, L, 3, out, axis);
    const int64_t axis = options.axis ? lcb_integer(L, options.axis, "axis") : -1;
    lcb_array *indexes = lcb_indexes(L, 2, array);
    lcb_array *out = lcb_push_result(L, options.out);
    LCB_RUN(L, lc_take_along_axis(lcb_context(L), lcb_live(L, array), lcb_live(L, indexes), axis,
                                  lcb_live(L, out)));
    return 1;
}

const lcb_function lcb_take_functions[] = {
    {"take", take, LCB_BOTH, 0},
    {"take_along_axis", take_along_axis, LCB_BOTH, 0},
    {0},
};
