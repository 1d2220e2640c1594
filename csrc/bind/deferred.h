// Arrays that a compiled function has made, and whose work it has put off.
//
// Such an array's object has no finalizer, which would cost more than recording its operation. It
// gets one with its memory. A weak table tells the tape which of the objects are still alive.
#pragma once

#include "bind/array.h"

// Whether operations that can be put off should be: only in the compiled function's own coroutine.
static inline bool lcb_is_deferring(lua_State *L, const lcb_state *state) {
    return state->deferring.thread == L;
}

// lcb_push_result for an operation that LCB_RUN_OR_DEFER will run.
lcb_array *lcb_push_deferrable(lua_State *L, int out);

// The two ends of a call of the core that may put its work off. The second takes the index of the
// result, or 0.
void lcb_start_deferrable(lua_State *L);
bool lcb_end_deferrable(lua_State *L, lc_status status, int result, bool *retried);

// LCB_RUN for an operation whose core uses only those of ops/compile/record.h.
#define LCB_RUN_OR_DEFER(L, result, call) \
    for (bool retried_ = false; \
         lcb_start_deferrable(L), lcb_end_deferrable(L, call, result, &retried_);) { \
    }

// Makes what deferred arrays need in this Lua state, once.
void lcb_prepare_deferring(lua_State *L);
// For an array that is to outlive the call: before the last run, and after it.
void lcb_want(lua_State *L, lcb_array *handle);
void lcb_keep(lua_State *L, lcb_array *handle);
void lcb_free_deferred(lcb_state *state, const lcb_array *owner);

// The two ends of a compiled function's call.
void lcb_begin_deferring(lua_State *L);
void lcb_end_deferring(lua_State *L);
// Computes every array that may still be used, and lets a call in progress go on unfused.
void lcb_give_up_deferring(lua_State *L);
