// Products and comparisons.
#include "bind/array.h"

static int multiply(lua_State *L, bool is_dot) {
    static const char *const precisions[] = {"ieee", "split", "tf32", NULL};
    lcb_array *a = lcb_array_at(L, 1, "argument 1"), *b = lcb_array_at(L, 2, "argument 2");
    const lcb_options options = lcb_read_options(L, 3, LCB_ALLOW(out) | LCB_ALLOW(precision));
    const lc_precision precision =
        options.precision ? (lc_precision)lcb_choice(L, options.precision, "precision", precisions)
                          : LC_PRECISION_IEEE;
    const bool vectors = a->array.shape.ndim == 1 && b->array.shape.ndim == 1;
    if (vectors && !options.out && is_dot) {
        lc_scalar value;
        LCB_RUN(L, lc_dot(lcb_context(L), lcb_live(L, a), lcb_live(L, b), &value));
        lcb_push_scalar(L, value);
        return 1;
    }
    lcb_array *out = lcb_push_result(L, &options);
    LCB_RUN(L,
            lc_matmul(lcb_context(L), lcb_live(L, a), lcb_live(L, b), precision, lcb_live(L, out)));
    return 1;
}

static int matmul(lua_State *L) { return multiply(L, false); }
static int dot(lua_State *L) { return multiply(L, true); }

static int equal(lua_State *L) {
    lcb_array *a = lcb_array_at(L, 1, "argument 1"), *b = lcb_array_at(L, 2, "argument 2");
    bool result = false;
    LCB_RUN(L, lc_equal(lcb_context(L), lcb_live(L, a), lcb_live(L, b), &result));
    lua_pushboolean(L, result);
    return 1;
}

static int allclose(lua_State *L) {
    lcb_array *a = lcb_array_at(L, 1, "argument 1"), *b = lcb_array_at(L, 2, "argument 2");
    const lcb_options options = lcb_read_options(L, 3, LCB_ALLOW(rtol) | LCB_ALLOW(atol));
    const double rtol = options.rtol ? lcb_number(L, options.rtol, "rtol") : 1e-5;
    const double atol = options.atol ? lcb_number(L, options.atol, "atol") : 1e-8;
    bool result = false;
    LCB_RUN(L, lc_allclose(lcb_context(L), lcb_live(L, a), lcb_live(L, b), rtol, atol, &result));
    lua_pushboolean(L, result);
    return 1;
}

const lcb_function lcb_compute_functions[] = {
    {"matmul", matmul, LCB_BOTH, 0},
    {"dot", dot, LCB_BOTH, 0},
    {"equal", equal, LCB_BOTH, 0},
    {"allclose", allclose, LCB_BOTH, 0},
    {0},
};
