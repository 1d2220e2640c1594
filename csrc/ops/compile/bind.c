// Compiled functions: a call puts the function's operations off, and runs them when it ends.
#include "bind/deferred.h"
#include "ops/compile/plan.h"
#include "ops/compile/run.h"

// A call's stack starts with a value whose closing ends it, even if the function raises.
enum { ENDER = 1, FIRST_RESULT };
// Beside the function itself, which is LCB_OWN.
#define OWN_ENDER lua_upvalueindex(4)

// Pushes a list of the arrays in the tables among the values from `first` on, at any depth.
static void push_arrays_in_tables(lua_State *L, int first) {
    const int last = lua_gettop(L);
    const int arrays = last + 1;
    const int tables = last + 2; // those met, as keys, and by their numbers those yet to be read
    lua_Integer array_count = 0;
    lua_Integer unread = 0;
    lua_newtable(L);
    lua_newtable(L);
    for (int index = first; index <= last; index++) {
        if (!lua_istable(L, index)) continue;
        lua_pushvalue(L, index);
        lua_rawseti(L, tables, ++unread);
    }
    while (unread > 0) {
        lua_rawgeti(L, tables, unread--);
        lua_pushvalue(L, -1);
        const bool is_new = lua_rawget(L, tables) == LUA_TNIL;
        lua_pushvalue(L, -2);
        lua_pushboolean(L, true);
        lua_rawset(L, tables);
        lua_pop(L, 1);
        for (lua_pushnil(L); is_new && lua_next(L, tables + 1); lua_pop(L, 1)) {
            for (int index = tables + 2; index <= tables + 3; index++) {
                const bool is_table = lua_istable(L, index);
                if (!is_table && !lcb_to_array(L, index)) continue;
                lua_pushvalue(L, index);
                lua_rawseti(L, is_table ? tables : arrays, is_table ? ++unread : ++array_count);
            }
        }
        lua_settop(L, tables);
    }
    lua_settop(L, arrays);
}

// Calls `visit` for each array among the values in [first, last], and in the list at `listed`.
static void each_array(lua_State *L, lcb_state *state, int first, int last, int listed,
                       void (*visit)(lua_State *L, lcb_state *state, lcb_array *handle)) {
    for (int index = first; index <= last; index++) {
        lcb_array *handle = lcb_to_array(L, index);
        if (handle) visit(L, state, handle);
    }
    for (lua_Integer i = listed ? (lua_Integer)lua_rawlen(L, listed) : 0; i > 0; i--) {
        lua_rawgeti(L, listed, i);
        visit(L, state, lua_touserdata(L, -1));
        lua_pop(L, 1);
    }
}

// Runs what the function has put off, for its writes and for the values from `first` on.
static void finish(lua_State *L, lcb_state *state, int first) {
    const int last = lua_gettop(L);
    int listed = 0;
    luaL_checkstack(L, 8, "or not enough memory");
    for (int index = first; index <= last && !listed; index++) {
        if (lua_istable(L, index)) listed = last + 1;
    }
    if (listed) push_arrays_in_tables(L, first);
    each_array(L, state, first, last, listed, lcb_want);
    LCB_RUN(L, lc_run_to_end(lcb_context(L)));
    each_array(L, state, first, last, listed, lcb_keep);
    if (listed) lua_pop(L, 1);
    lcb_end_deferring(L, state);
}

static int finish_after_error(lua_State *L) {
    finish(L, lcb_state_of(L), 1);
    return 0;
}

// The ender's __close. After an error, the writes that came before it are still made.
static int end_call(lua_State *L) {
    lcb_state *state = lcb_state_of(L);
    if (!lcb_is_in_compiled(L, state)) return 0;
    lua_settop(L, 2);
    lua_pushvalue(L, LCB_OWN);
    lua_insert(L, 2);
    if (lua_pcall(L, 1, 0, 0) != LUA_OK) {
        lcb_end_deferring(L, state); // the first error is the one to tell of
    }
    return 0;
}

static int after_call(lua_State *L, int status, lua_KContext is_outermost) {
    (void)status;
    lcb_state *state = lcb_state_of(L);
    if (is_outermost && lcb_is_in_compiled(L, state)) finish(L, state, FIRST_RESULT);
    return lua_gettop(L) - ENDER;
}

// Takes the compiled function's object, and the arguments.
static int call_compiled(lua_State *L) {
    lcb_state *state = lcb_state_of(L);
    const bool is_outermost = !lcb_is_in_compiled(L, state);
    if (lua_isnone(L, 1)) lua_pushnil(L);
    lua_copy(L, LCB_OWN, 1);
    lua_pushvalue(L, OWN_ENDER);
    lua_insert(L, ENDER);
    if (is_outermost) {
        // A call in another coroutine may never go on. It raises if the state has closed.
        if (state->deferring.thread || !state->open) lcb_give_up_deferring(L);
        lua_toclose(L, ENDER);
        lcb_begin_deferring(L, state);
    }
    lua_callk(L, lua_gettop(L) - FIRST_RESULT, LUA_MULTRET, is_outermost, after_call);
    return after_call(L, LUA_OK, is_outermost);
}

// Takes a function. Returns the __call of an object that stands for it, compiled.
static int compiled_call(lua_State *L) {
    lcb_prepare_deferring(L);
    lua_settop(L, 1);
    lua_pushvalue(L, LCB_STATE);
    lua_pushnil(L);
    lua_pushvalue(L, 1);
    lua_newtable(L);
    lua_newtable(L);
    lua_pushnil(L);
    lcb_push_function(L, NULL, finish_after_error);
    lcb_push_function(L, NULL, end_call);
    lua_setfield(L, -2, "__close");
    lua_setmetatable(L, -2);
    lua_pushcclosure(L, call_compiled, 4);
    return 1;
}

static int count_plans(lua_State *L) {
    const lc_tape *tape = lcb_context(L)->tape;
    int64_t count = 0;
    int64_t bytes = 0;
    if (tape) lc_count_plans(tape->plans, &count, &bytes);
    lua_pushinteger(L, count);
    lua_pushinteger(L, bytes);
    return 2;
}

static int rehearse_for_gpu(lua_State *L) {
    const bool rehearses = lcb_boolean(L, 1, "argument 1");
    lcb_prepare_deferring(L);
    lcb_context(L)->tape->rehearses_for_gpu = rehearses;
    return 0;
}

const lcb_function lcb_compile_functions[] = {
    {"compiled_call", compiled_call, LCB_INTERNAL, 0},
    {"count_plans", count_plans, LCB_INTERNAL, 0},
    {"rehearse_for_gpu", rehearse_for_gpu, LCB_INTERNAL, 0},
    {0},
};
