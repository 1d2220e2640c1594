// The functions of luacuda.h. Each fills in a request, and has a binding serve it in protected
// mode.
#include "bind/array.h"
#include "core/exchange.h"
#include "embed/tensor.h"

#include <stdio.h>

static _Thread_local char last_error[1024];

const char *luacuda_error(void) { return last_error; }

bool luacuda_fail(const char *message) {
    snprintf(last_error, sizeof last_error, "%s", message);
    return false;
}

// The binding gets the request, and then the value at `index` if that is not 0.
typedef struct {
    lua_CFunction binding;
    int index, results;
    bool needs_module;
} request;

static int dispatch(lua_State *L) {
    const request *self = lua_touserdata(L, 1);
    if (!self->needs_module) return self->binding(L);
    luaL_requiref(L, "luacuda", luaopen_luacuda, false);
    lua_pop(L, 1);
    lcb_push_binding(L, self->binding);
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, self->results);
    return self->results;
}

static bool serve(lua_State *L, request *self) {
    if (!lua_checkstack(L, 3)) return luacuda_fail("out of memory on cpu: Lua's stack cannot grow");
    const bool has_value = self->index && lua_type(L, self->index) != LUA_TNONE;
    const int index = has_value ? lua_absindex(L, self->index) : 0;
    lua_pushcfunction(L, dispatch);
    lua_pushlightuserdata(L, self);
    if (has_value) lua_pushvalue(L, index);
    if (lua_pcall(L, 1 + has_value, self->results, 0) == LUA_OK) return true;
    luacuda_fail(lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1)
                                                : "a Lua error that is no string");
    lua_pop(L, 1);
    return false;
}

static int preload(lua_State *L) {
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(L, luaopen_luacuda);
    lua_setfield(L, -2, "luacuda");
    return 0;
}

bool luacuda_preload(lua_State *L) { return serve(L, &(request){.binding = preload}); }

typedef struct {
    request base;
    const DLTensor *tensor;
    lc_lender lender;
    bool read_only, taken;
} loan_request;

static int push_loan(lua_State *L) {
    loan_request *self = lua_touserdata(L, 1);
    lc_array array = {.read_only = self->read_only};
    lcb_check(L, lce_read_tensor(self->tensor, &array));
    lcb_array *handle = lcb_push_empty(L);
    LCB_RUN(L, lc_borrow(lcb_context(L), &array, self->lender));
    handle->array = array;
    self->taken = true;
    return 1;
}

bool luacuda_push_memory(lua_State *L, const DLTensor *tensor, bool read_only,
                         void (*release)(void *owner), void *owner) {
    loan_request self = {{push_loan, .results = 1, .needs_module = true},
                         tensor,
                         {release, owner},
                         read_only,
                         false};
    const bool served = serve(L, &self.base);
    if (!self.taken && release) release(owner);
    return served;
}

static void delete_tensor(void *owner) {
    DLManagedTensor *tensor = owner;
    if (tensor && tensor->deleter) tensor->deleter(tensor);
}

bool luacuda_push_dlpack(lua_State *L, DLManagedTensor *tensor) {
    return luacuda_push_memory(L, tensor ? &tensor->dl_tensor : NULL, false, delete_tensor, tensor);
}

typedef struct {
    request base;
    luacuda_view *view;
    DLManagedTensor **tensor; // NULL for a view alone
    bool must_be_writable;
} share_request;

static lc_status try_share(lua_State *L, const share_request *self) {
    const lc_context *context = lcb_context(L);
    const lc_array *array = lcb_live(L, lcb_array_at(L, 2, "the value"));
    LC_TRY(lc_check_not_recording(context));
    if (self->must_be_writable) LC_TRY(lc_check_writable(array));
    if (array->device == LC_CPU) LC_TRY(lc_host_access(array, !array->read_only));
    lce_write_view(array, self->view);
    return self->tensor ? lce_export(array, self->tensor) : LC_OK;
}

static int share(lua_State *L) {
    LCB_RUN(L, try_share(L, lua_touserdata(L, 1)));
    return 0;
}

bool luacuda_to_view(lua_State *L, int index, luacuda_view *view) {
    share_request self = {{share, index, .needs_module = true}, .view = view};
    return serve(L, &self.base);
}

bool luacuda_to_dlpack(lua_State *L, int index, DLManagedTensor **tensor, bool *read_only) {
    luacuda_view view = {0};
    share_request self = {{share, index, .needs_module = true}, &view, tensor, !read_only};
    *tensor = NULL;
    if (serve(L, &self.base)) {
        if (read_only) *read_only = view.read_only;
        return true;
    }
    delete_tensor(*tensor); // a hook of the host's may raise after the binding has returned
    *tensor = NULL;
    return false;
}

typedef struct {
    request base;
    lc_status (*order)(lc_context *context, lc_device gpu, void *host_stream);
    int gpu;
    void *stream;
} order_request;

static int order_streams(lua_State *L) {
    const order_request *self = lua_touserdata(L, 1);
    lc_device gpu = LC_CPU;
    lcb_check(L, lc_find_gpu(self->gpu, &gpu));
    LCB_RUN(L, self->order(lcb_context(L), gpu, self->stream));
    return 0;
}

bool luacuda_wait_for_stream(lua_State *L, int gpu, void *stream) {
    order_request self = {{order_streams, .needs_module = true}, lc_follow_host, gpu, stream};
    return serve(L, &self.base);
}

bool luacuda_make_stream_wait(lua_State *L, int gpu, void *stream) {
    order_request self = {{order_streams, .needs_module = true}, lc_lead_host, gpu, stream};
    return serve(L, &self.base);
}

static int sync_all(lua_State *L) {
    lcb_check(L, lc_context_sync(lcb_context(L), LC_ALL_DEVICES));
    return 0;
}

bool luacuda_sync(lua_State *L) { return serve(L, &(request){sync_all, .needs_module = true}); }
