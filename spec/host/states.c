// Opens Lua states, on one thread or many, and runs a dumped function in each.
#include "host.h"

#include <lualib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { MOST_THREADS = 16, MOST_ARGUMENTS = 8 };

typedef struct {
    const char *code, *libraries, *arguments[MOST_ARGUMENTS];
    size_t length;
    int count;
    bool succeeded;
    char text[4096]; // what the function returned or raised
    pthread_t thread;
} script;

static void open_libraries(lua_State *L, const char *names) {
    static const luaL_Reg libraries[] = {{"_G", luaopen_base},
                                         {"string", luaopen_string},
                                         {"table", luaopen_table},
                                         {"math", luaopen_math},
                                         {"utf8", luaopen_utf8},
                                         {"io", luaopen_io},
                                         {"os", luaopen_os},
                                         {"debug", luaopen_debug},
                                         {"package", luaopen_package},
                                         {"coroutine", luaopen_coroutine},
                                         {NULL, NULL}};
    for (const luaL_Reg *library = libraries; library->name; library++) {
        if (!strstr(names, library->name)) continue;
        luaL_requiref(L, library->name, library->func, true);
        lua_pop(L, 1);
    }
}

static void push_host(lua_State *L);

static int run_script(lua_State *L) {
    const script *self = lua_touserdata(L, 1);
    open_libraries(L, self->libraries);
    if (!luacuda_preload(L)) return luaL_error(L, "%s", luacuda_error());
    if (!strstr(self->libraries, "later")) { // then the script requires it
        luaL_requiref(L, "luacuda", luaopen_luacuda, false);
        lua_setglobal(L, "cu");
    }
    push_host(L);
    lua_setglobal(L, "host");
    if (luaL_loadbuffer(L, self->code, self->length, "=script") != LUA_OK) return lua_error(L);
    for (int i = 0; i < self->count; i++) lua_pushstring(L, self->arguments[i]);
    lua_call(L, self->count, 1);
    return 1;
}

static int describe_error(lua_State *L) {
    luaL_traceback(L, L, luaL_tolstring(L, 1, NULL), 1);
    return 1;
}

static atomic_long lost_finalizers;

static void on_warning(void *unused, const char *piece, int continues) {
    (void)unused, (void)continues;
    lost_finalizers += strstr(piece, "__gc") != NULL;
}

static int count_lost_finalizers(lua_State *L) {
    lua_pushinteger(L, lost_finalizers);
    return 1;
}

static void *run_in_new_state(void *argument) {
    script *self = argument;
#if LUA_VERSION_NUM >= 505
    lua_State *L = lua_newstate(host_allocate, NULL, 0);
#else
    lua_State *L = lua_newstate(host_allocate, NULL);
#endif
    lua_setwarnf(L, on_warning, NULL);
    lua_pushcfunction(L, describe_error);
    lua_pushcfunction(L, run_script);
    lua_pushlightuserdata(L, self);
    self->succeeded = lua_pcall(L, 1, 1, 1) == LUA_OK;
    snprintf(self->text, sizeof self->text, "%s", lua_isstring(L, -1) ? lua_tostring(L, -1) : "");
    lua_close(L);
    return NULL;
}

// Takes the number of threads (0 for the caller's), the libraries' names, the code, and strings for
// it. Raises the first error, or returns what each run returned.
static int run(lua_State *L) {
    const int threads = (int)luaL_checkinteger(L, 1);
    const int runs = threads ? threads : 1;
    script model = {.libraries = luaL_checkstring(L, 2), .count = lua_gettop(L) - 3};
    model.code = luaL_checklstring(L, 3, &model.length);
    luaL_argcheck(L, threads <= MOST_THREADS && model.count <= MOST_ARGUMENTS, 1, "too many");
    for (int i = 0; i < model.count; i++) model.arguments[i] = luaL_checkstring(L, 4 + i);

    script *scripts = lua_newuserdatauv(L, (size_t)runs * sizeof model, 0);
    for (int i = 0; i < runs; i++) scripts[i] = model;
    if (!threads) run_in_new_state(scripts);
    for (int i = 0; i < threads; i++) {
        if (pthread_create(&scripts[i].thread, NULL, run_in_new_state, &scripts[i]) != 0) abort();
    }
    for (int i = 0; i < threads; i++) pthread_join(scripts[i].thread, NULL);
    for (int i = 0; i < runs; i++) {
        lua_pushstring(L, scripts[i].text);
        if (!scripts[i].succeeded) return lua_error(L);
    }
    return runs;
}

static void push_host(lua_State *L) {
    lua_newtable(L);
    luaL_setfuncs(
        L,
        (const luaL_Reg[]){{"run", run}, {"lost_finalizers", count_lost_finalizers}, {NULL, NULL}},
        0);
    luaL_setfuncs(L, host_fault_functions, 0);
    luaL_setfuncs(L, host_tensor_functions, 0);
    luaL_setfuncs(L, host_process_functions, 0);
    luaL_setfuncs(L, host_machine_functions, 0);
}

int luaopen_spec_host(lua_State *L);

int luaopen_spec_host(lua_State *L) {
    push_host(L);
    return 1;
}
