// The constructors.
#include "bind/array.h"

typedef struct {
    lcb_options options;
    lc_placement placement;
    lcb_array *out;
} construction;

// Reads the options at `index`, and pushes the result.
static construction begin(lua_State *L, int index, lc_dtype dtype, unsigned more_options) {
    if (lua_type(L, index) == LUA_TNUMBER) {
        lcb_error(L,
                  "the options must be a table, got a number (a shape is one list, as in {2, 3})");
    }
    construction made = {.options = lcb_read_options(L, index, LCB_ALLOW_PLACEMENT | more_options)};
    made.placement = lcb_placement(L, &made.options, lc_placed(dtype, LC_CPU));
    made.out = lcb_push_result(L, &made.options);
    return made;
}

static int empty(lua_State *L) {
    const lc_shape shape = lcb_shape(L, 1, "shape");
    const construction made = begin(L, 2, LC_FLOAT64, 0);
    LCB_RUN(L, lc_result_prepare(lcb_context(L), lcb_live(L, made.out), &shape, made.placement));
    if (!made.options.out) made.out->array.buffer->blank = true;
    return 1;
}

static int filled(lua_State *L, lc_scalar value, int options) {
    const lc_shape shape = lcb_shape(L, 1, "shape");
    const construction made = begin(L, options, LC_FLOAT64, 0);
    LCB_RUN(L, lc_full(lcb_context(L), &shape, value, made.placement, lcb_live(L, made.out)));
    return 1;
}

static int zeros(lua_State *L) { return filled(L, lc_integer(0), 2); }
static int ones(lua_State *L) { return filled(L, lc_integer(1), 2); }
static int full(lua_State *L) { return filled(L, lcb_scalar(L, 2, "the value"), 3); }

static int eye(lua_State *L) {
    const int64_t n = lcb_integer(L, 1, "n");
    const construction made = begin(L, 2, LC_FLOAT64, 0);
    LCB_RUN(L, lc_eye(lcb_context(L), n, made.placement, lcb_live(L, made.out)));
    return 1;
}

static lc_scalar number_at(lua_State *L, int index, const char *what) {
    lcb_number(L, index, what);
    return lcb_scalar(L, index, what);
}

static int range(lua_State *L) {
    const lc_scalar first = number_at(L, 1, "first"), last = number_at(L, 2, "last");
    const bool options_third = lua_istable(L, 3);
    const lc_scalar step =
        options_third || lua_isnoneornil(L, 3) ? lc_integer(1) : number_at(L, 3, "step");
    const bool integers = first.kind != LC_FLOAT && step.kind != LC_FLOAT;
    const construction made = begin(L, options_third ? 3 : 4, integers ? LC_INT64 : LC_FLOAT64, 0);
    LCB_RUN(L, lc_range(lcb_context(L), first, last, step, made.placement, lcb_live(L, made.out)));
    return 1;
}

static int linspace(lua_State *L) {
    const lc_scalar first = number_at(L, 1, "first"), last = number_at(L, 2, "last");
    const int64_t count = lcb_integer_in(L, 3, "count", 0, INT64_MAX);
    const construction made = begin(L, 4, LC_FLOAT64, 0);
    LCB_RUN(L,
            lc_linspace(lcb_context(L), first, last, count, made.placement, lcb_live(L, made.out)));
    return 1;
}

static int frombytes(lua_State *L) {
    if (lua_type(L, 1) != LUA_TSTRING) lcb_wrong(L, 1, "argument 1", "a string");
    size_t length = 0;
    const char *bytes = lua_tolstring(L, 1, &length);
    const lc_shape shape = lcb_shape(L, 2, "shape");
    const construction made = begin(L, 3, LC_FLOAT64, 0);
    LCB_RUN(L, lc_from_bytes(lcb_context(L), bytes, length, &shape, made.placement,
                             lcb_live(L, made.out)));
    return 1;
}

static int random_values(lua_State *L) {
    lc_random_request request = {.distribution = (lc_distribution)lua_tointeger(L, LCB_OWN)};
    const bool integers = request.distribution == LC_INTEGERS;
    if (integers) {
        request.low = lcb_integer(L, 1, "low");
        request.high = lcb_integer(L, 2, "high");
    }
    const lc_shape shape = lcb_shape(L, integers ? 3 : 1, "shape");
    const construction made =
        begin(L, integers ? 4 : 2, integers ? LC_INT64 : LC_FLOAT64, LCB_ALLOW(seed));
    const uint64_t seed =
        made.options.seed ? (uint64_t)lcb_integer(L, made.options.seed, "seed") : 0;
    if (made.options.seed) request.seed = &seed;
    LCB_RUN(L, lc_random(lcb_context(L), &request, &shape, made.placement, lcb_live(L, made.out)));
    return 1;
}

static int set_seed(lua_State *L) {
    lc_context *context = lcb_context(L);
    context->seed = (uint64_t)lcb_integer(L, 1, "seed");
    context->draws = 0;
    return 0;
}

static void read_region(lua_State *L, int index, lc_mandelbrot_job *picture) {
    double *const bounds[] = {&picture->xmin, &picture->xmax, &picture->ymin, &picture->ymax};
    if (lcb_list_length(L, index, "region") != 4)
        lcb_error(L, "region must be {xmin, xmax, ymin, ymax}");
    for (int i = 0; i < 4; i++) {
        lua_rawgeti(L, index, i + 1);
        *bounds[i] = lcb_number(L, -1, "each bound of region");
        lua_pop(L, 1);
    }
}

static int mandelbrot(lua_State *L) {
    static const char *const precisions[] = {"float64", "float32", NULL};
    static const char *const methods[] = {"plain", "fast", NULL};
    const lc_shape size = lcb_shape(L, 1, "size");
    if (lua_istable(L, 1) && size.ndim != 2)
        lcb_error(L, "size must be n or {rows, columns}, got %s", LC_SHAPE_TEXT(&size));
    lc_mandelbrot_job picture = {.rows = size.extents[0],
                                 .columns = size.extents[size.ndim - 1],
                                 .iterations =
                                     (int32_t)lcb_integer_in(L, 2, "iterations", 0, INT32_MAX),
                                 -2,
                                 1,
                                 -1.5,
                                 1.5};
    const lcb_options options =
        lcb_read_options(L, 3,
                         LCB_ALLOW(out) | LCB_ALLOW(device) | LCB_ALLOW(region) |
                             LCB_ALLOW(precision) | LCB_ALLOW(method));
    if (options.region) read_region(L, options.region, &picture);
    picture.single_precision =
        options.precision && lcb_choice(L, options.precision, "precision", precisions);
    picture.fast = !options.method || lcb_choice(L, options.method, "method", methods);
    const lc_placement placement =
        lc_placed(LC_INT32, lcb_placement(L, &options, lc_placed(LC_INT32, LC_CPU)).device);
    lcb_array *out = lcb_push_result(L, &options);
    LCB_RUN(L, lc_mandelbrot(lcb_context(L), &picture, placement, lcb_live(L, out)));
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
    {"rand", random_values, LCB_FUNCTION, LC_UNIFORM},
    {"randn", random_values, LCB_FUNCTION, LC_NORMAL},
    {"randint", random_values, LCB_FUNCTION, LC_INTEGERS},
    {"seed", set_seed, LCB_FUNCTION, 0},
    {"mandelbrot", mandelbrot, LCB_FUNCTION, 0},
    {0},
};
