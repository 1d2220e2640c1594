// cu.put and cu.nonzero. bind/selection.c has a[mask] and a[indexes].
#include "bind/selection.h"
#include "ops/index/mask.h"
#include "ops/index/put.h"

static int put(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    lcb_check_indexes(L, 2);
    lua_settop(L, 4);
    LCB_OPTIONS(options, L, 4, axis, add);
    const int64_t axis = options.axis ? lcb_integer(L, options.axis, "axis") : 0;
    const lc_put_request request = {.axis = options.axis ? &axis : NULL,
                                    .adds = options.add && lcb_boolean(L, options.add, "add")};
    lcb_array *indexes = lcb_indexes(L, 2, array);
    lcb_array *from_table = lcb_convert_stored_table(L, 3, array);
    LCB_RUN(L, lc_put(lcb_context(L), &request, lcb_live(L, array), lcb_live(L, indexes),
                      lcb_stored_value(L, 3)));
    if (from_table) lcb_free(L, from_table);
    lua_settop(L, 1);
    return 1;
}

static int nonzero(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    if (!lua_isnoneornil(L, 2)) lcb_error(L, "it takes one array, and no options");
    const int ndim = lcb_peek(L, array)->shape.ndim;
    lc_array *positions[LC_MAX_DIMS];
    for (int axis = 0; axis < ndim; axis++) positions[axis] = &lcb_push_empty(L)->array;
    LCB_RUN(L, lc_nonzero(lcb_context(L), lcb_live(L, array), positions));
    return ndim;
}

const lcb_function lcb_index_functions[] = {
    {"put", put, LCB_BOTH, 0},
    {"nonzero", nonzero, LCB_BOTH, 0},
    {0},
};
