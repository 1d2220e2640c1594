// Complex numbers as Lua values: immutable userdata. Their operators are the arrays' own.
#pragma once

#include "bind/state.h"

// False unless it is one.
bool lcb_to_complex(lua_State *L, int index, lc_scalar *value);
void lcb_push_complex(lua_State *L, lc_scalar value);

// Pops a table, which becomes their metatable.
void lcb_set_complex_metatable(lua_State *L);
