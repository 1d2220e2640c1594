// Reads Lua values as what the core takes. `what` names the value in an error. Tables are read
// raw, so no code of the user's runs in the middle of a call.
#pragma once

#include "bind/state.h"

// "a table", "the string 'x'", "2.5", "nothing": for the "got" part of a message.
lc_label lcb_describe(lua_State *L, int index);
_Noreturn void lcb_wrong(lua_State *L, int index, const char *what, const char *wanted);

int64_t lcb_integer(lua_State *L, int index, const char *what);
int64_t lcb_integer_in(lua_State *L, int index, const char *what, int64_t least, int64_t most);
double lcb_number(lua_State *L, int index, const char *what);
bool lcb_boolean(lua_State *L, int index, const char *what);
// One with no zero byte.
const char *lcb_string(lua_State *L, int index, const char *what);
// The position of a string in `names`, which ends with NULL.
int lcb_choice(lua_State *L, int index, const char *what, const char *const *names);

// False unless it is a number, a complex one or a boolean.
bool lcb_to_scalar(lua_State *L, int index, lc_scalar *scalar);
lc_scalar lcb_scalar(lua_State *L, int index, const char *what);
// A complex one allocates.
void lcb_push_scalar(lua_State *L, lc_scalar scalar);

// The length of a table that has no keys but 1 to that length.
int64_t lcb_list_length(lua_State *L, int index, const char *what);
// An integer, or a list of up to LC_MAX_DIMS.
lc_shape lcb_shape(lua_State *L, int index, const char *what);
lc_dtype lcb_dtype(lua_State *L, int index);
lc_device lcb_device(lua_State *L, int index);

// Both set a field of the table at the top of the stack.
void lcb_set_integer(lua_State *L, const char *key, int64_t value);
void lcb_set_string(lua_State *L, const char *key, const char *value);
