// The constructors.
#include "bind/complex.h"
#include "bind/deferred.h"
#include "ops/create/create.h"

typedef struct {
    lc_placement placement;
    lcb_array *out;
    bool is_new;
} construction;

// Reads the options at `index`, and pushes the result with `push`.
static construction begin_with(lua_State *L, int index, lc_placement by_default,
                               lcb_array *(*push)(lua_State *L, int out)) {
    lcb_refuse_loose_extent(L, index);
    LCB_OPTIONS(options, L, index, LCB_PLACING);
    construction made = {.is_new = !options.out};
    made.placement = lcb_placement(L, LCB_PLACING_OF(options), by_default);
    made.out = push(L, options.out);
    return made;
}

static construction begin(lua_State *L, int index, lc_dtype dtype) {
    return begin_with(L, index, lc_placed(dtype, LC_CPU), lcb_push_result);
}

// The dtype of an array that is to hold the value, if no option names one.
static lc_dtype default_dtype(lc_scalar value) {
    return value.kind == LC_COMPLEX ? LC_COMPLEX128 : LC_FLOAT64;
}

// Reads argument 1: a shape, or for a `_like` function an array, which also sets `placement`.
static lc_shape read_model(lua_State *L, lc_placement *placement) {
    if (!lua_tointeger(L, LCB_OWN)) return lcb_shape(L, 1, "shape");
    const lc_array *model = lcb_peek(L, lcb_array_at(L, 1, "argument 1"));
    *placement = lc_placed(model->dtype, model->device);
    return model->shape;
}

static int empty(lua_State *L) {
    lc_placement placement = lc_placed(LC_FLOAT64, LC_CPU);
    const lc_shape shape = read_model(L, &placement);
    const construction made = begin_with(L, 2, placement, lcb_push_result);
    LCB_RUN(L, lc_result_prepare(lcb_context(L), lcb_live(L, made.out), &shape, made.placement));
    if (made.is_new) made.out->array.buffer->blank = true;
    return 1;
}

static int filled(lua_State *L, lc_scalar value, int options) {
    lc_placement placement = lc_placed(default_dtype(value), LC_CPU);
    const lc_shape shape = read_model(L, &placement);
    const construction made = begin_with(L, options, placement, lcb_push_deferrable);
    LCB_RUN_OR_DEFER(L, true,
                     lc_full(lcb_context(L), &shape, value, made.placement, lcb_live(L, made.out)));
    return 1;
}

static int zeros(lua_State *L) { return filled(L, lc_integer(0), 2); }
static int ones(lua_State *L) { return filled(L, lc_integer(1), 2); }
static int full(lua_State *L) { return filled(L, lcb_scalar(L, 2, "the value"), 3); }

static int eye(lua_State *L) {
    const int64_t rows = lcb_integer(L, 1, "n");
    const bool has_columns = lua_type(L, 2) == LUA_TNUMBER;
    const lc_shape shape = {2, {rows, has_columns ? lcb_integer(L, 2, "columns") : rows}};
    LCB_OPTIONS(options, L, has_columns || lua_isnil(L, 2) ? 3 : 2, LCB_PLACING, k);
    const int64_t diagonal = options.k ? lcb_integer(L, options.k, "k") : 0;
    const lc_placement placement =
        lcb_placement(L, LCB_PLACING_OF(options), lc_placed(LC_FLOAT64, LC_CPU));
    lcb_array *out = lcb_push_result(L, options.out);
    LCB_RUN(L, lc_eye_of_shape(lcb_context(L), &shape, diagonal, placement, lcb_live(L, out)));
    return 1;
}

static lc_scalar number_at(lua_State *L, int index, const char *what) {
    lcb_number(L, index, what);
    return lcb_scalar(L, index, what);
}

static int range(lua_State *L) {
    const lc_scalar first = number_at(L, 1, "first");
    const lc_scalar last = number_at(L, 2, "last");
    const bool options_third = lua_istable(L, 3);
    const lc_scalar step =
        options_third || lua_isnoneornil(L, 3) ? lc_integer(1) : number_at(L, 3, "step");
    const bool integers = first.kind != LC_FLOAT && step.kind != LC_FLOAT;
    const construction made = begin(L, options_third ? 3 : 4, integers ? LC_INT64 : LC_FLOAT64);
    LCB_RUN(L, lc_range(lcb_context(L), first, last, step, made.placement, lcb_live(L, made.out)));
    return 1;
}

// A number, or a complex one.
static lc_scalar end_at(lua_State *L, int index, const char *what) {
    lc_scalar value;
    return lcb_to_complex(L, index, &value) ? value : number_at(L, index, what);
}

static int linspace(lua_State *L) {
    const lc_scalar first = end_at(L, 1, "first");
    const lc_scalar last = end_at(L, 2, "last");
    const int64_t count = lcb_integer_in(L, 3, "count", 0, INT64_MAX);
    LCB_OPTIONS(options, L, 4, LCB_PLACING, endpoint);
    const bool has_end = !options.endpoint || lcb_boolean(L, options.endpoint, "endpoint");
    const lc_dtype dtype = lc_promote(default_dtype(first), default_dtype(last));
    const lc_placement placement =
        lcb_placement(L, LCB_PLACING_OF(options), lc_placed(dtype, LC_CPU));
    lcb_array *out = lcb_push_result(L, options.out);
    LCB_RUN(L, lc_spaced(lcb_context(L), first, last, count, has_end ? count - 1 : count, placement,
                         lcb_live(L, out)));
    return 1;
}

static int frombytes(lua_State *L) {
    if (lua_type(L, 1) != LUA_TSTRING) lcb_wrong(L, 1, "argument 1", "a string");
    size_t length = 0;
    const char *bytes = lua_tolstring(L, 1, &length);
    const lc_shape shape = lcb_shape(L, 2, "shape");
    const construction made = begin(L, 3, LC_FLOAT64);
    LCB_RUN(L, lc_from_bytes(lcb_context(L), bytes, length, &shape, made.placement,
                             lcb_live(L, made.out)));
    return 1;
}

const lcb_function lcb_create_functions[] = {
    {"empty", empty, LCB_FUNCTION, 0},
    {"zeros", zeros, LCB_FUNCTION, 0},
    {"ones", ones, LCB_FUNCTION, 0},
    {"full", full, LCB_FUNCTION, 0},
    {"empty_like", empty, LCB_BOTH, true},
    {"zeros_like", zeros, LCB_BOTH, true},
    {"ones_like", ones, LCB_BOTH, true},
    {"full_like", full, LCB_BOTH, true},
    {"eye", eye, LCB_FUNCTION, 0},
    {"range", range, LCB_FUNCTION, 0},
    {"linspace", linspace, LCB_FUNCTION, 0},
    {"frombytes", frombytes, LCB_FUNCTION, 0},
    {0},
};
