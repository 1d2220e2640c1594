// The table of options that ends a call.
#pragma once

#include "bind/arguments.h"

// Both read the table, and the second also nil, at `index`, pushing its values.
// `names` is a list such as "out, axis", and `places` gets the stack index of each one's value, if
// it was given.
void lcb_read_given_options(lua_State *L, int index, const char *names, int *places);
static inline void lcb_read_options(lua_State *L, int index, const char *names, int *places) {
    if (!lua_isnoneornil(L, index)) lcb_read_given_options(L, index, names, places);
}

#define LCB_NAMES_(...) #__VA_ARGS__

// Declares `options` with a field for each name that follows, and reads them. The field of an
// option that was not given is 0.
#define LCB_OPTIONS(options, L, index, ...) \
    union { \
        struct { \
            int __VA_ARGS__; \
        }; \
        int all[sizeof(struct { int __VA_ARGS__; }) / sizeof(int)]; \
    } options = {0}; \
    lcb_read_options(L, index, LCB_NAMES_(__VA_ARGS__), (options).all)

// The options that say where a new array goes.
#define LCB_PLACING out, dtype, device, like, pinned
typedef struct {
    int LCB_PLACING;
} lcb_placing;
#define LCB_PLACING_OF(options) \
    ((lcb_placing){(options).out, (options).dtype, (options).device, (options).like, \
                   (options).pinned})

// `placement` with what `out`, `like`, `dtype`, `device` and `pinned` say, the later ones winning.
lc_placement lcb_placement(lua_State *L, lcb_placing options, lc_placement placement);

// For a constructor: raises if its options' place holds a number, as in cu.zeros(2, 3).
void lcb_refuse_loose_extent(lua_State *L, int index);
