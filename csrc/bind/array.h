// Arrays as userdata. An owner holds a reference to its buffer; a view holds its owner.
#pragma once

#include "bind/options.h"

typedef struct lcb_array {
    uintptr_t seal;
    const struct lcb_array *owner; // itself, unless it is a view
    lc_array array;
} lcb_array;

// An array is known by its size and a seal made from its address, which is several times cheaper
// than asking for its metatable. Freeing changes the seal, so memory that once held an array can
// never pass for a live one.
typedef enum { LCB_FREED, LCB_LIVE, LCB_DEFERRED } lcb_condition;

static inline uintptr_t lcb_seal(const lcb_array *handle, lcb_condition condition) {
    return (uintptr_t)handle ^ (uintptr_t)lcb_array_functions ^ (0x6c75616375646100U + condition);
}

static inline bool lcb_is_live(const lcb_array *handle) {
    return handle->seal == lcb_seal(handle, LCB_LIVE) &&
           handle->owner->seal == lcb_seal(handle->owner, LCB_LIVE);
}

static inline bool lcb_is_freed(const lcb_array *handle) {
    return handle->seal == lcb_seal(handle, LCB_FREED) ||
           handle->owner->seal == lcb_seal(handle->owner, LCB_FREED);
}

// A deferred array (see deferred.h) has no finalizer to change its seal, so that is not enough.
bool lcb_has_deferred_metatable(lua_State *L, int index);

// NULL for any other value.
static inline lcb_array *lcb_to_array(lua_State *L, int index) {
    lcb_array *handle = lua_touserdata(L, index);
    if (!handle || lua_rawlen(L, index) != sizeof *handle) return NULL;
    const uintptr_t condition = handle->seal ^ lcb_seal(handle, LCB_FREED);
    if (condition == LCB_DEFERRED) return lcb_has_deferred_metatable(L, index) ? handle : NULL;
    return condition <= LCB_LIVE ? handle : NULL;
}

_Noreturn void lcb_want_array(lua_State *L, int index, const char *what);

static inline lcb_array *lcb_array_at(lua_State *L, int index, const char *what) {
    lcb_array *handle = lcb_to_array(L, index);
    if (!handle) lcb_want_array(L, index, what);
    return handle;
}

#define LCB_USED_AFTER_FREE "the array has been freed"

// For an array that is not plainly live. With `needs_memory`, a deferred one is computed.
lc_status lcb_resolve(lua_State *L, lcb_state *state, lcb_array *handle, bool needs_memory);
// The same, but it raises. An operation that is being put off needs no memory.
lc_array *lcb_reach(lua_State *L, lcb_array *handle, bool needs_memory);

// The one way to an array's contents. It holds until the next Lua call that allocates.
static inline lc_array *lcb_live(lua_State *L, lcb_array *handle) {
    return lcb_is_live(handle) ? &handle->array : lcb_reach(L, handle, true);
}

// The same for its shape, strides, dtype and device alone.
static inline lc_array *lcb_peek(lua_State *L, lcb_array *handle) {
    return lcb_is_live(handle) ? &handle->array : lcb_reach(L, handle, false);
}

lcb_array *lcb_push_handle(lua_State *L, lcb_state *state, int user_values,
                           lcb_condition condition);
// Pushes an owner that is yet to be allocated.
lcb_array *lcb_push_empty_for(lua_State *L, lcb_state *state);
static inline lcb_array *lcb_push_empty(lua_State *L) {
    return lcb_push_empty_for(L, lcb_state_of(L));
}
// Pushes the array at `out`, an option's index, or for 0 an empty owner.
lcb_array *lcb_push_result(lua_State *L, int out);
// Pushes a view of all of the array at `index`, to be narrowed.
lc_array *lcb_push_view(lua_State *L, int index);
// Pushes the real or the imaginary parts of the array at index 1: a view, or for a real array's
// imaginary parts read-only zeros.
void lcb_push_part(lua_State *L, bool imaginary);

void lcb_free(lua_State *L, lcb_array *handle);

typedef enum {
    LCB_INFER_DTYPE,
    LCB_GIVEN_DTYPE,
    LCB_WHOLE_NUMBERS, // the given dtype, refusing booleans and fractions
} lcb_table_reading;

// Pushes the array that a nested table, or a lone value, describes. `out` is as above.
lcb_array *lcb_push_from_table(lua_State *L, int index, int out, lc_placement placement,
                               lcb_table_reading reading);

// Sets the fields' codes in the table of methods at the top of the stack.
void lcb_add_fields(lua_State *L);
int lcb_index(lua_State *L);
