// JSON as Lua's values, through Jansson, which is opened for the first text.
#include "base/system.h"
#include "ops/formats/bind.h"

#if __has_include(<jansson.h>)
#include <dlfcn.h>
#include <jansson.h>

// clang-format off
#define FUNCTIONS(X) \
    X(json_loadb) X(json_delete) X(json_array_size) X(json_array_get) X(json_object_iter) \
    X(json_object_iter_next) X(json_object_iter_key) X(json_object_iter_value) \
    X(json_string_value) X(json_string_length) X(json_integer_value) X(json_real_value)
// clang-format on

typedef struct {
    FUNCTIONS(LC_SYMBOL_FIELD)
} functions;

static functions jansson;

static lc_status load_library(void) {
#define SYMBOL(name) LC_SYMBOL(functions, name)
    static const lc_symbol symbols[] = {FUNCTIONS(SYMBOL)};
    void *library = dlopen("libjansson.so.4", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return LC_FAIL(LC_UNAVAILABLE, "reading JSON needs Jansson; install libjansson4 (%s)",
                       dlerror());
    }
    return lc_load_symbols(library, symbols, LC_COUNT(symbols), &jansson);
}

// Jansson bounds the depth.
static void push_value(lua_State *L, json_t *value) {
    luaL_checkstack(L, 3, "or not enough memory");
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        lua_newtable(L);
        for (void *entry = jansson.json_object_iter(value); entry;
             entry = jansson.json_object_iter_next(value, entry)) {
            push_value(L, jansson.json_object_iter_value(entry));
            lua_setfield(L, -2, jansson.json_object_iter_key(entry));
        }
        break;
    case JSON_ARRAY:
        lua_newtable(L);
        for (size_t i = 0; i < jansson.json_array_size(value); i++) {
            push_value(L, jansson.json_array_get(value, i));
            lua_rawseti(L, -2, (lua_Integer)i + 1);
        }
        break;
    case JSON_STRING:
        lua_pushlstring(L, jansson.json_string_value(value), jansson.json_string_length(value));
        break;
    case JSON_INTEGER: lua_pushinteger(L, jansson.json_integer_value(value)); break;
    case JSON_REAL: lua_pushnumber(L, jansson.json_real_value(value)); break;
    case JSON_NULL: lua_pushnil(L); break;
    default: lua_pushboolean(L, json_is_true(value));
    }
}

static int push_root(lua_State *L) {
    push_value(L, lua_touserdata(L, 1));
    return 1;
}

// Takes an object's or an array's text. Returns a table, or nil and what is wrong with the text.
int lcb_parse_json(lua_State *L) {
    static lc_once opened;
    const lc_piece text = lcb_bytes(L, 1, "the text");
    lcb_check(L, lc_run_once(&opened, load_library));
    json_error_t error;
    json_t *root = jansson.json_loadb(text.bytes, text.length, JSON_ALLOW_NUL, &error);
    if (!root) {
        lua_pushnil(L);
        lua_pushfstring(L, "%s, on line %d", error.text, error.line);
        return 2;
    }
    lua_pushcfunction(L, push_root);
    lua_pushlightuserdata(L, root);
    const int outcome = lua_pcall(L, 1, 1, 0);
    jansson.json_delete(root);
    return outcome == LUA_OK ? 1 : lua_error(L);
}
#else
int lcb_parse_json(lua_State *L) {
    lcb_error(L, "luacuda was built without Jansson; install libjansson-dev and build it again");
}
#endif
