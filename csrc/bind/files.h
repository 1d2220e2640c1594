// Reads Lua values as what goes into a file.
#pragma once

#include "base/file.h"
#include "bind/array.h"

// A contiguous array on the CPU, ready to be read. Both hold as long as lcb_live's result does.
const lc_array *lcb_host_contents(lua_State *L, int index);
lc_piece lcb_host_bytes(lua_State *L, int index);

// A string, which may have zero bytes.
lc_piece lcb_bytes(lua_State *L, int index, const char *what);
void lcb_push_and_free_text(lua_State *L, lc_text *text);
