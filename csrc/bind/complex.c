#include "bind/complex.h"

#include "bind/object.h"

static const char metatable_key; // in the registry

bool lcb_to_complex(lua_State *L, int index, lc_scalar *value) {
    const lc_complex128 *z = lua_touserdata(L, index);
    if (!z || lua_rawlen(L, index) != sizeof *z || !lua_getmetatable(L, index)) return false;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &metatable_key);
    const bool is_complex = lua_rawequal(L, -1, -2);
    lua_pop(L, 2);
    if (is_complex) *value = lc_complex_scalar(z->re, z->im);
    return is_complex;
}

void lcb_push_complex(lua_State *L, lc_scalar value) {
    lc_complex128 *z = lua_newuserdatauv(L, sizeof *z, 0);
    *z = (lc_complex128){value.real, value.imaginary};
    lua_rawgetp(L, LUA_REGISTRYINDEX, &metatable_key);
    lua_setmetatable(L, -2);
}

void lcb_set_complex_metatable(lua_State *L) {
    lua_pushliteral(L, "luacuda.complex");
    lua_setfield(L, -2, "__name");
    lua_rawsetp(L, LUA_REGISTRYINDEX, &metatable_key);
}

static int read_field(lua_State *L) {
    lc_scalar z;
    if (!lcb_to_complex(L, 1, &z)) lcb_wrong(L, 1, "argument 1", "a complex number");
    if (lcb_is_key(L, "real")) {
        lua_pushnumber(L, z.real);
    } else if (lcb_is_key(L, "imag")) {
        lua_pushnumber(L, z.imaginary);
    } else {
        lua_pushnil(L);
    }
    return 1;
}

static int refuse_change(lua_State *L) {
    lcb_error(L, "a complex number cannot be changed; cu.complex makes another");
}

static int refuse_order(lua_State *L) {
    lcb_error(L, "complex numbers have no order; compare .real or cu.abs");
}

static int are_equal(lua_State *L) {
    lc_scalar a;
    lc_scalar b;
    const bool are_complex = lcb_to_complex(L, 1, &a) && lcb_to_complex(L, 2, &b);
    lua_pushboolean(L, are_complex && a.real == b.real && a.imaginary == b.imaginary);
    return 1;
}

static int is_complex(lua_State *L) {
    lua_pushboolean(L, lcb_to_complex(L, 1, &(lc_scalar){0}));
    return 1;
}

const lcb_function lcb_complex_functions[] = {
    {"__index", read_field, LCB_OF_COMPLEX, 0},
    {"__newindex", refuse_change, LCB_OF_COMPLEX, 0},
    {"__lt", refuse_order, LCB_OF_COMPLEX, 0},
    {"__le", refuse_order, LCB_OF_COMPLEX, 0},
    {"__eq", are_equal, LCB_OF_COMPLEX, 0},
    {"is_complex", is_complex, LCB_FUNCTION, 0},
    {0},
};
