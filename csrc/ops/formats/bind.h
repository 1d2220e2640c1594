// The bindings of each format. lua/luacuda/files has the public functions, and checks their
// options.
#pragma once

#include "bind/files.h"
#include "bind/object.h"

int lcb_csv_reader(lua_State *L);
int lcb_write_csv(lua_State *L);
int lcb_open_archive(lua_State *L);
int lcb_write_archive(lua_State *L);
int lcb_parse_json(lua_State *L);
