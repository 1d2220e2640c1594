// cu.sort, cu.argsort, cu.topk and cu.searchsorted. lua/luacuda/sorting.lua builds on them.
#include "bind/array.h"
#include "ops/copy/copy.h"
#include "ops/sort/sort.h"

static int sort(lua_State *L) {
    const bool gives_positions = lua_tointeger(L, LCB_OWN);
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    if (lua_type(L, 2) == LUA_TNUMBER) {
        lcb_error(L, "the axis goes in the options, as in {axis = 1}");
    }
    LCB_OPTIONS(options, L, 2, out, axis, descending, stable);
    const int64_t axis = options.axis ? lcb_integer(L, options.axis, "axis") : -1;
    const bool descends = options.descending && lcb_boolean(L, options.descending, "descending");
    if (options.stable) lcb_boolean(L, options.stable, "stable"); // it is either way
    lcb_array *out = lcb_push_result(L, options.out);
    LCB_RUN(L, lc_sort(lcb_context(L), lcb_live(L, array), axis, descends,
                       gives_positions ? NULL : lcb_live(L, out),
                       gives_positions ? lcb_live(L, out) : NULL));
    return 1;
}

static int push_ranks(lua_State *L, lcb_array *array, lc_sort_request request, bool has_positions) {
    lcb_array *values = lcb_push_empty(L);
    lcb_array *positions = has_positions ? lcb_push_empty(L) : NULL;
    LCB_RUN(L, lc_sort_ranks(lcb_context(L), lcb_live(L, array), request, &values->array,
                             positions ? &positions->array : NULL));
    return 1 + has_positions;
}

static int topk(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    lc_sort_request request = {.is_partial = true, .count = lcb_integer(L, 2, "k")};
    LCB_OPTIONS(options, L, 3, axis, largest);
    request.axis = options.axis ? lcb_integer(L, options.axis, "axis") : -1;
    request.is_descending = !options.largest || lcb_boolean(L, options.largest, "largest");
    return push_ranks(L, array, request, true);
}

// Takes an array, a first rank from 1, and a count. Returns those values of its last axis.
static int ranked(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    const lc_sort_request request = {.axis = -1,
                                     .is_partial = true,
                                     .first = lcb_integer_in(L, 2, "first", 1, INT64_MAX) - 1,
                                     .count = lcb_integer(L, 3, "count")};
    return push_ranks(L, array, request, false);
}

// Pushes a table or a number as an array beside `sorted`.
static lcb_array *push_values(lua_State *L, lcb_array *sorted) {
    if (!lua_istable(L, 2) && lua_type(L, 2) != LUA_TNUMBER && !lua_isboolean(L, 2)) {
        lcb_wrong(L, 2, "the values", "an array, a table or a number");
    }
    const lc_array *model = lcb_peek(L, sorted);
    const lc_placement placement = lc_placed(model->dtype, model->device);
    const bool has_own_integers = model->dtype == LC_UINT64 && lua_isinteger(L, 2);
    return lcb_push_from_table(L, 2, 0, placement,
                               has_own_integers ? LCB_GIVEN_DTYPE : LCB_INFER_DTYPE);
}

static int searchsorted(lua_State *L) {
    static const char *const sides[] = {"left", "right", NULL};
    lcb_array *sorted = lcb_array_at(L, 1, "argument 1");
    lcb_array *values = lcb_to_array(L, 2);
    const bool is_number = !values && !lua_istable(L, 2);
    lua_settop(L, 3);
    LCB_OPTIONS(options, L, 3, out, side);
    const bool is_right = options.side && lcb_choice(L, options.side, "side", sides) == 1;
    if (!values) values = push_values(L, sorted);
    lcb_array *out = lcb_push_result(L, options.out);
    LCB_RUN(L, lc_search_sorted(lcb_context(L), lcb_live(L, sorted), lcb_live(L, values), is_right,
                                lcb_live(L, out)));
    if (!is_number || options.out) return 1;
    lc_scalar position;
    lcb_check(L, lc_read_element(lcb_context(L), &out->array, &position));
    lcb_push_scalar(L, position);
    return 1;
}

const lcb_function lcb_sort_functions[] = {
    {"sort", sort, LCB_BOTH, false},     {"argsort", sort, LCB_BOTH, true},
    {"topk", topk, LCB_BOTH, 0},         {"searchsorted", searchsorted, LCB_BOTH, 0},
    {"ranked", ranked, LCB_INTERNAL, 0}, {0},
};
