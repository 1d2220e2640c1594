// The phases of core/checking.h, for lua/luacuda/measure/checker.lua.
#include "bind/arguments.h"

// Takes whether it is the first of its group.
static int next_case(lua_State *L) {
    lc_check_next_case(lcb_context(L), lua_toboolean(L, 1));
    return 0;
}

static int start_call(lua_State *L) {
    lcb_context(L)->checking.phase = LC_CHECK_CALL;
    return 0;
}

// Returns whether each array that the case shares could be reset.
static int end_case(lua_State *L) {
    lc_context *context = lcb_context(L);
    lcb_check(L, lc_check_end_case(context));
    lua_pushboolean(L, !context->checking.incomplete);
    return 1;
}

static int end_all(lua_State *L) {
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
    {"check_end_case", end_case, LCB_INTERNAL, 0},
    {"check_end_all", end_all, LCB_INTERNAL, 0},
    {"check_describe", describe, LCB_INTERNAL, 0},
    {0},
};
