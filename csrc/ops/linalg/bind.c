// Those of cu.linalg that are one call of LAPACK or cuSOLVER. lua/luacuda/linalg/ has the rest.
#include "bind/array.h"
#include "ops/copy/copy.h"
#include "ops/linalg/linalg.h"
#include "ops/linalg/matrices.h"

static lc_array *live_or_null(lua_State *L, lcb_array *handle) {
    return handle ? lcb_live(L, handle) : NULL;
}

// For a function that takes no option: raises if it was given one.
static void refuse_options(lua_State *L, int index) {
    if (lua_isnoneornil(L, index)) return;
    if (!lua_istable(L, index)) lcb_wrong(L, index, "the options", "a table");
    lua_pushnil(L);
    if (lua_next(L, index)) lcb_error(L, "it takes no options");
}

static void push_element(lua_State *L, lcb_array *element) {
    lc_scalar value;
    LCB_RUN(L, lc_read_element(lcb_context(L), lcb_live(L, element), &value));
    lcb_push_scalar(L, value);
}

static int cholesky(lua_State *L) {
    lcb_array *a = lcb_array_at(L, 1, "argument 1");
    LCB_OPTIONS(options, L, 2, out, upper);
    const bool upper = options.upper && lcb_boolean(L, options.upper, "upper");
    lcb_array *out = lcb_push_result(L, options.out);
    LCB_RUN(L, lc_cholesky(lcb_context(L), lcb_live(L, a), upper, lcb_live(L, out)));
    return 1;
}

static int det(lua_State *L) {
    lcb_array *a = lcb_array_at(L, 1, "argument 1");
    LCB_OPTIONS(options, L, 2, out);
    lcb_array *out = lcb_push_result(L, options.out);
    LCB_RUN(L, lc_determinant(lcb_context(L), lcb_live(L, a), lcb_live(L, out), NULL));
    if (!options.out && lcb_peek(L, out)->shape.ndim == 0) push_element(L, out);
    return 1;
}

static int slogdet(lua_State *L) {
    lcb_array *a = lcb_array_at(L, 1, "argument 1");
    refuse_options(L, 2);
    lcb_array *signs = lcb_push_empty(L);
    lcb_array *logarithms = lcb_push_empty(L);
    LCB_RUN(L, lc_determinant(lcb_context(L), lcb_live(L, a), lcb_live(L, signs),
                              lcb_live(L, logarithms)));
    if (lcb_peek(L, signs)->shape.ndim > 0) return 2;
    push_element(L, signs);
    push_element(L, logarithms);
    return 2;
}

static int solve(lua_State *L) {
    lcb_array *a = lcb_array_at(L, 1, "argument 1");
    lcb_array *b = lcb_array_at(L, 2, "argument 2");
    LCB_OPTIONS(options, L, 3, out);
    lcb_array *out = lcb_push_result(L, options.out);
    LCB_RUN(L, lc_solve(lcb_context(L), lcb_live(L, a), lcb_live(L, b), lcb_live(L, out)));
    return 1;
}

static int inv(lua_State *L) {
    lcb_array *a = lcb_array_at(L, 1, "argument 1");
    LCB_OPTIONS(options, L, 2, out);
    lcb_array *out = lcb_push_result(L, options.out);
    LCB_RUN(L, lc_invert(lcb_context(L), lcb_live(L, a), lcb_live(L, out)));
    return 1;
}

static int qr(lua_State *L) {
    enum { REDUCED, COMPLETE, ONLY_R };
    static const char *const modes[] = {"reduced", "complete", "r", NULL};
    lcb_array *a = lcb_array_at(L, 1, "argument 1");
    LCB_OPTIONS(options, L, 2, mode);
    const int mode = options.mode ? lcb_choice(L, options.mode, "mode", modes) : REDUCED;
    lcb_array *q = mode == ONLY_R ? NULL : lcb_push_empty(L);
    lcb_array *r = lcb_push_empty(L);
    LCB_RUN(L, lc_qr(lcb_context(L), lcb_live(L, a), mode == COMPLETE, live_or_null(L, q),
                     lcb_live(L, r)));
    return q ? 2 : 1;
}

