// k:global. The registry keeps, for each module, one array over each variable that was asked for.
// The user gets views of it and launches list it, so that streams are ordered by its one buffer.
#include "bind/array.h"
#include "ops/kernel/bind.h"

#include <string.h>

enum { KERNEL = 1, NAME, DTYPE, DEVICE, VARIABLES, KEY, OWNER };

static void push_variables(lua_State *L, const lc_module *module) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, module) == LUA_TTABLE) return;
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, module);
}

static void push_owner(lua_State *L, const lc_kernel *kernel, const char *name, lc_device device) {
    push_variables(L, kernel->module);
    lua_pushfstring(L, "%d %s", device == LC_CPU ? lc_usual_gpu() : device, name);
    lua_pushvalue(L, KEY);
    if (lua_rawget(L, VARIABLES) != LUA_TNIL) return;
    lua_pop(L, 1);
    lcb_array *owner = lcb_push_empty(L);
    LCB_RUN(L, lc_borrow_variable(lcb_context(L), kernel, name, device, &owner->array));
    lua_pushvalue(L, KEY);
    lua_pushvalue(L, OWNER);
    lua_rawset(L, VARIABLES);
}

static void reinterpret(lua_State *L, lc_array *view, lc_dtype dtype, const char *name) {
    const int64_t bytes = lc_array_bytes(view);
    const int64_t size = lc_dtype_size(dtype);
    if (bytes % size != 0) {
        lcb_error(L, "variable '%s' has %d bytes, which is not a whole number of %s", name,
                  (int)bytes, lc_dtype_name(dtype));
    }
    if ((uintptr_t)view->data % (uintptr_t)size != 0) {
        lcb_error(L, "variable '%s' is not aligned for %s; declare it with __align__(%d)", name,
                  lc_dtype_name(dtype), (int)size);
    }
    view->dtype = dtype;
    lc_array_set_row_major(view, &(lc_shape){1, {bytes / size}});
}

int lcb_push_variable(lua_State *L, const lc_kernel *kernel) {
    lua_settop(L, DEVICE);
    const char *name = lcb_string(L, NAME, "the name");
    if (!name[0] || strchr(name, '\n')) lcb_wrong(L, NAME, "the name", "a variable's name");
    const bool has_dtype = !lua_isnil(L, DTYPE);
    const lc_dtype dtype = has_dtype ? lcb_dtype(L, DTYPE) : LC_UINT8;
    const bool has_device = !lua_isnil(L, DEVICE);
    const lc_device device = has_device ? lcb_device(L, DEVICE) : LC_CPU;
    if (has_device && device == LC_CPU) lcb_wrong(L, DEVICE, "the device", "a GPU");
    push_owner(L, kernel, name, device);
    lc_array *view = lcb_push_view(L, OWNER);
    if (has_dtype && dtype != view->dtype) reinterpret(L, view, dtype, name);
    return 1;
}

lc_status lcb_pass_variables(lua_State *L, lc_call *call) {
    const int variables = lua_gettop(L) + 1;
    lc_status status = LC_OK;
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, call->job.kernel->module) == LUA_TTABLE) {
        for (lua_pushnil(L); status == LC_OK && lua_next(L, variables); lua_pop(L, 1)) {
            const lcb_array *owner = lcb_to_array(L, -1);
            if (owner && lcb_is_live(owner)) status = lc_pass_variable(call, &owner->array);
        }
    }
    lua_settop(L, variables - 1);
    return status;
}
