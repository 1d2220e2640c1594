// The functions of luacuda.h. Only what needs Lua's memory runs in protected mode, and it comes
// first, so that no error and no hook of the host's can fall between taking memory and saying so.
#include "bind/array.h"
#include "embed/tensor.h"

#include <string.h>

static _Thread_local char last_error[1024];

const char *luacuda_error(void) { return last_error; }

bool luacuda_fail(const char *message) {
    const size_t length = strnlen(message, sizeof last_error - 1);
    memmove(last_error, message, length);
    last_error[length] = '\0';
    return false;
}

static bool succeeds(lc_status status) { return status == LC_OK || luacuda_fail(lc_message()); }

// Each Lua has its registry at another index, so a state of the wrong one must not be touched.
static bool is_our_lua(lua_State *L) {
    return lua_version(L) == LUA_VERSION_NUM ||
           luacuda_fail("this luacuda was built for " LUA_VERSION ", and the host has another Lua");
}

static bool is_usable(lua_State *L) {
    if (!is_our_lua(L)) return false;
    return lua_checkstack(L, 2) || luacuda_fail("out of memory on cpu: Lua's stack cannot grow");
}

static bool call_protected(lua_State *L, lua_CFunction function, int results) {
    if (!is_usable(L)) return false;
    lua_State *caller = L;
    if (lua_status(L) != LUA_OK) { // nothing may be called on a suspended coroutine
        lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
        caller = lua_tothread(L, -1);
        lua_pop(L, 1);
        if (!is_usable(caller)) return false;
    }
    lua_pushcfunction(caller, function);
    if (lua_pcall(caller, 0, results, 0) == LUA_OK) {
        lua_xmove(caller, L, results);
        return true;
    }
    luacuda_fail(lua_type(caller, -1) == LUA_TSTRING ? lua_tostring(caller, -1)
                                                     : "a Lua error that is no string");
    lua_pop(caller, 1);
    return false;
}

static int preload(lua_State *L) {
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(L, luaopen_luacuda);
    lua_setfield(L, -2, "luacuda");
    return 0;
}

bool luacuda_preload(lua_State *L) { return call_protected(L, preload, 0); }

static int open_module(lua_State *L) {
    luaL_requiref(L, "luacuda", luaopen_luacuda, false);
    if (lcb_find_state(L)) return 0;
    return luaL_error(
        L, "this Lua state has loaded another copy of luacuda; call luacuda_preload first");
}

// NULL after a failure.
static lc_context *context_of(lua_State *L) {
    if (!is_usable(L) || (!lcb_find_state(L) && !call_protected(L, open_module, 0))) return NULL;
    lcb_state *state = lcb_find_state(L);
    if (!state->open) luacuda_fail(LCB_SHUT_DOWN);
    return state->open ? &state->context : NULL;
}

static int new_handle(lua_State *L) {
    open_module(L);
    lcb_push_empty_for(L, lcb_find_state(L));
    return 1;
}

static bool try_push(lua_State *L, const DLTensor *tensor, bool read_only, lc_lender lender) {
    lc_array array = {.read_only = read_only};
    lc_context *context = context_of(L);
    if (!context || !succeeds(lce_read_tensor(tensor, &array)) ||
        !call_protected(L, new_handle, 1)) {
        return false;
    }
    if (succeeds(lc_borrow(context, &array, lender))) {
        lcb_to_array(L, -1)->array = array;
        return true;
    }
    lua_pop(L, 1);
    return false;
}

static bool push(lua_State *L, const DLTensor *tensor, bool read_only, lc_lender lender) {
    if (try_push(L, tensor, read_only, lender)) return true;
    char reason[sizeof last_error]; // the callback may call us
    memcpy(reason, last_error, sizeof reason);
    if (lender.release) lender.release(lender.owner);
    return luacuda_fail(reason);
}

bool luacuda_push_memory(lua_State *L, const DLTensor *tensor, bool read_only,
                         void (*release)(void *owner), void *owner) {
    return push(L, tensor, read_only, (lc_lender){.release = release, .owner = owner});
}

bool luacuda_push_dlpack(lua_State *L, DLManagedTensor *tensor, bool read_only) {
    return push(L, tensor ? &tensor->dl_tensor : NULL, read_only, lce_lender_of(tensor));
}

static lc_status make_ready(lua_State *L, lc_context *context, lcb_array *handle) {
    LC_TRY(lcb_resolve(L, lcb_find_state(L), handle, true));
    const lc_array *array = &handle->array;
    if (array->device == LC_CPU) return lc_host_access(context, array, !array->read_only);
    return lc_before_use(context, array, !array->read_only);
}

// The array at `index`, ready for the host; NULL after a failure.
static const lc_array *shared_array(lua_State *L, int index, const void *destination) {
    lc_context *context = context_of(L);
    if (!context) return NULL;
    lcb_array *handle = lcb_to_array(L, index);
    lc_status status = lc_check_not_recording(context);
    if (!destination) {
        status = LC_FAIL(LC_INVALID, "the pointer for the result is NULL");
    } else if (!handle) {
        status =
            LC_FAIL(LC_INVALID, "the value must be an array, got %s", lcb_describe(L, index).text);
    } else if (status == LC_OK) {
        status = make_ready(L, context, handle);
    }
    if (!succeeds(status)) return NULL;
    handle->array.buffer->blank = false; // the host may write it unseen
    lc_check_forget(handle->array.buffer);
    return &handle->array;
}

bool luacuda_to_view(lua_State *L, int index, luacuda_view *view) {
    const lc_array *array = shared_array(L, index, view);
    if (array) lce_write_view(array, view);
    return array != NULL;
}

bool luacuda_to_dlpack(lua_State *L, int index, DLManagedTensor **tensor, bool *read_only) {
    if (tensor) *tensor = NULL;
    const lc_array *array = shared_array(L, index, tensor);
    if (!array) return false;
    if (array->read_only && !read_only) {
        return luacuda_fail("the array is read-only, which this tensor cannot say; pass read_only, "
                            "or export a copy");
    }
    if (read_only) *read_only = array->read_only;
    return succeeds(lce_export(array, tensor));
}

bool luacuda_wait_for_stream(lua_State *L, int gpu, void *stream) {
    lc_context *context = context_of(L);
    lc_device device = LC_CPU;
    return context && succeeds(lc_find_gpu(gpu, &device)) &&
           succeeds(lc_follow_host(context, device, stream));
}

bool luacuda_make_stream_wait(lua_State *L, int gpu, void *stream) {
    lc_context *context = context_of(L);
    lc_device device = LC_CPU;
    return context && succeeds(lc_find_gpu(gpu, &device)) &&
           succeeds(lc_lead_host(context, device, stream));
}

bool luacuda_sync(lua_State *L) {
    lc_context *context = context_of(L);
    return context && succeeds(lc_context_sync(context, LC_ALL_DEVICES));
}
