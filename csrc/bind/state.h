// What the module keeps for one Lua state, and how its functions are registered and raise.
//
// A binding checks its arguments, pushes its result (born empty), and then calls the core inside
// LCB_RUN. Any Lua call that allocates can run a finalizer that frees an operand, so operands are
// fetched with lcb_live inside LCB_RUN, after the last such call.
#pragma once

#include "bind/collector.h"
#include "ops/families.h"
#include "ops/result.h"

#include <lauxlib.h>
#include <lua.h>

// See deferred.h. The three references are in the registry, and 0 until a function is compiled.
typedef struct {
    const lua_State *thread;      // that the compiled function is running in, or NULL
    const lua_State *main_thread; // NULL until it has called one
    int metatable, holders, anchor;
    int64_t nodes_at_sweep, allocated_at_sweep;
    bool frees_wait; // for the arrays' finalizers
} lcb_deferring;

typedef struct {
    lc_context context;
    bool open, told_of_no_gpu;
    int array_metatable; // its reference in the registry
    lcb_collector collector;
    lcb_deferring deferring;
} lcb_state;

// Every function's upvalues. Some have a third of their own.
#define LCB_STATE lua_upvalueindex(1)
#define LCB_NAME lua_upvalueindex(2)
#define LCB_OWN lua_upvalueindex(3)

static inline lcb_state *lcb_state_of(lua_State *L) { return lua_touserdata(L, LCB_STATE); }
#define LCB_SHUT_DOWN "luacuda has shut down, since the Lua state is closing"

// These three raise at the caller's line, after the function's name.
_Noreturn void lcb_error(lua_State *L, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
_Noreturn void lcb_fail(lua_State *L, lc_status status);
static inline void lcb_check(lua_State *L, lc_status status) {
    if (status != LC_OK) lcb_fail(L, status);
}
// Tells of the core's message as the state closes. Lua's own interpreter then exits with status 1.
void lcb_report_last_error(lua_State *L);

// These three raise once the state has closed, which releases every buffer.
static inline lc_context *lcb_context_of(lua_State *L, lcb_state *state) {
    if (!state->open) lcb_error(L, LCB_SHUT_DOWN);
    return &state->context;
}
lc_context *lcb_context(lua_State *L);
void lcb_check_open(lua_State *L);

// Raises for a failure, but for the first lack of memory: then it collects, and asks for a retry.
bool lcb_should_retry(lua_State *L, lc_status status, bool *retried);

#define LCB_RUN(L, call) \
    for (bool retried_ = false; lcb_should_retry(L, call, &retried_);) { \
    }

// Where a function is put.
enum {
    LCB_FUNCTION = 1, // cu.name
    LCB_METHOD = 2,   // array:name
    LCB_BOTH = 3,
    LCB_INTERNAL = 4,    // for lua/ alone
    LCB_METAMETHOD = 8,  // in the arrays' metatable
    LCB_OF_COMPLEX = 16, // in the complex numbers'
};

typedef struct {
    const char *name;
    lua_CFunction function;
    int places;
    int code; // its LCB_OWN upvalue, for functions that serve several names
} lcb_function;

// X(name): lcb_<name>_functions is a list that ends with a NULL name.
// clang-format off
#define LCB_FUNCTION_LISTS(X) \
    X(array) X(checking) X(complex) X(console) X(device) X(file) X(graph) X(interrupt) X(measure) \
    X(option) X(stream) X(view) LC_FAMILIES(X)
// clang-format on
#define LCB_DECLARE_LIST(name) extern const lcb_function lcb_##name##_functions[];
LCB_FUNCTION_LISTS(LCB_DECLARE_LIST)

// Calls push(L), which has `data` at index 1 and pushes one value, and then frees `block` even if
// Lua ran out of memory and this raises.
void lcb_push_and_free(lua_State *L, lua_CFunction push, void *data, void *block);

// Replaces the top of the stack by a function that has it as LCB_OWN, and the running one's state.
void lcb_push_function(lua_State *L, const char *name, lua_CFunction function);
// From outside the module's functions. NULL if this copy of the module has not been opened.
lcb_state *lcb_find_state(lua_State *L);

__attribute__((visibility("default"))) int luaopen_luacuda_core(lua_State *L);
