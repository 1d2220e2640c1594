// What an interpreted kernel needs of the core.
#include "ops/jit/bind.h"

static const char threads_key; // in the registry

int lcb_kernel_threads(lua_State *L) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &threads_key) == LUA_TTABLE) return 1;
    lua_newtable(L);
    lua_newtable(L);
    lcb_set_string(L, "__mode", "k");
    lua_setmetatable(L, -2);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &threads_key);
    return 1;
}

bool lcb_is_interpreting(lua_State *L) {
    const int top = lua_gettop(L);
    const bool has_table = lua_rawgetp(L, LUA_REGISTRYINDEX, &threads_key) == LUA_TTABLE;
    lua_pushthread(L);
    const bool is_listed = has_table && lua_rawget(L, -2) != LUA_TNIL;
    lua_settop(L, top);
    return is_listed;
}

int lcb_take_draw(lua_State *L) {
    lc_context *context = lcb_context(L);
    lua_pushinteger(L, (lua_Integer)context->seed);
    lua_pushinteger(L, (lua_Integer)context->draws++);
    return 2;
}

int lcb_thread_random(lua_State *L) {
    enum { SEED = 1, DRAW, PLACE, TURNS, SPAN };
    uint64_t given[SPAN + 1];
    for (int index = SEED; index <= SPAN; index++) {
        given[index] = (uint64_t)lcb_integer(L, index, "each argument");
    }
    lc_thread_random random = {given[SEED], given[DRAW], given[PLACE], given[TURNS] & ~1ULL, 0};
    if (given[TURNS] & 1) lc_next_bits(&random); // which makes the spare half again
    lua_pushinteger(L, (lua_Integer)lc_random_below(&random, given[SPAN]));
    lua_pushinteger(L, (lua_Integer)random.turns);
    return 2;
}
