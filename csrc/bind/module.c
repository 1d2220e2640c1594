// Opens luacuda.core: {functions, methods, metatable, and what only lua/luacuda uses}.
#include "bind/array.h"
#include "bind/complex.h"

#define LIST(name) lcb_##name##_functions,
static const lcb_function *const lists[] = {LCB_FUNCTION_LISTS(LIST)};

static const char state_key; // in the registry, as `lists` is the module's

enum { STATE = 1, MODULE, FUNCTIONS, METHODS, METATABLE, COMPLEX_METATABLE };
enum { METATABLE_ROOM = 128 };

static int close_state(lua_State *L) {
    lcb_state *state = lcb_state_of(L);
    if (!state->open) return 0;
    state->open = false;
    if (lc_context_close(&state->context) != LC_OK) lcb_report_last_error(L);
    return 0;
}

// Errors from lua/'s helpers and from metamethods start with no name.
static void push_function(lua_State *L, const lcb_function *entry) {
    lua_pushvalue(L, STATE);
    lua_pushstring(L, entry->places & LCB_BOTH ? entry->name : NULL);
    lua_pushinteger(L, entry->code);
    lua_pushcclosure(L, entry->function, 3);
}

static void add_function(lua_State *L, const lcb_function *entry) {
    static const int tables[][2] = {{LCB_FUNCTION, FUNCTIONS},
                                    {LCB_METHOD, METHODS},
                                    {LCB_INTERNAL, MODULE},
                                    {LCB_METAMETHOD, METATABLE},
                                    {LCB_OF_COMPLEX, COMPLEX_METATABLE}};
    push_function(L, entry);
    for (int i = 0; i < LC_COUNT(tables); i++) {
        if (!(entry->places & tables[i][0])) continue;
        lua_pushvalue(L, -1);
        lua_setfield(L, tables[i][1], entry->name);
    }
    lua_pop(L, 1);
}

static lcb_state *push_state(lua_State *L) {
    lcb_state *state = lua_newuserdatauv(L, sizeof *state, 0);
    *state = (lcb_state){.open = true};
    lc_context_open(&state->context);
    lua_newtable(L);
    push_function(L, &(lcb_function){"__gc", close_state, LCB_METAMETHOD, 0});
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, STATE);
    return state;
}

static void finish_metatable(lua_State *L, lcb_state *state) {
    lua_pushvalue(L, STATE);
    lua_pushnil(L);
    lua_pushvalue(L, METHODS);
    lcb_add_fields(L);
    lua_pushcclosure(L, lcb_index, 3);
    lua_setfield(L, METATABLE, "__index");
    lua_pushliteral(L, "luacuda.array");
    lua_setfield(L, METATABLE, "__name");

    lua_pushvalue(L, METATABLE);
    state->array_metatable = luaL_ref(L, LUA_REGISTRYINDEX);
}

int luaopen_luacuda_core(lua_State *L) {
    luaL_checkversion(L);
    // Opened again, it gives the same module, so that arrays made before remain arrays.
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, lists) == LUA_TTABLE) return 1;
    if (lua_gc(L, LUA_GCISRUNNING) < 0) { // if the state is closing, ours would never run
        return luaL_error(L, "luacuda cannot first be opened inside a finalizer");
    }
    lua_settop(L, 0);
    lcb_state *state = push_state(L);
    // Lua looks up an operator once and __gc twice for each array, and in a roomy table few
    // collide.
    for (int table = MODULE; table <= COMPLEX_METATABLE; table++) {
        lua_createtable(L, 0, table == METATABLE ? METATABLE_ROOM : 0);
    }
    for (int i = 0; i < LC_COUNT(lists); i++) {
        for (const lcb_function *entry = lists[i]; entry->name; entry++) add_function(L, entry);
    }
    finish_metatable(L, state);
    lua_pushvalue(L, COMPLEX_METATABLE);
    lcb_set_complex_metatable(L);
    lua_setfield(L, MODULE, "complex_metatable");
    lua_setfield(L, MODULE, "metatable");
    lua_setfield(L, MODULE, "methods");
    lua_setfield(L, MODULE, "functions");
    lua_pushvalue(L, STATE);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &state_key);
    lua_pushvalue(L, MODULE);
    lua_rawsetp(L, LUA_REGISTRYINDEX, lists);
    return 1;
}

lcb_state *lcb_find_state(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &state_key);
    lcb_state *state = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return state;
}
