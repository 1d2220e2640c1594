// Counts what the library allocates, fails it on request, and hides libraries. The linker's --wrap
// sends the library's calls here, so the product has no hooks.
// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
#include "host.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

WRAPPED(malloc);
WRAPPED(calloc);
WRAPPED(realloc);
WRAPPED(posix_memalign);
WRAPPED(free);
WRAPPED(mmap);
WRAPPED(munmap);
WRAPPED(dlopen);
WRAPPED(dlsym);

typedef struct {
    atomic_long granted, refused; // so many more succeed, and then so many fail
} plan;

static plan native, in_lua;
static atomic_long injected, blocks, mapped_bytes;

static bool must_fail(plan *self) {
    if (self->refused == 0 || self->granted-- > 0) return false;
    self->refused--;
    injected++;
    errno = ENOMEM;
    return true;
}

static void *counted(void *block) {
    blocks += block != NULL;
    return block;
}

void *__wrap_malloc(size_t size) {
    return must_fail(&native) ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
    return must_fail(&native) ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size) {
    if (!block) return __wrap_malloc(size);
    return must_fail(&native) ? NULL : __real_realloc(block, size);
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
    const int problem = must_fail(&native) ? ENOMEM : __real_posix_memalign(block, alignment, size);
    blocks += !problem;
    return problem;
}

void __wrap_free(void *block) {
    blocks -= block != NULL;
    __real_free(block);
}

static long in_pages(size_t bytes) { return (long)((bytes + 4095) / 4096 * 4096); }

void *__wrap_mmap(void *place, size_t bytes, int access, int flags, int file, off_t offset) {
    void *start =
        must_fail(&native) ? MAP_FAILED : __real_mmap(place, bytes, access, flags, file, offset);
    if (start != MAP_FAILED) mapped_bytes += in_pages(bytes);
    return start;
}

int __wrap_munmap(void *start, size_t bytes) {
    mapped_bytes -= in_pages(bytes);
    return __real_munmap(start, bytes);
}

void *host_allocate(void *unused, void *block, size_t old_size, size_t size) {
    (void)unused;
    if (size > 0) {
        return (!block || size > old_size) && must_fail(&in_lua) ? NULL
                                                                 : __real_realloc(block, size);
    }
    __real_free(block);
    return NULL;
}

// SPEC_HIDDEN_LIBRARY is part of the name of a library that is not to be found.
void *__wrap_dlopen(const char *file, int flags) {
    const char *hidden = getenv("SPEC_HIDDEN_LIBRARY");
    return __real_dlopen(hidden && strstr(file, hidden) ? "libhidden.so" : file, flags);
}

// X(name, change): the driver's calls that take something or give it back. None has over three
// words.
// clang-format off
#define DRIVER_CALLS(X) \
    X(cuMemAlloc_v2, 1) X(cuMemFree_v2, -1) \
    X(cuMemHostAlloc, 1) X(cuMemFreeHost, -1) \
    X(cuMemHostRegister_v2, 1) X(cuMemHostUnregister, -1) \
    X(cuStreamCreate, 1) X(cuStreamDestroy_v2, -1) \
    X(cuEventCreate, 1) X(cuEventDestroy_v2, -1) \
    X(cuGraphInstantiateWithFlags, 1) X(cuGraphExecDestroy, -1) \
    X(cuModuleLoadData, 1)
// clang-format on

enum { DRIVER_OUT_OF_MEMORY = 2 };

#define DEFINE_CALL(name, change) \
    static int (*real_##name)(uintptr_t, uintptr_t, uintptr_t); \
    static int wrap_##name(uintptr_t a, uintptr_t b, uintptr_t c) { \
        const int result = \
            change > 0 && must_fail(&native) ? DRIVER_OUT_OF_MEMORY : real_##name(a, b, c); \
        if (result == 0) blocks += change; \
        return result; \
    }
DRIVER_CALLS(DEFINE_CALL)

#define INTERCEPT(name, change) \
    if (found && strcmp(symbol, #name) == 0) return real_##name = found, wrap_##name;

void *__wrap_dlsym(void *restrict library, const char *restrict symbol) {
    void *found = __real_dlsym(library, symbol);
    DRIVER_CALLS(INTERCEPT)
    return found;
}

void *host_driver_function(const char *name) {
    void *library = __real_dlopen("libcuda.so.1", RTLD_NOW);
    return library ? __real_dlsym(library, name) : NULL;
}

// Takes "native" or "lua", how many allocations to grant, how many to refuse then, and a function.
// Returns whether one was refused, and what pcall would.
static int failing(lua_State *L) {
    plan *self = luaL_checkoption(L, 1, NULL, (const char *const[]){"native", "lua", NULL})
                     ? &in_lua
                     : &native;
    lua_settop(L, 4);
    injected = 0;
    self->granted = luaL_checkinteger(L, 2);
    self->refused = luaL_checkinteger(L, 3);
    const bool succeeded = lua_pcall(L, 0, 1, 0) == LUA_OK;
    self->refused = 0;
    lua_pushboolean(L, injected > 0);
    lua_pushboolean(L, succeeded);
    lua_pushvalue(L, 4);
    return 3;
}

// All that the library holds, on either device, as text that can be compared.
static int holdings(lua_State *L) {
    lua_pushfstring(L, "%I blocks, %I bytes mapped", (lua_Integer)blocks,
                    (lua_Integer)mapped_bytes);
    return 1;
}

const luaL_Reg host_fault_functions[] = {
    {"failing", failing}, {"holdings", holdings}, {NULL, NULL}};
// NOLINTEND(bugprone-reserved-identifier)
