// cu.rand, cu.randn, cu.randint and cu.seed.
#include "bind/deferred.h"
#include "ops/random/random.h"

// Takes the shape at `index`, and the options after it.
static int push_random(lua_State *L, lc_random_request request, int index, lc_dtype dtype) {
    const lc_shape shape = lcb_shape(L, index, "shape");
    lcb_refuse_loose_extent(L, index + 1);
    LCB_OPTIONS(options, L, index + 1, LCB_PLACING, seed);
    const lc_placement placement =
        lcb_placement(L, LCB_PLACING_OF(options), lc_placed(dtype, LC_CPU));
    const uint64_t seed = options.seed ? (uint64_t)lcb_integer(L, options.seed, "seed") : 0;
    if (options.seed) request.seed = &seed;
    if (lcb_context(L)->recording) { // a graph counts its draws by its jobs
        lcb_array *out = lcb_push_result(L, options.out);
        LCB_RUN(L, lc_random(lcb_context(L), &request, &shape, placement, lcb_live(L, out)));
        return 1;
    }
    lcb_array *out = lcb_push_deferrable(L, options.out);
    LCB_RUN_OR_DEFER(L, true,
                     lc_random(lcb_context(L), &request, &shape, placement, lcb_live(L, out)));
    return 1;
}

static int random_floats(lua_State *L) {
    const lc_random_request request = {.distribution = (lc_distribution)lua_tointeger(L, LCB_OWN)};
    return push_random(L, request, 1, LC_FLOAT64);
}

static int random_integers(lua_State *L) {
    lc_random_request request = {.distribution = LC_INTEGERS};
    request.low = lcb_integer(L, 1, "low");
    request.high = lcb_integer(L, 2, "high");
    return push_random(L, request, 3, LC_INT64);
}

static int set_seed(lua_State *L) {
    lc_context *context = lcb_context(L);
    context->seed = (uint64_t)lcb_integer(L, 1, "seed");
    context->draws = 0;
    return 0;
}

const lcb_function lcb_random_functions[] = {
    {"rand", random_floats, LCB_FUNCTION, LC_UNIFORM},
    {"randn", random_floats, LCB_FUNCTION, LC_NORMAL},
    {"randint", random_integers, LCB_FUNCTION, 0},
    {"seed", set_seed, LCB_FUNCTION, 0},
    {0},
};
