// Arrays as userdata. An owner holds a reference to its buffer; a view holds its owner.
#pragma once

#include "bind/options.h"

typedef struct lcb_array {
    lc_array array;
    const struct lcb_array *owner; // itself, unless it is a view
    bool freed;
} lcb_array;

// NULL for any other value.
lcb_array *lcb_to_array(lua_State *L, int index);
lcb_array *lcb_array_at(lua_State *L, int index, const char *what);

_Noreturn void lcb_used_after_free(lua_State *L);

// The one way to an array's contents. It holds until the next Lua call that allocates.
static inline lc_array *lcb_live(lua_State *L, lcb_array *handle) {
    if (handle->freed || handle->owner->freed) lcb_used_after_free(L);
    return &handle->array;
}

// Pushes an owner that is yet to be allocated.
lcb_array *lcb_push_empty(lua_State *L);
// Pushes the `out` option, or else an empty owner.
lcb_array *lcb_push_result(lua_State *L, const lcb_options *options);
// Pushes a view of all of the array at `index`, to be narrowed.
lc_array *lcb_push_view(lua_State *L, int index);

void lcb_free(lcb_array *handle);

// Pushes the array that a nested table, or a lone value, describes. See tables.c.
lcb_array *lcb_push_from_table(lua_State *L, int index, const lcb_options *options,
                               lc_placement placement, bool infer_dtype);

// Sets the fields' codes in the table of methods at the top of the stack.
void lcb_add_fields(lua_State *L);
int lcb_index(lua_State *L);
