#include "bind/object.h"

#include <string.h>

static void push_metatable(lua_State *L, const lcb_type *type) {
    if (luaL_getmetatable(L, type->name) == LUA_TTABLE) return;
    lua_pop(L, 1);
    lua_newtable(L);
    lua_newtable(L);
    const int methods = lua_gettop(L);
    const int metatable = methods - 1;
    lua_pushvalue(L, methods);
    lua_setfield(L, metatable, "__index");
    for (const luaL_Reg *method = type->methods; method->name; method++) {
        const bool is_meta = strncmp(method->name, "__", 2) == 0;
        lua_pushvalue(L, methods);
        lcb_push_function(L, is_meta ? NULL : method->name, method->func);
        lua_setfield(L, is_meta ? metatable : methods, method->name);
    }
    lua_pop(L, 1);
    lua_pushstring(L, type->name);
    lua_setfield(L, metatable, "__name");
    lua_pushvalue(L, metatable);
    lua_setfield(L, LUA_REGISTRYINDEX, type->name); // last, so that no half-made one is found
}

void *lcb_push_object(lua_State *L, const lcb_type *type) {
    lcb_state *state = lcb_state_of(L);
    lcb_relieve_memory(L, &state->collector, &state->context);
    void *object = memset(lua_newuserdatauv(L, type->size, 1), 0, type->size);
    push_metatable(L, type);
    lua_setmetatable(L, -2);
    return object;
}

void *lcb_object_at(lua_State *L, int index, const lcb_type *type) {
    void *object = luaL_testudata(L, index, type->name);
    if (!object) lcb_wrong(L, index, "argument 1", type->wanted);
    return object;
}

bool lcb_is_key(lua_State *L, const char *name) {
    lua_settop(L, 2);
    return lua_type(L, 2) == LUA_TSTRING && lua_rawlen(L, 2) == strlen(name) &&
           strcmp(lua_tostring(L, 2), name) == 0;
}
