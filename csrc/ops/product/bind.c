// cu.matmul, cu.dot and cu.vecdot.
#include "bind/deferred.h"
#include "ops/product/product.h"

static bool are_vectors(const lcb_array *a, const lcb_array *b) {
    return a->array.shape.ndim == 1 && b->array.shape.ndim == 1;
}

static int multiply(lua_State *L, bool is_dot) {
    static const char *const precisions[] = {"ieee", "split", "tf32", NULL};
    lcb_array *a = lcb_array_at(L, 1, "argument 1");
    lcb_array *b = lcb_array_at(L, 2, "argument 2");
    LCB_OPTIONS(options, L, 3, out, precision, algorithm);
    lc_product_options how = {LC_PRECISION_IEEE, NULL};
    if (options.precision) {
        how.precision = lcb_choice(L, options.precision, "precision", precisions);
    }
    if (options.algorithm) how.algorithm = lcb_string(L, options.algorithm, "algorithm");
    if (is_dot && !options.out && are_vectors(a, b)) {
        lc_scalar value;
        LCB_RUN_OR_DEFER(L, false,
                         lc_dot(lcb_context(L), lcb_live(L, a), lcb_live(L, b), how, &value));
        lcb_push_scalar(L, value);
        return 1;
    }
    lcb_state *state = lcb_state_of(L);
    lcb_array *out = options.out ? lcb_push_result(L, options.out) : lcb_push_empty_for(L, state);
    LCB_RUN(L, lc_matmul(lcb_context_of(L, state), lcb_live(L, a), lcb_live(L, b), how,
                         lcb_live(L, out)));
    return 1;
}

static int matmul(lua_State *L) { return multiply(L, false); }
static int dot(lua_State *L) { return multiply(L, true); }

static int vecdot(lua_State *L) {
    lcb_array *a = lcb_array_at(L, 1, "argument 1");
    lcb_array *b = lcb_array_at(L, 2, "argument 2");
    LCB_OPTIONS(options, L, 3, out, axis);
    const int64_t axis = options.axis ? lcb_integer(L, options.axis, "axis") : -1;
    const bool gives_array = options.out || options.axis || !are_vectors(a, b);
    lcb_array *out = gives_array ? lcb_push_deferrable(L, options.out) : NULL;
    lc_scalar value;
    LCB_RUN_OR_DEFER(L, out != NULL,
                     lc_vecdot(lcb_context(L), lcb_live(L, a), lcb_live(L, b), axis,
                               out ? lcb_live(L, out) : NULL, &value));
    if (!out) lcb_push_scalar(L, value);
    return 1;
}

const lcb_function lcb_product_functions[] = {
    {"matmul", matmul, LCB_BOTH, 0},
    {"dot", dot, LCB_BOTH, 0},
    {"vecdot", vecdot, LCB_BOTH, 0},
    {0},
};
