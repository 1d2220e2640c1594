// Opens lua/luacuda from the text that the build put in the library.
#include "base/embedded.h"
#include "bind/state.h"
#include "embed/luacuda.h"

#include <string.h>

extern const lc_embedded_files lc_lua_files;

typedef struct {
    const char *pieces[2];
    int next;
} reading;

static const char *read_piece(lua_State *L, void *state, size_t *size) {
    (void)L;
    reading *self = state;
    const char *piece = self->next < LC_COUNT(self->pieces) ? self->pieces[self->next++] : "";
    *size = strlen(piece);
    return piece;
}

// Pushes the chunk name of module `name`'s file, and returns its text; NULL if there is none.
static const char *find_module(lua_State *L, const char *name) {
    static const char *const patterns[] = {"@%s.lua", "@%s/init.lua"};
    const char *stem = luaL_gsub(L, name, ".", "/");
    for (int form = 0; form < LC_COUNT(patterns); form++) {
        const char *path = lua_pushfstring(L, patterns[form], stem) + 1;
        for (int i = 0; i < lc_lua_files.count; i++) {
            if (strcmp(lc_lua_files.names[i], path) == 0) return lc_lua_files.texts[i];
        }
    }
    return NULL;
}

static int require_built_in(lua_State *L);

// Each module gets a `require` of its own, since the state may have none.
static int run_module(lua_State *L) {
    const char *name = luaL_checkstring(L, 1);
    reading source = {{"local require = ...; ", find_module(L, name)}, 0};
    if (!source.pieces[1]) return luaL_error(L, "module '%s' is not built in", name);
    if (lua_load(L, read_piece, &source, lua_tostring(L, -1), "t") != LUA_OK) return lua_error(L);
    lua_pushcfunction(L, require_built_in);
    lua_call(L, 1, 1);
    return 1;
}

static int require_built_in(lua_State *L) {
    const char *name = luaL_checkstring(L, 1);
    luaL_requiref(L, name, strcmp(name, "luacuda.core") == 0 ? luaopen_luacuda_core : run_module,
                  false);
    return 1;
}

int luaopen_luacuda(lua_State *L) {
    static const char *const needed[] = {LUA_GNAME, "string", "table", "math", "utf8"};
    luaL_checkversion(L);
    lua_pushglobaltable(L);
    for (int i = 0; i < LC_COUNT(needed); i++) {
        lua_pushstring(L, needed[i]);
        if (lua_rawget(L, -2) != LUA_TTABLE) {
            return luaL_error(L, "luacuda needs Lua's %s library; open it first",
                              i ? needed[i] : "base");
        }
        lua_pop(L, 1);
    }
    lua_pushcfunction(L, run_module);
    lua_pushliteral(L, "luacuda");
    lua_call(L, 1, 1);
    return 1;
}
