// What the other bindings need of Ctrl-C.
#pragma once

#include <lua.h>
#include <stdbool.h>

// Makes the pending interrupt a Lua error.
_Noreturn void lcb_raise_interrupt(lua_State *L);
// While muted, Ctrl-C only makes an interrupt pending, for the line editor to notice and clear.
void lcb_mute_interrupts(bool muted);
