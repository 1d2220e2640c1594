// The elementwise functions and operators, and the reductions.
#include "bind/array.h"
#include "core/elementwise.h"
#include "core/statistics.h"

static lc_status apply_to(lua_State *L, const lc_function *function, lcb_array *const *handles,
                          lc_input *inputs, lcb_array *out) {
    for (int i = 0; i < 3; i++) inputs[i].array = handles[i] ? lcb_live(L, handles[i]) : NULL;
    return lc_apply(lcb_context(L), function, inputs, lcb_live(L, out));
}

// clip with a nil limit is maximum or minimum: this moves the other limit to second place.
static const lc_function *one_sided(lua_State *L, const lc_function *clip) {
    lua_settop(L, 4);
    if (!lua_isnil(L, 2) && !lua_isnil(L, 3)) return clip;
    const lc_map_op op = lua_isnil(L, 2) ? LC_MAP_MINIMUM : LC_MAP_MAXIMUM;
    lua_remove(L, op == LC_MAP_MINIMUM ? 2 : 3);
    const lc_function *function = lc_functions;
    while (function->op != op) function++;
    return function;
}

static int apply(lua_State *L, bool takes_options) {
    static const char *const places[] = {"argument 1", "argument 2", "argument 3"};
    const lc_function *function = &lc_functions[lua_tointeger(L, LCB_OWN)];
    if (function->rule == LC_RULE_CLIP) function = one_sided(L, function);
    const int arity = (int)lc_min(lc_function_arity(function), LC_COUNT(places));
    lcb_array *handles[3] = {NULL};
    lc_input inputs[3];
    for (int i = 0; i < arity; i++) {
        handles[i] = lcb_to_array(L, i + 1);
        if (handles[i] || lcb_to_scalar(L, i + 1, &inputs[i].scalar)) continue;
        lcb_wrong(L, i + 1, places[i],
                  lua_istable(L, i + 1) ? "an array (cu.array makes one) or a number"
                                        : "an array or a number");
    }
    const lcb_options options =
        takes_options ? lcb_read_options(L, arity + 1, LCB_ALLOW(out)) : (lcb_options){0};
    lcb_array *out = lcb_push_result(L, &options);
    LCB_RUN(L, apply_to(L, function, handles, inputs, out));
    return 1;
}

static int call_function(lua_State *L) { return apply(L, true); }
static int call_operator(lua_State *L) { return apply(L, false); }

lcb_function lcb_elementwise_function(int index, bool as_operator) {
    const lc_function *function = &lc_functions[index];
    if (as_operator)
        return (lcb_function){function->metamethod, call_operator, LCB_METAMETHOD, index};
    return (lcb_function){function->name, call_function, LCB_BOTH, index};
}

static int refuse_order(lua_State *L) {
    lcb_error(L, "arrays cannot be compared with < <= > >=, which give one boolean; use cu.lt, "
                 "cu.le, cu.gt or cu.ge");
}

static int statistic(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    lc_statistic_request request = {.statistic = (lc_statistic)lua_tointeger(L, LCB_OWN)};
    const bool spreads =
        request.statistic == LC_STATISTIC_VAR || request.statistic == LC_STATISTIC_STD;
    if (lua_type(L, 2) == LUA_TNUMBER)
        lcb_error(L, "the axis goes in the options, as in {axis = 1}");
    const lcb_options options = lcb_read_options(
        L, 2,
        LCB_ALLOW(axis) | LCB_ALLOW(keepdims) | LCB_ALLOW(out) | (spreads ? LCB_ALLOW(ddof) : 0));
    lc_shape axes;
    if (options.axis) axes = lcb_shape(L, options.axis, "axis"), request.axes = &axes;
    request.keep_dimensions = options.keepdims && lcb_boolean(L, options.keepdims, "keepdims");
    request.ddof = options.ddof ? lcb_number(L, options.ddof, "ddof") : 0;
    lcb_array *out = options.axis || options.out || request.keep_dimensions
                         ? lcb_push_result(L, &options)
                         : NULL;
    lc_scalar value;
    LCB_RUN(L, lc_compute_statistic(lcb_context(L), &request, lcb_live(L, array),
                                    out ? lcb_live(L, out) : NULL, &value));
    if (!out) lcb_push_scalar(L, value);
    return 1;
}

#define STATISTIC(NAME, name) {#name, statistic, LCB_BOTH, LC_STATISTIC_##NAME},

const lcb_function lcb_arithmetic_functions[] = {
    {"__lt", refuse_order, LCB_METAMETHOD, 0},
    {"__le", refuse_order, LCB_METAMETHOD, 0},
    LC_STATISTICS(STATISTIC){0},
};
