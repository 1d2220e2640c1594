// The table of options that ends a call.
#pragma once

#include "bind/arguments.h"

#define LCB_OPTIONS(X) \
    X(out) \
    X(dtype) \
    X(device) \
    X(like) \
    X(pinned) \
    X(async) \
    X(seed) \
    X(precision) \
    X(region) \
    X(method) X(axis) X(keepdims) X(ddof) X(rtol) X(atol) X(grid) X(block) X(threads) X(shared)

#define LCB_OPTION_CONSTANT(name) LCB_OPTION_##name,
enum { LCB_OPTIONS(LCB_OPTION_CONSTANT) LCB_OPTION_COUNT };

#define LCB_ALLOW(name) (1U << LCB_OPTION_##name)
#define LCB_ALLOW_PLACEMENT \
    (LCB_ALLOW(out) | LCB_ALLOW(dtype) | LCB_ALLOW(device) | LCB_ALLOW(like) | LCB_ALLOW(pinned))

// Where on the stack each option's value is; 0 if it was not given.
#define LCB_OPTION_FIELD(name) int name;
typedef union {
    struct {
        LCB_OPTIONS(LCB_OPTION_FIELD)
    };
    int all[LCB_OPTION_COUNT];
} lcb_options;

// Reads the table or nil at `index`, pushing its values.
lcb_options lcb_read_options(lua_State *L, int index, unsigned allowed);

// `placement` with what `out`, `like`, `dtype`, `device` and `pinned` say, the later ones winning.
lc_placement lcb_placement(lua_State *L, const lcb_options *options, lc_placement placement);
