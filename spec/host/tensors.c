// luacuda.h as Lua functions. Addresses are integers, and a failure is raised.
#include "host.h"

#include <pthread.h>
#include <stdatomic.h>

#if defined(DLPACK_MAJOR_VERSION)
#define HAS_VERSIONS true
#else
#define HAS_VERSIONS false
#endif

enum { MOST_DIMS = 16 };

static atomic_long releases;

static void *address_at(lua_State *L, int index) {
    return (void *)(intptr_t)luaL_optinteger(L, index, 0);
}

// Also holds each call to its promise about the stack.
static int finish(lua_State *L, bool succeeded, int top, int pushed) {
    if (lua_gettop(L) != top + (succeeded ? pushed : 0)) abort();
    return succeeded ? pushed : luaL_error(L, "%s", luacuda_error());
}

static lua_Integer field(lua_State *L, const char *key, lua_Integer otherwise) {
    lua_getfield(L, 1, key);
    const lua_Integer value = luaL_optinteger(L, -1, otherwise);
    lua_pop(L, 1);
    return value;
}

static int read_list(lua_State *L, const char *key, int64_t *values) {
    const int count = lua_getfield(L, 1, key) == LUA_TTABLE ? (int)lua_rawlen(L, -1) : -1;
    for (int i = 0; i < count && i < MOST_DIMS; i++) {
        lua_rawgeti(L, -1, i + 1);
        values[i] = lua_tointeger(L, -1);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    return count;
}

static void count_release(void *owner) {
    if (owner != &releases) abort();
    releases++;
}

// Takes {data, shape, strides, offset, code, bits, lanes, device_type, device_id, read_only}.
static int lend(lua_State *L) {
    int64_t shape[MOST_DIMS];
    int64_t strides[MOST_DIMS];
    const int ndim = read_list(L, "shape", shape);
    const DLTensor tensor = {
        .data = (void *)(intptr_t)field(L, "data", 0),
        .device = {(DLDeviceType)field(L, "device_type", kDLCPU), (int)field(L, "device_id", 0)},
        .ndim = ndim < 0 ? 1 : ndim,
        .dtype = {(uint8_t)field(L, "code", kDLFloat), (uint8_t)field(L, "bits", 64),
                  (uint16_t)field(L, "lanes", 1)},
        .shape = ndim < 0 ? NULL : shape,
        .strides = read_list(L, "strides", strides) < 0 ? NULL : strides,
        .byte_offset = (uint64_t)field(L, "offset", 0)};
    return finish(
        L, luacuda_push_memory(L, &tensor, field(L, "read_only", 0), count_release, &releases), 1,
        1);
}

static int count_releases(lua_State *L) {
    lua_pushinteger(L, releases);
    return 1;
}

static void set(lua_State *L, const char *key, lua_Integer value) {
    lua_pushinteger(L, value);
    lua_setfield(L, -2, key);
}

static void set_list(lua_State *L, const char *key, const int64_t *values, int count) {
    lua_newtable(L);
    for (int i = 0; i < count; i++) {
        lua_pushinteger(L, values[i]);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, key);
}

// Gives what `lend` takes.
static int view(lua_State *L) {
    luacuda_view seen;
    const int top = lua_gettop(L);
    finish(L, luacuda_to_view(L, top ? -1 : 1, &seen), top, 0);
    lua_newtable(L);
    set(L, "data", (intptr_t)seen.tensor.data);
    set(L, "device_type", seen.tensor.device.device_type);
    set(L, "device_id", seen.tensor.device.device_id);
    set(L, "code", seen.tensor.dtype.code);
    set(L, "bits", seen.tensor.dtype.bits);
    set(L, "read_only", seen.read_only);
    set_list(L, "shape", seen.tensor.shape, seen.tensor.ndim);
    set_list(L, "strides", seen.tensor.strides, seen.tensor.ndim);
    return 1;
}

static int export_tensor(lua_State *L) {
    DLManagedTensor *tensor = NULL;
    finish(L, luacuda_to_dlpack(L, 1, &tensor, NULL), 1, 0);
    lua_pushinteger(L, (intptr_t)tensor);
    return 1;
}

static int import_tensor(lua_State *L) {
    return finish(L, luacuda_push_dlpack(L, address_at(L, 1), false), 1, 1);
}

// Resumes a coroutine with the array for a tensor, pushed straight onto it. Returns what it
// returns.
static int resume_with(lua_State *L) {
    lua_State *thread = lua_tothread(L, 1);
    int results = 0;
    finish(L, luacuda_push_dlpack(thread, address_at(L, 2), false), 2, 0);
    lua_resume(thread, L, 1, &results);
    lua_xmove(thread, L, results);
    return results;
}

static void *call_deleter(void *tensor) {
    ((DLManagedTensor *)tensor)->deleter(tensor);
    return NULL;
}

static int delete_on_another_thread(lua_State *L) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, call_deleter, address_at(L, 1)) != 0) abort();
    pthread_join(thread, NULL);
    return 0;
}

// Out and back in as a DLPack 1 tensor that claims this major version. Nothing with an older
// header.
static int through_versioned(lua_State *L) {
#if HAS_VERSIONS
    struct DLManagedTensorVersioned *tensor = NULL;
    finish(L, luacuda_to_dlpack_versioned(L, 1, &tensor), 2, 0);
    tensor->version.major = (uint32_t)lua_tointeger(L, 2);
    return finish(L, luacuda_push_dlpack_versioned(L, tensor), 2, 1);
#else
    (void)L;
    return 0;
#endif
}

static int wait_for_stream(lua_State *L) {
    return finish(L, luacuda_wait_for_stream(L, (int)lua_tointeger(L, 1), address_at(L, 2)), 2, 0);
}

static int make_stream_wait(lua_State *L) {
    return finish(L, luacuda_make_stream_wait(L, (int)lua_tointeger(L, 1), address_at(L, 2)), 2, 0);
}

static int sync_all(lua_State *L) { return finish(L, luacuda_sync(L), 0, 0); }

const luaL_Reg host_tensor_functions[] = {
    {"lend", lend},
    {"releases", count_releases},
    {"view", view},
    {"export", export_tensor},
    {"import", import_tensor},
    {"resume_with", resume_with},
    {"delete", delete_on_another_thread},
    {"through_versioned", through_versioned},
    {"wait_for_stream", wait_for_stream},
    {"make_stream_wait", make_stream_wait},
    {"sync", sync_all},
    {NULL, NULL},
};
