#include "bind/deferred.h"

#include "ops/compile/plan.h"
#include "ops/compile/run.h"

#include <stdio.h>

void lcb_hold_top(lua_State *L, lcb_state *state) {
    const lcb_array *handle = lua_touserdata(L, -1);
    const int32_t number = lc_deferred_storage(&handle->array);
    lua_rawgeti(L, LUA_REGISTRYINDEX, state->deferring.holders);
    lua_pushvalue(L, -2);
    lua_rawseti(L, -2, number + 1);
    lua_pop(L, 1);
    state->context.tape->storages.items[number].holder = handle;
}

// Gives the object at the top of the stack the metatable that has a finalizer.
static void make_ordinary(lua_State *L, const lcb_state *state) {
    lcb_array *handle = lua_touserdata(L, -1);
    handle->seal = lcb_seal(handle, LCB_LIVE);
    lua_rawgeti(L, LUA_REGISTRYINDEX, state->array_metatable);
    lua_setmetatable(L, -2);
}

// Lets the tape drop what only collected arrays needed.
static void sweep(lua_State *L, bool is_due) {
    lcb_state *state = lcb_find_state(L);
    lc_tape *tape = state->context.tape;
    if (!state->context.deferral || !lua_checkstack(L, 2)) return;
    // A sweep takes as long as the tape is, so small arrays wait for one until that has doubled.
    const int64_t allocated = state->context.counters.allocated;
    const bool has_grown = tape->node_count >= 2 * state->deferring.nodes_at_sweep + 1024;
    if (!is_due && !has_grown && allocated - state->deferring.allocated_at_sweep < 256 * LC_KIB) {
        return;
    }
    lua_rawgeti(L, LUA_REGISTRYINDEX, state->deferring.holders);
    for (int64_t i = 0; i < tape->storages.count; i++) {
        if (!tape->storages.items[i].holder) continue;
        if (lua_rawgeti(L, -1, i + 1) == LUA_TNIL) tape->storages.items[i].holder = NULL;
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    lc_sweep_tape(tape);
    state->deferring.nodes_at_sweep = tape->node_count;
    state->deferring.allocated_at_sweep = allocated;
}

void lcb_prepare_deferring(lua_State *L) {
    lcb_state *state = lcb_state_of(L);
    LCB_RUN(L, lc_open_tape(lcb_context(L)));
    if (state->deferring.metatable) return;
    lua_newtable(L);
    lua_createtable(L, 0, 1);
    lua_pushliteral(L, "v");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    state->deferring.holders = luaL_ref(L, LUA_REGISTRYINDEX);
    lua_pushboolean(L, false);
    state->deferring.anchor = luaL_ref(L, LUA_REGISTRYINDEX);

    lua_newtable(L);
    lua_rawgeti(L, LUA_REGISTRYINDEX, state->array_metatable);
    for (lua_pushnil(L); lua_next(L, -2);) {
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
        lua_rawset(L, -5);
    }
    lua_pop(L, 1);
    lua_pushnil(L);
    lua_setfield(L, -2, "__gc");
    lua_pushboolean(L, true);
    lua_rawsetp(L, -2, lcb_array_functions);
    state->deferring.metatable = luaL_ref(L, LUA_REGISTRYINDEX);
    state->collector.after_collection = sweep;
}

bool lcb_has_deferred_metatable(lua_State *L, int index) {
    if (!lua_getmetatable(L, index)) return false;
    const bool is_marked = lua_rawgetp(L, -1, lcb_array_functions) != LUA_TNIL;
    lua_pop(L, 2);
    return is_marked;
}

lcb_array *lcb_push_deferrable(lua_State *L, int out) {
    return lcb_push_deferrable_for(L, lcb_state_of(L), out);
}

void lcb_start_deferrable(lua_State *L, lcb_state *state, bool has_result) {
    if (!lcb_is_deferring(L, state)) return;
    const lcb_array *result = has_result ? lua_touserdata(L, -1) : NULL;
    if (result && !result->array.buffer && lcb_is_live(result)) return; // it was made in a pause
    if (state->open && lc_is_tape_full(state->context.tape)) {
        LCB_RUN(L, lc_run_older_half(lcb_context(L)));
    }
    state->context.defers = lcb_is_deferring(L, state); // a finalizer may have changed that
}

bool lcb_end_deferrable(lua_State *L, lcb_state *state, lc_status status, bool has_result,
                        bool *retried) {
    state->context.defers = false;
    lcb_array *handle = has_result && state->deferring.metatable ? lua_touserdata(L, -1) : NULL;
    const bool is_light =
        handle && handle->owner == handle && handle->seal == lcb_seal(handle, LCB_DEFERRED);
    if (is_light && lc_is_deferred(&handle->array)) {
        if (!lcb_storage_of(state, handle)) lcb_hold_top(L, state);
    } else if (is_light && handle->array.buffer) {
        make_ordinary(L, state);
    }
    return status != LC_OK && lcb_should_retry(L, status, retried);
}

// Gives a deferred owner the memory that its storage now has. False if the collector has given the
// object up, and only a finalizer still has it.
static bool take_memory(lua_State *L, lcb_state *state, lcb_array *owner, lc_storage *storage) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, state->deferring.holders);
    const bool is_known = lua_rawgeti(L, -1, lc_deferred_storage(&owner->array) + 1) != LUA_TNIL;
    if (is_known) {
        lc_buffer_retain(storage->buffer);
        lc_context_hold(&state->context, storage->buffer);
        lc_rebase(&owner->array, storage->buffer);
        storage->holder = NULL;
        make_ordinary(L, state);
    }
    lua_pop(L, 2);
    return is_known;
}

