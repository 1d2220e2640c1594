#include "bind/arguments.h"

#include "bind/array.h"
#include "bind/complex.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

lc_label lcb_describe(lua_State *L, int index) {
    lc_label label;
    char *text = label.text;
    const size_t size = sizeof label.text;
    if (lua_isinteger(L, index)) {
        snprintf(text, size, LUA_INTEGER_FMT, lua_tointeger(L, index));
    } else if (lua_type(L, index) == LUA_TNUMBER) {
        snprintf(text, size, "%.14g", lua_tonumber(L, index));
    } else if (lua_type(L, index) == LUA_TSTRING) {
        snprintf(text, size, "the string '%.60s'", lua_tostring(L, index));
    } else if (lua_isnoneornil(L, index)) {
        snprintf(text, size, "nil");
    } else if (lcb_to_array(L, index)) {
        snprintf(text, size, "an array");
    } else if (lcb_to_complex(L, index, &(lc_scalar){0})) {
        snprintf(text, size, "a complex number");
    } else {
        snprintf(text, size, "a %s", luaL_typename(L, index));
    }
    return label;
}

void lcb_wrong(lua_State *L, int index, const char *what, const char *wanted) {
    lcb_error(L, "%s must be %s, got %s", what, wanted, lcb_describe(L, index).text);
}

int64_t lcb_integer(lua_State *L, int index, const char *what) {
    int is_integer = 0;
    const lua_Integer value =
        lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &is_integer) : 0;
    if (is_integer) return value;
    const bool overflows =
        lua_type(L, index) == LUA_TNUMBER && fabs(lua_tonumber(L, index)) >= 0x1p63;
    lcb_wrong(L, index, what,
              overflows ? "an integer that is not too large for 64 bits" : "an integer");
}

int64_t lcb_integer_in(lua_State *L, int index, const char *what, int64_t least, int64_t most) {
    const int64_t value = lcb_integer(L, index, what);
    if (value >= least && value <= most) return value;
    lcb_error(L, "%s must be from %" PRId64 " to %" PRId64 ", got %" PRId64, what, least, most,
              value);
}

double lcb_number(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) != LUA_TNUMBER) lcb_wrong(L, index, what, "a number");
    return lua_tonumber(L, index);
}

bool lcb_boolean(lua_State *L, int index, const char *what) {
    if (!lua_isboolean(L, index)) lcb_wrong(L, index, what, "true or false");
    return lua_toboolean(L, index);
}

const char *lcb_string(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) != LUA_TSTRING) lcb_wrong(L, index, what, "a string");
    size_t length = 0;
    const char *string = lua_tolstring(L, index, &length);
    if (strlen(string) != length) lcb_error(L, "%s must not contain a zero byte", what);
    return string;
}

int lcb_choice(lua_State *L, int index, const char *what, const char *const *names) {
    const char *given = lcb_string(L, index, what);
    for (int i = 0; names[i]; i++) {
        if (strcmp(given, names[i]) == 0) return i;
    }
    char list[256] = "";
    for (size_t i = 0, used = 0; names[i] && used < sizeof list; i++) {
        const char *joint = i == 0 ? "" : names[i + 1] ? ", " : " or ";
        used += (size_t)snprintf(list + used, sizeof list - used, "%s'%s'", joint, names[i]);
    }
    lcb_error(L, "unknown %s '%.60s' (want %s)", what, given, list);
}

bool lcb_to_scalar(lua_State *L, int index, lc_scalar *scalar) {
    const int type = lua_type(L, index);
    if (type == LUA_TBOOLEAN) {
        *scalar = (lc_scalar){.kind = LC_BOOLEAN, .integer = lua_toboolean(L, index)};
    } else if (type == LUA_TNUMBER) {
        *scalar = lua_isinteger(L, index) ? lc_integer(lua_tointeger(L, index))
                                          : lc_real(lua_tonumber(L, index));
    }
    return type == LUA_TBOOLEAN || type == LUA_TNUMBER || lcb_to_complex(L, index, scalar);
}

lc_scalar lcb_scalar(lua_State *L, int index, const char *what) {
    lc_scalar scalar;
    if (!lcb_to_scalar(L, index, &scalar)) lcb_wrong(L, index, what, "a number or a boolean");
    return scalar;
}

void lcb_push_scalar(lua_State *L, lc_scalar scalar) {
    if (scalar.kind == LC_BOOLEAN) {
        lua_pushboolean(L, (int)scalar.integer);
    } else if (scalar.kind == LC_FLOAT) {
        lua_pushnumber(L, scalar.real);
    } else if (scalar.kind == LC_COMPLEX) {
        lcb_push_complex(L, scalar);
    } else {
        lua_pushinteger(L, scalar.integer);
    }
}

int64_t lcb_list_length(lua_State *L, int index, const char *what) {
    if (!lua_istable(L, index)) lcb_wrong(L, index, what, "a list");
    index = lua_absindex(L, index);
    const int64_t length = (int64_t)lua_rawlen(L, index);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        const lua_Integer key = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
        if (key < 1 || key > length) {
            lcb_error(L, "%s must be a list, but has %s as a key", what, lcb_describe(L, -2).text);
        }
    }
    return length;
}

lc_shape lcb_shape(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) == LUA_TNUMBER) return (lc_shape){1, {lcb_integer(L, index, what)}};
    if (!lua_istable(L, index)) lcb_wrong(L, index, what, "an integer or a list of integers");
    const int64_t length = lcb_list_length(L, index, what);
    if (length > LC_MAX_DIMS) {
        lcb_error(L, "%s has %" PRId64 " entries, but an array has at most %d dimensions", what,
                  length, LC_MAX_DIMS);
    }
    lc_shape shape = {.ndim = (int)length};
    for (int axis = 0; axis < shape.ndim; axis++) {
        lua_rawgeti(L, index, axis + 1);
        shape.extents[axis] = lcb_integer(L, -1, what);
        lua_pop(L, 1);
    }
    return shape;
}

#define DTYPE_NAME(NAME, name, ...) #name,

lc_dtype lcb_dtype(lua_State *L, int index) {
    static const char *const names[] = {LC_DTYPES(DTYPE_NAME) NULL};
    return (lc_dtype)lcb_choice(L, index, "dtype", names);
}

lc_device lcb_device(lua_State *L, int index) {
    lc_device device = LC_CPU;
    lcb_check(L, lc_device_parse(lcb_string(L, index, "device"), &device));
    return device;
}

void lcb_set_integer(lua_State *L, const char *key, int64_t value) {
    lua_pushinteger(L, value);
    lua_setfield(L, -2, key);
}

void lcb_set_string(lua_State *L, const char *key, const char *value) {
    lua_pushstring(L, value);
    lua_setfield(L, -2, key);
}
