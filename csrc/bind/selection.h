// a[mask] and a[indexes], and the arguments of all that reads or writes by index.
#pragma once

#include "bind/array.h"

// Whether a key is an array or a table, and not a single index.
static inline bool lcb_is_selector(lua_State *L, int index) {
    return lua_istable(L, index) || lcb_to_array(L, index);
}

// __index and __newindex for such a key.
int lcb_read_selection(lua_State *L);
int lcb_write_selection(lua_State *L);

// Raises unless the argument is an array, a table or a number.
void lcb_check_indexes(lua_State *L, int index);
// The array that it is, or else pushes the one that it describes, on the device of `indexed`.
lcb_array *lcb_indexes(lua_State *L, int index, lcb_array *indexed);

// For a value that is to be stored in `target`. The first replaces a table by an array, which it
// returns for the caller to free; NULL for any other value. The second is for use inside LCB_RUN.
lcb_array *lcb_convert_stored_table(lua_State *L, int index, lcb_array *target);
lc_input lcb_stored_value(lua_State *L, int index);
