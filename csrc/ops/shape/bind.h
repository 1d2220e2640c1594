// The functions that tell about dtypes. Wherever they take a dtype, an array stands for its own.
#pragma once

#include "bind/array.h"

int lcb_result_type(lua_State *L);
int lcb_can_cast(lua_State *L);
int lcb_isdtype(lua_State *L);
int lcb_finfo(lua_State *L);
int lcb_iinfo(lua_State *L);
