// What this family's bindings do for the others'.
#pragma once

#include "bind/deferred.h"
#include "ops/elementwise/portable.h"

// Puts off an operator whose operands are at 1 and 2, and pushes its result, if no rule of
// promotion or broadcasting has anything to do. That is most of any formula, and takes half the
// time so.
bool lcb_defer_plainly(lua_State *L, lcb_state *state, lc_map_op op);