static lc_status lost(void) {
    return LC_FAIL(LC_INVALID,
                   "the array was made inside a compiled function, which did not return "
                   "it; only arrays that it returns, alone or in tables, live on");
}

lc_status lcb_resolve(lua_State *L, lcb_state *state, lcb_array *handle, bool needs_memory) {
    lcb_array *owner = (lcb_array *)handle->owner;
    if (lcb_is_freed(handle)) return LC_FAIL(LC_INVALID, LCB_USED_AFTER_FREE);
    if (lc_is_deferred(&owner->array)) {
        if (!state->open) return LC_FAIL(LC_INVALID, LCB_SHUT_DOWN);
        lc_storage *storage = lcb_storage_of(state, owner);
        if (!storage) return lost();
        if (!storage->buffer && !needs_memory) return LC_OK;
        const char *why = "an operation that is not fused, or Lua, needs its result";
        LC_TRY(lc_compute_storage(&state->context, lc_deferred_storage(&owner->array), why));
        if (!lua_checkstack(L, 3)) return LC_NO_HOST_MEMORY;
        if (!take_memory(L, state, owner, lcb_storage_of(state, owner))) return lost();
    }
    if (lc_is_deferred(&handle->array)) lc_rebase(&handle->array, owner->array.buffer);
    return LC_OK;
}

lc_array *lcb_reach(lua_State *L, lcb_array *handle, bool needs_memory) {
    lcb_state *state = lcb_state_of(L);
    const bool defers = state->context.defers;
    const lc_status status = lcb_resolve(L, state, handle, needs_memory && !defers);
    if (status == LC_OK) return &handle->array;
    if (status != LC_NO_MEMORY) lcb_fail(L, status);
    // The caller may have fetched other operands, so no finalizer's `free` may take their memory.
    state->deferring.frees_wait = true;
    state->context.defers = false;
    lcb_should_retry(L, status, &(bool){false});
    state->deferring.frees_wait = false;
    lcb_check(L, lcb_resolve(L, state, handle, needs_memory && !defers));
    state->context.defers = defers;
    return &handle->array;
}

void lcb_free_deferred(lcb_state *state, const lcb_array *owner) {
    lc_storage *storage = lcb_storage_of(state, owner);
    if (storage) storage->holder = NULL;
}

void lcb_want(lua_State *L, lcb_state *state, lcb_array *handle) {
    (void)L;
    lc_storage *storage = lcb_is_freed(handle) ? NULL : lcb_storage_of(state, handle->owner);
    if (storage) lc_want_storage(state->context.tape, storage);
}

void lcb_keep(lua_State *L, lcb_state *state, lcb_array *handle) {
    if (lcb_is_live(handle)) return;
    (void)lcb_resolve(L, state, handle, false); // one that fails does so when it is used
}

void lcb_begin_deferring(lua_State *L, lcb_state *state) {
    lc_start_deferring(&state->context);
    state->deferring.thread = L;
    state->deferring.nodes_at_sweep = 0;
    if (L == state->deferring.main_thread) return;
    if (lua_pushthread(L)) state->deferring.main_thread = L;
    lua_rawseti(L, LUA_REGISTRYINDEX, state->deferring.anchor); // so that no other gets its address
}

void lcb_end_deferring(lua_State *L, lcb_state *state) {
    if (state->deferring.thread != state->deferring.main_thread) {
        lua_pushboolean(L, false);
        lua_rawseti(L, LUA_REGISTRYINDEX, state->deferring.anchor);
    }
    state->deferring.thread = NULL;
    if (!state->open) return;
    lc_stop_deferring(&state->context);
    const char *notice = lc_take_notice(state->context.tape->plans);
    if (notice) fprintf(stderr, "luacuda: cu.compile runs unfused on the cpu: %s\n", notice);
}

void lcb_give_up_deferring(lua_State *L) {
    lcb_state *state = lcb_state_of(L);
    lc_context *context = lcb_context(L);
    if (!state->deferring.thread) return;
    lcb_collect_fully(L, &state->collector, context); // or the dead would be computed too
    LCB_RUN(L, lc_finish_deferred(context, LC_FINISH_ALL));
    lua_rawgeti(L, LUA_REGISTRYINDEX, state->deferring.holders);
    for (int64_t i = 0; i < context->tape->storages.count; i++) {
        const void *holder = context->tape->storages.items[i].holder;
        if (holder && lua_rawgeti(L, -1, i + 1) != LUA_TNIL) {
            lcb_keep(L, state, lua_touserdata(L, -1));
        }
        if (holder) lua_pop(L, 1);
    }
    lua_pop(L, 1);
    lcb_end_deferring(L, state);
}
