// The reductions, and the comparisons of whole arrays.
#include "bind/deferred.h"
#include "ops/reduce/statistics.h"

// Where the options belong, users put an axis as in NumPy, or an operand as in math.max.
static void refuse_second_operand(lua_State *L, lc_statistic statistic) {
    const bool is_extreme = statistic == LC_STATISTIC_MIN || statistic == LC_STATISTIC_MAX;
    const bool is_number = lua_type(L, 2) == LUA_TNUMBER;
    if (is_extreme && (is_number || lcb_to_array(L, 2))) {
        lcb_error(L,
                  "it reduces one array, and the axis goes in the options, as in {axis = 1}; "
                  "did you mean cu.%s, which compares two operands element by element?",
                  statistic == LC_STATISTIC_MAX ? "maximum" : "minimum");
    }
    if (is_number) lcb_error(L, "the axis goes in the options, as in {axis = 1}");
}

static int statistic(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    lc_statistic_request request = {.statistic = (lc_statistic)lua_tointeger(L, LCB_OWN)};
    refuse_second_operand(L, request.statistic);
    const bool spreads =
        request.statistic == LC_STATISTIC_VAR || request.statistic == LC_STATISTIC_STD;
    enum { OUT, AXIS, KEEPDIMS, DDOF, OPTION_COUNT };
    int options[OPTION_COUNT] = {0};
    lcb_read_options(L, 2, spreads ? "out, axis, keepdims, ddof" : "out, axis, keepdims", options);
    lc_shape axes;
    if (options[AXIS]) {
        axes = lcb_shape(L, options[AXIS], "axis");
        request.axes = &axes;
    }
    request.keep_dimensions = options[KEEPDIMS] && lcb_boolean(L, options[KEEPDIMS], "keepdims");
    request.ddof = options[DDOF] ? lcb_number(L, options[DDOF], "ddof") : 0;
    const bool gives_array = options[AXIS] || options[OUT] || request.keep_dimensions;
    lcb_array *out = gives_array ? lcb_push_deferrable(L, options[OUT]) : NULL;
    lc_scalar value;
    LCB_RUN_OR_DEFER(L, out != NULL,
                     lc_compute_statistic(lcb_context(L), &request, lcb_live(L, array),
                                          out ? lcb_live(L, out) : NULL, &value));
    if (!out) lcb_push_scalar(L, value);
    return 1;
}

static int equal(lua_State *L) {
    lcb_array *a = lcb_array_at(L, 1, "argument 1");
    lcb_array *b = lcb_array_at(L, 2, "argument 2");
    bool result = false;
    LCB_RUN(L, lc_equal(lcb_context(L), lcb_live(L, a), lcb_live(L, b), &result));
    lua_pushboolean(L, result);
    return 1;
}

static int allclose(lua_State *L) {
    lcb_array *a = lcb_array_at(L, 1, "argument 1");
    lcb_array *b = lcb_array_at(L, 2, "argument 2");
    LCB_OPTIONS(options, L, 3, rtol, atol);
    const double rtol = options.rtol ? lcb_number(L, options.rtol, "rtol") : 1e-5;
    const double atol = options.atol ? lcb_number(L, options.atol, "atol") : 1e-8;
    bool result = false;
    LCB_RUN(L, lc_allclose(lcb_context(L), lcb_live(L, a), lcb_live(L, b), rtol, atol, &result));
    lua_pushboolean(L, result);
    return 1;
}

#define STATISTIC(NAME, name) {#name, statistic, LCB_BOTH, LC_STATISTIC_##NAME},

const lcb_function lcb_reduce_functions[] = {
    {"equal", equal, LCB_BOTH, 0},
    {"allclose", allclose, LCB_BOTH, 0},
    LC_STATISTICS(STATISTIC){0},
};
