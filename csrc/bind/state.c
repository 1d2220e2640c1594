#include "bind/state.h"

#include "bind/interrupts.h"

#include <stdarg.h>
#include <stdio.h>

lc_context *lcb_context(lua_State *L) { return lcb_context_of(L, lcb_state_of(L)); }

void lcb_check_open(lua_State *L) { (void)lcb_context(L); }

void lcb_error(lua_State *L, const char *format, ...) {
    char text[LC_MESSAGE_SIZE]; // a finalizer may replace the core's message once Lua allocates
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    lcb_state_of(L)->context.defers = false;
    const char *name = lua_tostring(L, LCB_NAME);
    // The first slot may be one to close, and if lua_settop does that, Lua 5.4.4 can lose its
    // stack.
    lua_settop(L, 1);
    luaL_where(L, 1);
    lua_pushfstring(L, "%s%s%s", name ? name : "", name ? ": " : "", text);
    lua_concat(L, 2);
    lua_error(L);
    __builtin_unreachable();
}

void lcb_fail(lua_State *L, lc_status status) {
    if (status == LC_INTERRUPTED) lcb_raise_interrupt(L);
    if (status == LC_DEVICE_LOST) lc_context_accept_losses(&lcb_state_of(L)->context);
    lcb_error(L, "%s", lc_message());
}

bool lcb_should_retry(lua_State *L, lc_status status, bool *retried) {
    if (status == LC_OK) return false;
    if (status != LC_NO_MEMORY || *retried) lcb_fail(L, status);
    *retried = true;
    lcb_state *state = lcb_state_of(L);
    lcb_collect_fully(L, &state->collector, &state->context);
    lc_context_trim(&state->context, LC_ALL_DEVICES);
    return true;
}

void lcb_push_function(lua_State *L, const char *name, lua_CFunction function) {
    lua_pushvalue(L, LCB_STATE);
    lua_pushstring(L, name);
    lua_rotate(L, -3, 2);
    lua_pushcclosure(L, function, 3);
}

void lcb_push_and_free(lua_State *L, lua_CFunction push, void *data, void *block) {
    lua_pushcfunction(L, push);
    lua_pushlightuserdata(L, data);
    const int outcome = lua_pcall(L, 1, 1, 0);
    free(block);
    if (outcome != LUA_OK) lua_error(L);
}
