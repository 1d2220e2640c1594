#include "ops/shape/bind.h"

#include "ops/elementwise/functions.h"

static lc_dtype dtype_at(lua_State *L, int index, const char *what) {
    lcb_array *handle = lcb_to_array(L, index);
    if (handle) return lcb_peek(L, handle)->dtype;
    if (lua_type(L, index) != LUA_TSTRING) lcb_wrong(L, index, what, "a dtype or an array");
    return lcb_dtype(L, index);
}

int lcb_result_type(lua_State *L) {
    lc_dtype_set dtypes = 0;
    unsigned kinds = 0;
    for (int i = 1; i <= lc_max(lua_gettop(L), 1); i++) {
        lc_scalar value;
        if (lcb_to_scalar(L, i, &value)) {
            kinds |= 1U << value.kind;
        } else {
            dtypes |= 1U << dtype_at(L, i, "each argument that is no number");
        }
    }
    lua_pushstring(L, lc_dtype_name(lc_promote_weakly(dtypes, kinds)));
    return 1;
}

int lcb_can_cast(lua_State *L) {
    const lc_dtype from = dtype_at(L, 1, "argument 1");
    const lc_dtype to = dtype_at(L, 2, "argument 2");
    lua_pushboolean(L, lc_promote(from, to) == to);
    return 1;
}

#define DTYPE_NAME(NAME, name, ...) #name,

// Whether a dtype is, or is of the kind of, the name at `index`.
static bool is_of_kind(lua_State *L, lc_dtype dtype, int index) {
    static const char *const names[] = {"signed integer",          "unsigned integer", "integral",
                                        "real floating",           "complex floating", "numeric",
                                        LC_DTYPES(DTYPE_NAME) NULL};
    const lc_kind kind = lc_dtype_kind(dtype);
    const bool answers[] = {kind == LC_SIGNED, kind == LC_UNSIGNED, lc_is_integer(dtype),
                            kind == LC_FLOAT,  kind == LC_COMPLEX,  kind != LC_BOOLEAN};
    const int choice = lcb_choice(L, index, "kind", names);
    return choice < LC_COUNT(answers) ? answers[choice] : choice - LC_COUNT(answers) == (int)dtype;
}

int lcb_isdtype(lua_State *L) {
    const lc_dtype dtype = dtype_at(L, 1, "argument 1");
    const int64_t count = lua_istable(L, 2) ? lcb_list_length(L, 2, "the kinds") : 0;
    bool matches = !lua_istable(L, 2) && is_of_kind(L, dtype, 2);
    for (int64_t i = 1; i <= count; i++) {
        lua_rawgeti(L, 2, i);
        matches |= is_of_kind(L, dtype, -1);
        lua_pop(L, 1);
    }
    lua_pushboolean(L, matches);
    return 1;
}

static void push_info(lua_State *L, lc_dtype dtype) {
    lua_newtable(L);
    lcb_set_string(L, "dtype", lc_dtype_name(dtype));
    lcb_set_integer(L, "bits", 8 * lc_dtype_size(dtype));
}

static void set_number(lua_State *L, const char *key, double value) {
    lua_pushnumber(L, value);
    lua_setfield(L, -2, key);
}

int lcb_finfo(lua_State *L) {
    const lc_dtype dtype = lc_part_dtype(dtype_at(L, 1, "argument 1"));
    if (!lc_is_float(dtype)) {
        lcb_error(L, "want a float or complex dtype, got %s (see cu.iinfo)", lc_dtype_name(dtype));
    }
    const int greatest_exponent = (1 << (lc_dtypes[dtype].exponent - 1)) - 1;
    const double eps = ldexp(1, 1 - lc_dtypes[dtype].digits);
    const double greatest = ldexp(2 - eps, greatest_exponent);
    push_info(L, dtype);
    set_number(L, "eps", eps);
    set_number(L, "max", greatest);
    set_number(L, "min", -greatest);
    set_number(L, "smallest_normal", ldexp(1, 1 - greatest_exponent));
    return 1;
}

int lcb_iinfo(lua_State *L) {
    const lc_dtype dtype = dtype_at(L, 1, "argument 1");
    if (!lc_is_integer(dtype)) lcb_error(L, "want an integer dtype, got %s", lc_dtype_name(dtype));
    const int64_t greatest = (int64_t)(UINT64_MAX >> (64 - lc_dtypes[dtype].digits));
    push_info(L, dtype);
    lcb_set_integer(L, "max", greatest);
    lcb_set_integer(L, "min", lc_dtype_kind(dtype) == LC_SIGNED ? -greatest - 1 : 0);
    return 1;
}
