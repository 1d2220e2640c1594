// Captured work as objects. A graph's user value holds what its function returned.
#include "runtime/graph.h"

#include "bind/deferred.h"
#include "bind/object.h"

static const lcb_type graph_type;

static int replay(lua_State *L) {
    lc_graph *graph = *(lc_graph **)lcb_object_at(L, 1, &graph_type);
    if (!graph) lcb_error(L, "the graph has been freed");
    lcb_check(L, lc_graph_replay(lcb_context(L), graph)); // no retry: part of it may have run
    lua_settop(L, 1);
    lua_getiuservalue(L, 1, 1);
    lua_rawgeti(L, 2, 0);
    const int count = (int)lua_tointeger(L, -1);
    luaL_checkstack(L, count, "or not enough memory");
    for (int i = 1; i <= count; i++) lua_rawgeti(L, 2, i);
    return count;
}

static int free_graph(lua_State *L) {
    lc_graph **graph = lcb_object_at(L, 1, &graph_type);
    lc_context *context = &lcb_state_of(L)->context;
    if (*graph && *graph == context->recording) lc_graph_end(context); // the state is closing
    if (lcb_state_of(L)->open) lc_graph_free(*graph);                  // or else the context has
    *graph = NULL;
    lua_pushnil(L);
    lua_setiuservalue(L, 1, 1);
    return 0;
}

static int graph_tostring(lua_State *L) {
    const lc_graph *graph = *(lc_graph **)lcb_object_at(L, 1, &graph_type);
    if (!lcb_state_of(L)->open) graph = NULL;
    lua_pushfstring(L, graph ? "graph of %I operations" : "graph (freed)",
                    graph ? (lua_Integer)lc_graph_operations(graph) : 0);
    return 1;
}

static const luaL_Reg methods[] = {{"free", free_graph},           {"__call", replay},
                                   {"__gc", free_graph},           {"__close", free_graph},
                                   {"__tostring", graph_tostring}, {0}};
static const lcb_type graph_type = {"luacuda.graph", "a graph", sizeof(lc_graph *), methods};

static int capture(lua_State *L) {
    if (lua_isnoneornil(L, 1) || lua_isstring(L, 1)) lcb_wrong(L, 1, "argument 1", "a function");
    lcb_give_up_deferring(
        L); // work from before must not be recorded, nor that from within be left out
    lc_graph **graph = lcb_push_object(L, &graph_type);
    lua_insert(L, 1);
    lcb_check(L, lc_graph_begin(lcb_context(L), graph));
    const bool failed = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0) != LUA_OK;
    lc_graph_end(lcb_context(L));
    if (failed) {
        lc_graph_free(*graph);
        *graph = NULL;
        return lua_error(L);
    }
    const int count = lua_gettop(L) - 1;
    luaL_checkstack(L, 2, "or not enough memory");
    lua_pushinteger(L, count);
    lua_createtable(L, count, 1);
    lua_insert(L, 2);
    lua_rawseti(L, 2, 0);
    for (int i = count; i >= 1; i--) lua_rawseti(L, 2, i);
    lua_setiuservalue(L, 1, 1);
    LCB_RUN(L, lc_graph_prepare(lcb_context(L), *graph));
    return 1;
}

const lcb_function lcb_graph_functions[] = {
    {"capture", capture, LCB_FUNCTION, 0},
    {0},
};
