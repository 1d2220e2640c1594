// The function that cu.fuse returns.
#include "ops/jit/bind.h"
#include "ops/jit/fuse.h"

// Its own upvalue is a list of these.
enum { BY_KEY = 1, COMPILE, PARAMETERS };

// Raises unless the arguments are the function's, perhaps with options. Gives `out`'s index, or 0.
static int read_arguments(lua_State *L, lcb_values *values) {
    const int given = lua_gettop(L);
    lua_rawgeti(L, LCB_OWN, PARAMETERS);
    const int count = (int)lua_tointeger(L, -1);
    const bool has_options = given == count + 1 && lua_istable(L, given);
    if (given != count && !has_options) {
        lcb_error(L, "the function takes %d argument%s, got %d", count, count == 1 ? "" : "s",
                  given);
    }
    if (count >= LC_MOST_WORDS) lcb_error(L, "too many arguments: the function takes %d", count);
    values->count = 0;
    for (int index = 1; index <= count; index++) {
        if (lcb_add_value(L, values, index)) continue;
        if (lcb_to_array(L, index)) lcb_error(L, "argument %d has been freed", index);
        const char *what = lua_pushfstring(L, "argument %d", index);
        lcb_wrong(L, index, what, "an array, a number or a boolean");
    }
    if (!has_options) return 0;
    LCB_OPTIONS(options, L, given, out);
    return options.out;
}

// Has lua/luacuda/jit/fuse.lua make the variant for a key.
static void compile(lua_State *L, const lcb_key *key, int count) {
    luaL_checkstack(L, count + LUA_MINSTACK, "or not enough memory");
    lua_rawgeti(L, LCB_OWN, COMPILE);
    lcb_push_key(L, key, count + 1);
    lcb_push_form(L, &key->form);
    lua_newtable(L);
    for (int i = 0; i <= count; i++) {
        lcb_push_layout(L, key->codes[i]);
        lua_rawseti(L, -2, i + 1);
    }
    for (int index = 1; index <= count; index++) lua_pushvalue(L, index);
    lua_call(L, 3 + count, 1);
    if (!lua_isnil(L, -1)) lcb_error(L, "%s", lua_tostring(L, -1));
}

static lc_status try_call(lua_State *L, const lc_fused_plan *plan, const lc_variant *variant,
                          const lcb_values *values, lcb_array *out) {
    lcb_check_values(L, values);
    return lc_run_fused(lcb_context(L), plan, variant, values->inputs, values->count - plan->count,
                        lcb_live(L, out));
}

static int call_fused(lua_State *L) {
    lcb_values values;
    lcb_array *out = lcb_push_result(L, read_arguments(L, &values));
    const int result = lua_gettop(L);
    const int count = values.count;
    lc_fused_plan plan;
    lcb_check_values(L, &values);
    lcb_check(L, lc_plan_fused(&plan, values.inputs, count, lcb_live(L, out)));
    lcb_key key;
    key.form = lcb_form_of_space(&plan.space, (int)plan.device + 1);
    key.form.is_short =
        key.form.is_short && plan.space.ndim > 1; // one run is worth no second kernel
    for (int i = 0; i <= count; i++) key.codes[i] = lc_fused_code(&plan, values.inputs, i);
    lua_rawgeti(L, LCB_OWN, BY_KEY);
    const lc_variant *variant = lcb_find_variant(L, result + 1, &key, count + 1, &values);
    if (!variant) {
        compile(L, &key, count);
        variant = lcb_find_variant(L, result + 1, &key, count + 1, &values);
    }
    if (!variant) lcb_error(L, "a captured value changes as it is read");
    LCB_RUN(L, try_call(L, &plan, variant, &values, out));
    lua_settop(L, result);
    return 1;
}

int lcb_fused(lua_State *L) {
    lua_settop(L, 1);
    luaL_checktype(L, 1, LUA_TTABLE);
    lcb_push_function(L, "fuse", call_fused);
    return 1;
}
