// Userdata types other than arrays.
#pragma once

#include "bind/arguments.h"

typedef struct {
    const char *name;   // its __name, and its metatable's key in the registry
    const char *wanted; // how an error asks for one
    size_t size;
    const luaL_Reg *methods; // with the metamethods; an __index gets the methods as LCB_OWN
} lcb_type;

// Pushes one whose bytes are all zero.
void *lcb_push_object(lua_State *L, const lcb_type *type);
void *lcb_object_at(lua_State *L, int index, const lcb_type *type);

// For an __index: whether its key is `name`. Leaves the key at the top of the stack.
bool lcb_is_key(lua_State *L, const char *name);
