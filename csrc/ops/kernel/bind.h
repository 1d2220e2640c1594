// What the bindings of written and of generated kernels share.
#pragma once

#include "bind/state.h"
#include "ops/kernel/call.h"

enum { LCB_MOST_COMPILER_OPTIONS = 256 };

// From the source at `first`, the name after it, and then each compiler option up to the top.
lc_kernel_source lcb_read_source(lua_State *L, int first,
                                 const char *options[LCB_MOST_COMPILER_OPTIONS]);
void lcb_push_kernel(lua_State *L, const lc_kernel *kernel);
// A grid or a block. For an `index` of 0 it has no dimensions.
void lcb_read_size(lua_State *L, int index, const char *what, lc_shape *size);
int lcb_compile_ahead(lua_State *L);

// One argument a parameter, from `first` on.
lc_status lcb_pass_arguments(lua_State *L, int first, lc_call *call);
// Those of the kernel's module that this Lua state has arrays over.
lc_status lcb_pass_variables(lua_State *L, lc_call *call);
// k:global, with its arguments on the stack.
int lcb_push_variable(lua_State *L, const lc_kernel *kernel);