static int qr_with(lua_State *L) {
    lcb_array *a = lcb_array_at(L, 1, "argument 1");
    lcb_array *b = lcb_array_at(L, 2, "argument 2");
    lcb_array *r = lcb_push_empty(L);
    lcb_array *rotated = lcb_push_empty(L);
    LCB_RUN(L, lc_qr_with(lcb_context(L), lcb_live(L, a), lcb_live(L, b), lcb_live(L, r),
                          lcb_live(L, rotated)));
    return 2;
}

typedef lc_status eigensolver(lc_context *context, const lc_array *a, lc_array *values,
                              lc_array *vectors);

static int eigenpairs(lua_State *L, eigensolver *find) {
    lcb_array *a = lcb_array_at(L, 1, "argument 1");
    refuse_options(L, 2);
    lcb_array *values = lcb_push_empty(L);
    lcb_array *vectors = lcb_push_empty(L);
    LCB_RUN(L, find(lcb_context(L), lcb_live(L, a), lcb_live(L, values), lcb_live(L, vectors)));
    return 2;
}

static int eigenvalues(lua_State *L, eigensolver *find) {
    lcb_array *a = lcb_array_at(L, 1, "argument 1");
    LCB_OPTIONS(options, L, 2, out);
    lcb_array *out = lcb_push_result(L, options.out);
    LCB_RUN(L, find(lcb_context(L), lcb_live(L, a), lcb_live(L, out), NULL));
    return 1;
}

static int eig(lua_State *L) { return eigenpairs(L, lc_eig); }
static int eigh(lua_State *L) { return eigenpairs(L, lc_eigh); }
static int eigvals(lua_State *L) { return eigenvalues(L, lc_eig); }
static int eigvalsh(lua_State *L) { return eigenvalues(L, lc_eigh); }

static int svd(lua_State *L) {
    lcb_array *a = lcb_array_at(L, 1, "argument 1");
    LCB_OPTIONS(options, L, 2, full_matrices);
    const bool full =
        !options.full_matrices || lcb_boolean(L, options.full_matrices, "full_matrices");
    lcb_array *u = lcb_push_empty(L);
    lcb_array *values = lcb_push_empty(L);
    lcb_array *vh = lcb_push_empty(L);
    LCB_RUN(L, lc_svd(lcb_context(L), lcb_live(L, a), full, lcb_live(L, u), lcb_live(L, values),
                      lcb_live(L, vh)));
    return 3;
}

static int svdvals(lua_State *L) {
    lcb_array *a = lcb_array_at(L, 1, "argument 1");
    LCB_OPTIONS(options, L, 2, out);
    lcb_array *out = lcb_push_result(L, options.out);
    LCB_RUN(L, lc_svd(lcb_context(L), lcb_live(L, a), false, NULL, lcb_live(L, out), NULL));
    return 1;
}

// A view, as NumPy's is.
static int diagonal(lua_State *L) {
    lcb_array *a = lcb_array_at(L, 1, "argument 1");
    LCB_OPTIONS(options, L, 2, offset);
    const int64_t offset = options.offset ? lcb_integer(L, options.offset, "offset") : 0;
    (void)lcb_live(L, a); // cu.compile fuses only views that keep the axes apart
    lcb_check(L, lc_view_diagonal(lcb_push_view(L, 1), offset));
    return 1;
}

const lcb_function lcb_linalg_functions[] = {
    {"linalg.cholesky", cholesky, LCB_FUNCTION, 0},
    {"linalg.det", det, LCB_FUNCTION, 0},
    {"linalg.diagonal", diagonal, LCB_FUNCTION, 0},
    {"linalg.eig", eig, LCB_FUNCTION, 0},
    {"linalg.eigh", eigh, LCB_FUNCTION, 0},
    {"linalg.eigvals", eigvals, LCB_FUNCTION, 0},
    {"linalg.eigvalsh", eigvalsh, LCB_FUNCTION, 0},
    {"linalg.inv", inv, LCB_FUNCTION, 0},
    {"linalg.qr", qr, LCB_FUNCTION, 0},
    {"linalg.slogdet", slogdet, LCB_FUNCTION, 0},
    {"linalg.solve", solve, LCB_FUNCTION, 0},
    {"linalg.svd", svd, LCB_FUNCTION, 0},
    {"linalg.svdvals", svdvals, LCB_FUNCTION, 0},
    {"qr_with", qr_with, LCB_INTERNAL, 0},
    {0},
};
