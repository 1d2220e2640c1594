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
static construction begin_with(lua_State *L, int index, lc_dtype dtype,
                               lcb_array *(*push)(lua_State *L, int out)) {
    lcb_refuse_loose_extent(L, index);
    LCB_OPTIONS(options, L, index, LCB_PLACING);
    construction made = {.is_new = !options.out};
    made.placement = lcb_placement(L, LCB_PLACING_OF(options), lc_placed(dtype, LC_CPU));
    made.out = push(L, options.out);
    return made;
}

static construction begin(lua_State *L, int index, lc_dtype dtype) {
    return begin_with(L, index, dtype, lcb_push_result);
}

// The dtype of an array that is to hold the value, if no option names one.
static lc_dtype default_dtype(lc_scalar value) {
    return value.kind == LC_COMPLEX ? LC_COMPLEX128 : LC_FLOAT64;
}

static int empty(lua_State *L) {
    const lc_shape shape = lcb_shape(L, 1, "shape");
    const construction made = begin(L, 2, LC_FLOAT64);
    LCB_RUN(L, lc_result_prepare(lcb_context(L), lcb_live(L, made.out), &shape, made.placement));
    if (made.is_new) made.out->array.buffer->blank = true;
    return 1;
}

static int filled(lua_State *L, lc_scalar value, int options) {
    const lc_shape shape = lcb_shape(L, 1, "shape");
    const construction made = begin_with(L, options, default_dtype(value), lcb_push_deferrable);
    LCB_RUN_OR_DEFER(L, true,
                     lc_full(lcb_context(L), &shape, value, made.placement, lcb_live(L, made.out)));
    return 1;
}

static int zeros(lua_State *L) { return filled(L, lc_integer(0), 2); }
static int ones(lua_State *L) { return filled(L, lc_integer(1), 2); }
static int full(lua_State *L) { return filled(L, lcb_scalar(L, 2, "the value"), 3); }

static int eye(lua_State *L) {
    const int64_t n = lcb_integer(L, 1, "n");
    const construction made = begin(L, 2, LC_FLOAT64);
    LCB_RUN(L, lc_eye(lcb_context(L), n, made.placement, lcb_live(L, made.out)));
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
    const construction made = begin(L, 4, lc_promote(default_dtype(first), default_dtype(last)));
    LCB_RUN(L,
            lc_linspace(lcb_context(L), first, last, count, made.placement, lcb_live(L, made.out)));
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
    {"eye", eye, LCB_FUNCTION, 0},
    {"range", range, LCB_FUNCTION, 0},
    {"linspace", linspace, LCB_FUNCTION, 0},
    {"frombytes", frombytes, LCB_FUNCTION, 0},
    {0},
};
