// What launches of written and of generated kernels share.
#pragma once

#include "bind/state.h"
#include "ops/kernel/kernel.h"

const lc_kernel *lcb_kernel_at(lua_State *L, int index);
// From the configuration at index 2.
lc_launch_plan lcb_read_plan(lua_State *L, const lc_kernel *kernel);
void lcb_read_arguments(lua_State *L, const lc_kernel *kernel, int first, int count,
                        lc_input *arguments);
