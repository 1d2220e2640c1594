#include "bind/state.h"

#include <stdarg.h>
#include <stdio.h>

void lcb_check_open(lua_State *L) {
    if (!lcb_state_of(L)->open) lcb_error(L, LCB_SHUT_DOWN);
}

lc_context *lcb_context(lua_State *L) {
    lcb_state *state = lcb_state_of(L);
    if (!state->open) lcb_error(L, LCB_SHUT_DOWN);
    return &state->context;
}

void lcb_error(lua_State *L, const char *format, ...) {
    char text[LC_MESSAGE_SIZE]; // a finalizer may replace the core's message once Lua allocates
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *name = lua_tostring(L, LCB_NAME);
    lua_settop(L, 0);
    luaL_where(L, 1);
    lua_pushfstring(L, "%s%s%s", name ? name : "", name ? ": " : "", text);
    lua_concat(L, 2);
    lua_error(L);
    __builtin_unreachable();
}

void lcb_push_function(lua_State *L, const char *name, lua_CFunction function) {
    lua_pushvalue(L, LCB_STATE);
    lua_pushstring(L, name);
    lua_rotate(L, -3, 2);
    lua_pushcclosure(L, function, 3);
}
