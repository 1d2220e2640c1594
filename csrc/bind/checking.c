// The phases of runtime/checking.h, for lua/luacuda/measure/checker.lua.
#include "bind/array.h"
#include "ops/reduce/reduce.h"

// Takes whether it is the first of its group.
static int next_case(lua_State *L) {
    lc_check_next_case(lcb_context(L), lua_toboolean(L, 1));
    return 0;
}

static int start_call(lua_State *L) {
    lc_check_start_call(lcb_context(L));
    return 0;
}

static int is_stale(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    bool answer = false;
    LCB_RUN(L, lc_check_is_stale(lcb_context(L), lcb_live(L, array)->buffer, lc_equal, &answer));
    lua_pushboolean(L, answer);
    return 1;
}

// Returns whether each array that the case shares could be reset, and whether there was any.
static int end_case(lua_State *L) {
    lc_context *context = lcb_context(L);
    lcb_check(L, lc_check_end_case(context));
    lua_pushboolean(L, !context->checking.incomplete);
    lua_pushboolean(L, context->checking.was_reset);
    return 2;
}

// Takes whether the cases disagreed.
static int end_all(lua_State *L) {
    if (lua_toboolean(L, 1)) lc_check_restore_blanks(lcb_context(L));
    lc_check_forget_all(lcb_context(L));
    return 0;
}

// Returns the time that checking has taken so far, and the byte of the poison.
static int describe(lua_State *L) {
    lua_pushnumber(L, lcb_context(L)->checking.seconds);
    lua_pushinteger(L, lcb_context(L)->checking.poison);
    return 2;
}

const lcb_function lcb_checking_functions[] = {
    {"check_next_case", next_case, LCB_INTERNAL, 0},
    {"check_start_call", start_call, LCB_INTERNAL, 0},
    {"check_is_stale", is_stale, LCB_INTERNAL, 0},
    {"check_end_case", end_case, LCB_INTERNAL, 0},
    {"check_end_all", end_all, LCB_INTERNAL, 0},
    {"check_describe", describe, LCB_INTERNAL, 0},
    {0},
};
