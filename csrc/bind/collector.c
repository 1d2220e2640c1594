// Tells Lua's collector about array memory, which it cannot see: to it an array is 200 bytes.
//
// Steps come early and often, so that a loop's temporaries are reused while they are still in
// cache. They are not enough: in generational mode an array that outlives two steps is freed only
// by a full collection. One of those runs when the pools keep missing, and when live memory has
// doubled. All but the last are held to a small share of the time by what they were seen to cost.
#include "bind/state.h"
#include "core/exchange.h"
#include "core/trace.h"

#define BYTES_BETWEEN_LOOKS (128 * LC_KIB)
#define MISSED_BEFORE_FULL (4 * LC_MIB)
#define LEAST_LIMIT (256 * LC_MIB)
enum { PAUSE_PER_COST = 8 };

static bool is_affordable(const lcb_collection *last) {
    return lc_now() - last->ended >= PAUSE_PER_COST * last->cost;
}

static void collect(lua_State *L, lcb_state *state, int what) {
    lcb_collection *record = what == LUA_GCCOLLECT ? &state->full : &state->step;
    LC_SPAN(span, &state->context, LC_PHASE_ALLOCATION, "collect garbage", .device = LC_CPU);
    const double start = lc_now();
    lua_gc(L, what, 0);
    record->ended = lc_now();
    record->cost = record->ended - start;
    if (what == LUA_GCCOLLECT) state->missed_at_collection = state->context.counters.missed;
}

static int64_t live_bytes(lc_device device) {
    return lc_pool_memory(device).live + lc_borrowed_bytes(device);
}

static void keep_under_limit(lua_State *L, lcb_state *state, lc_device device) {
    const int64_t limit = lc_max(state->limits[device], LEAST_LIMIT);
    int64_t live = live_bytes(device);
    if (live > limit) {
        collect(L, state, LUA_GCSTEP);
        if (live_bytes(device) > limit / 4 * 3) collect(L, state, LUA_GCCOLLECT);
        live = live_bytes(device);
        state->limits[device] = 2 * live;
    }
    state->limits[device] = lc_min(state->limits[device], 4 * live); // follows a fall too
}

void lcb_relieve_memory(lua_State *L, lcb_state *state) {
    const lc_counters *counters = &state->context.counters;
    if (counters->allocated - state->allocated_at_look < BYTES_BETWEEN_LOOKS) return;
    state->allocated_at_look = counters->allocated;
    if (lua_gc(L, LUA_GCISRUNNING) != 1) return; // stopped by the script, or inside a finalizer
    if (counters->missed - state->missed_at_collection >= MISSED_BEFORE_FULL &&
        is_affordable(&state->full)) {
        collect(L, state, LUA_GCCOLLECT);
    } else if (is_affordable(&state->step)) {
        collect(L, state, LUA_GCSTEP);
    }
    for (lc_device device = 0; state->context.allocated_on >> device; device++) {
        if (state->context.allocated_on >> device & 1) keep_under_limit(L, state, device);
    }
}

bool lcb_should_retry(lua_State *L, lc_status status, bool *retried) {
    if (status == LC_OK) return false;
    if (status != LC_NO_MEMORY || *retried) lcb_error(L, "%s", lc_message());
    *retried = true;
    collect(L, lcb_state_of(L), LUA_GCCOLLECT);
    for (lc_device device = 0; device < LC_MAX_DEVICES; device++) lc_pool_trim(device);
    return true;
}
