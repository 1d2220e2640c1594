// Arrays that a compiled function has made, and whose work it has put off.
//
// Such an array's object has no finalizer, which would cost more than recording its operation. It
// gets one with its memory. A weak table tells the tape which of the objects are still alive.
#pragma once

#include "bind/array.h"
#include "ops/compile/tape.h"

// Whether this coroutine is in a compiled function's call.
static inline bool lcb_is_in_compiled(lua_State *L, const lcb_state *state) {
    return state->deferring.thread == L;
}

// Whether operations that can be put off should be.
static inline bool lcb_is_deferring(lua_State *L, const lcb_state *state) {
    return lcb_is_in_compiled(L, state) && !state->context.is_paused;
}

// That of an owner whose array is deferred; NULL if the call that made it has ended.
static inline lc_storage *lcb_storage_of(const lcb_state *state, const lcb_array *owner) {
    const lc_tape *tape = state->context.tape;
    const int32_t number = lc_deferred_storage(&owner->array);
    const bool is_held = lc_is_deferred(&owner->array) && number < tape->storages.count &&
                         tape->storages.items[number].holder == owner;
    return is_held ? &tape->storages.items[number] : NULL;
}

// Notes the new array at the top of the stack as its storage's holder.
void lcb_hold_top(lua_State *L, lcb_state *state);

// lcb_push_result for an operation that LCB_RUN_OR_DEFER will run.
lcb_array *lcb_push_deferrable(lua_State *L, int out);
static inline lcb_array *lcb_push_deferrable_for(lua_State *L, lcb_state *state, int out) {
    if (out) return lcb_push_result(L, out);
    return lcb_push_handle(L, state, 0, lcb_is_deferring(L, state) ? LCB_DEFERRED : LCB_LIVE);
}

// The two ends of a call of the core that may put its work off. Its result, if that is an array, is
// at the top of the stack.
void lcb_start_deferrable(lua_State *L, lcb_state *state, bool has_result);
bool lcb_end_deferrable(lua_State *L, lcb_state *state, lc_status status, bool has_result,
                        bool *retried);

// LCB_RUN for an operation whose core uses only those of ops/compile/record.h.
#define LCB_RUN_OR_DEFER(L, has_result, call) \
    LCB_RUN_OR_DEFER_FOR(L, lcb_state_of(L), has_result, call)
#define LCB_RUN_OR_DEFER_FOR(L, state, has_result, call) \
    do { \
        lcb_state *state_ = state; \
        bool retried_ = false; \
        do { \
            lcb_start_deferrable(L, state_, has_result); \
        } while (lcb_end_deferrable(L, state_, call, has_result, &retried_)); \
    } while (0)

// Makes what deferred arrays need in this Lua state, once.
void lcb_prepare_deferring(lua_State *L);
// For an array that is to outlive the call: before the last run, and after it.
void lcb_want(lua_State *L, lcb_state *state, lcb_array *handle);
void lcb_keep(lua_State *L, lcb_state *state, lcb_array *handle);
void lcb_free_deferred(lcb_state *state, const lcb_array *owner);

// The two ends of a compiled function's call.
void lcb_begin_deferring(lua_State *L, lcb_state *state);
void lcb_end_deferring(lua_State *L, lcb_state *state);
// Computes every array that may still be used, and lets a call in progress go on unfused.
void lcb_give_up_deferring(lua_State *L);
