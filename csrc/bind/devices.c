// What the devices are, what they hold, and what they have done.
#include "bind/options.h"
#include "runtime/backend.h"
#include "runtime/cache.h"
#include "runtime/parallel.h"

#include <limits.h>

static int devices(lua_State *L) {
    lua_newtable(L);
    lc_device device = LC_CPU;
    do {
        lua_pushstring(L, lc_device_name(device));
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
        device = lc_next_gpu(device);
    } while (device != LC_CPU);
    return 1;
}

static int gpu(lua_State *L) {
    lua_pushstring(L, lc_has_gpu() ? lc_device_name(lc_usual_gpu()) : NULL);
    return 1;
}

static lc_device device_or_all(lua_State *L) {
    return lua_isnoneornil(L, 1) ? LC_ALL_DEVICES : lcb_device(L, 1);
}

static int sync_devices(lua_State *L) {
    lcb_check(L, lc_context_sync(lcb_context(L), device_or_all(L)));
    return 0;
}

static int memory(lua_State *L) {
    const lc_device chosen = device_or_all(L);
    lc_memory total = {0};
    for (lc_device device = 0; device < LC_MAX_DEVICES; device++) {
        if (chosen != LC_ALL_DEVICES && chosen != device) continue;
        const lc_memory one = lc_pool_memory(device);
        total.live += one.live;
        total.cached += one.cached;
        total.peak += one.peak;
    }
    lua_createtable(L, 0, 3);
    lcb_set_integer(L, "live", total.live);
    lcb_set_integer(L, "cached", total.cached);
    lcb_set_integer(L, "peak", total.peak);
    return 1;
}

static int trim(lua_State *L) {
    lc_context_trim(&lcb_state_of(L)->context, device_or_all(L));
    return 0;
}

static int threads(lua_State *L) {
    if (!lua_isnoneornil(L, 1)) {
        lc_set_threads((int)lcb_integer_in(L, 1, "the thread count", 1, LC_MAX_THREADS));
    }
    lua_pushinteger(L, lc_threads());
    return 1;
}

static int facts(lua_State *L) {
    lc_facts found = {0};
    int gpus = 0;
    if (lc_backend_of(LC_FIRST_GPU)->count(&gpus) != LC_OK) {
        lc_add_fact(&found, "no_gpu", "%s", lc_message());
    }
    lc_backend_of(LC_CPU)->describe(&found);
    lc_backend_of(LC_FIRST_GPU)->describe(&found);
    char cache[PATH_MAX];
    lc_cache_folder(cache, sizeof cache);
    lua_newtable(L);
    for (int i = 0; i < found.count; i++) {
        lcb_set_string(L, found.lines[i].name, found.lines[i].value);
    }
    if (cache[0]) lcb_set_string(L, "kernel_cache", cache);
    return 1;
}

static int is_blas_held_back(lua_State *L) {
    lua_pushboolean(L, lc_backend_of(LC_CPU)->is_blas_held_back());
    return 1;
}

static int hardware(lua_State *L) {
    const lc_device device = lcb_device(L, 1);
    lc_hardware about;
    lc_backend_of(device)->hardware(device, &about);
    lua_newtable(L);
    lcb_set_string(L, "device", lc_device_name(device));
    lcb_set_string(L, "name", about.name);
    lcb_set_integer(L, "memory", about.memory);
    lcb_set_integer(L, "cache", about.cache);
    lcb_set_integer(L, "cores", about.cores);
    if (device != LC_CPU) lcb_set_integer(L, "float64_slowdown", about.float64_slowdown);
    lua_pushfstring(L, "sm_%d", about.arch);
    lua_setfield(L, -2, "arch");
    return 1;
}

const lcb_function lcb_device_functions[] = {
    {"devices", devices, LCB_FUNCTION, 0},
    {"gpu", gpu, LCB_FUNCTION, 0},
    {"sync", sync_devices, LCB_FUNCTION, 0},
    {"memory", memory, LCB_FUNCTION, 0},
    {"trim", trim, LCB_FUNCTION, 0},
    {"threads", threads, LCB_FUNCTION, 0},
    {"facts", facts, LCB_INTERNAL, 0},
    {"is_blas_held_back", is_blas_held_back, LCB_INTERNAL, 0},
    {"hardware", hardware, LCB_INTERNAL, 0},
    {0},
};
