// What the bindings of kernels written in Lua share. All that runs at every launch is here and not
// in lua/luacuda/jit, where it would take as long as the launch.
#pragma once

#include "bind/array.h"
#include "ops/jit/jit.h"

// What a compilation depends on in a launch, beside its values.
typedef struct {
    uint16_t block[3]; // zeros for an index space
    uint8_t rank;
    uint8_t device; // plus 1; 0 if only a captured array can tell
    uint8_t is_huge;
    uint8_t is_short; // on the CPU, it has too few neighbouring indexes to fill lanes
} lcb_form;

// What a function's variants are kept by.
typedef struct {
    lcb_form form;
    lc_code codes[LC_MOST_WORDS + 1];
} lcb_key;

// A launch's arguments, and then its captured values.
typedef struct {
    int count;
    lcb_array *handles[LC_MOST_WORDS]; // NULL for a Lua value
    lc_input inputs[LC_MOST_WORDS];
} lcb_values;

// Appends the value at `index`, which must stay on the stack. False unless it is a live array, a
// number or a boolean, and there is room.
bool lcb_add_value(lua_State *L, lcb_values *values, int index);
// Raises if a finalizer has freed one of the arrays.
void lcb_check_values(lua_State *L, const lcb_values *values);

lcb_form lcb_form_of_space(const lc_shape *space, int device);
void lcb_push_key(lua_State *L, const lcb_key *key, int code_count);
// Both push a table: a luacuda.Form, and a luacuda.Layout or for a Lua value false.
void lcb_push_form(lua_State *L, const lcb_form *form);
void lcb_push_layout(lua_State *L, lc_code code);

// Looks in the table at `by_key` for a variant whose captures are still as it was compiled, and
// adds those that it passes to `values`. NULL if there is none. What it pushes must stay on the
// stack.
const lc_variant *lcb_find_variant(lua_State *L, int by_key, const lcb_key *key, int code_count,
                                   lcb_values *values);

// Whether the running coroutine is a thread of an interpreted kernel.
bool lcb_is_interpreting(lua_State *L);

// lua/meta/core.lua describes these.
int lcb_signature(lua_State *L);
int lcb_read_capture(lua_State *L);
int lcb_compile_variant(lua_State *L);
int lcb_fused(lua_State *L);
int lcb_kernel_threads(lua_State *L);
int lcb_take_draw(lua_State *L);
int lcb_thread_random(lua_State *L);
