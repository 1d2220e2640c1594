// What the devices are, what they hold, and what they have done.
#include "bind/options.h"
#include "core/backend.h"
#include "core/cache.h"
#include "core/parallel.h"

#include <limits.h>

static void set_integer(lua_State *L, const char *key, int64_t value) {
    lua_pushinteger(L, value);
    lua_setfield(L, -2, key);
}

static void set_string(lua_State *L, const char *key, const char *value) {
    lua_pushstring(L, value);
    lua_setfield(L, -2, key);
}

static int devices(lua_State *L) {
    lua_newtable(L);
    for (lc_device device = 0; device < lc_device_count(); device++) {
        lua_pushstring(L, lc_device_name(device));
        lua_rawseti(L, -2, device + 1);
    }
    return 1;
}

static int gpu(lua_State *L) {
    lua_pushstring(L, lc_device_count() > 1 ? lc_device_name(LC_FIRST_GPU) : NULL);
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
        total =
            (lc_memory){total.live + one.live, total.cached + one.cached, total.peak + one.peak, 0};
    }
    lua_createtable(L, 0, 3);
    set_integer(L, "live", total.live);
    set_integer(L, "cached", total.cached);
    set_integer(L, "peak", total.peak);
    return 1;
}

static int trim(lua_State *L) {
    const lc_device chosen = device_or_all(L);
    for (lc_device device = 0; device < LC_MAX_DEVICES; device++) {
        if (chosen == LC_ALL_DEVICES || chosen == device) lc_pool_trim(device);
    }
    return 0;
}

static int threads(lua_State *L) {
    if (!lua_isnoneornil(L, 1))
        lc_set_threads((int)lcb_integer_in(L, 1, "the thread count", 1, LC_MAX_THREADS));
    lua_pushinteger(L, lc_threads());
    return 1;
}

static int now(lua_State *L) {
    lua_pushnumber(L, lc_now());
    return 1;
}

static int facts(lua_State *L) {
    lc_facts found = {0};
    int gpus = 0;
    if (lc_backend_of(LC_FIRST_GPU)->count(&gpus) != LC_OK)
        lc_add_fact(&found, "no_gpu", "%s", lc_message());
    lc_backend_of(LC_CPU)->describe(&found);
    lc_backend_of(LC_FIRST_GPU)->describe(&found);
    char cache[PATH_MAX];
    lc_cache_folder(cache, sizeof cache);
    lua_newtable(L);
    for (int i = 0; i < found.count; i++) set_string(L, found.lines[i].name, found.lines[i].value);
    if (cache[0]) set_string(L, "kernel_cache", cache);
    return 1;
}

static int hardware(lua_State *L) {
    const lc_device device = lcb_device(L, 1);
    lc_hardware about;
    lc_backend_of(device)->hardware(device, &about);
    lua_newtable(L);
    set_string(L, "device", lc_device_name(device));
    set_string(L, "name", about.name);
    set_integer(L, "memory", about.memory);
    set_integer(L, "cache", about.cache);
    set_integer(L, "cores", about.cores);
    lua_pushfstring(L, "sm_%d", about.arch);
    lua_setfield(L, -2, "arch");
    return 1;
}

static int counters(lua_State *L) {
    const lc_counters so_far = lcb_context(L)->counters;
    lua_newtable(L);
    set_integer(L, "operations", so_far.operations);
    set_integer(L, "launches", so_far.launches);
    set_integer(L, "compilations", so_far.compilations);
    set_integer(L, "uploaded", so_far.uploaded);
    set_integer(L, "downloaded", so_far.downloaded);
    for (lc_device device = 0; device < LC_MAX_DEVICES; device++) {
        if (so_far.jobs[device]) set_integer(L, lc_device_name(device), so_far.jobs[device]);
    }
    return 1;
}

// Calls a function. Returns the GPUs' busy time, and the most memory held beyond what was live.
static int meter(lua_State *L) {
    lc_context *context = lcb_context(L);
    int64_t peak = 0;
    for (lc_device device = 0; device < LC_MAX_DEVICES; device++) {
        lc_pool_mark(device);
        peak -= lc_pool_memory(device).live;
    }
    context->metering = true;
    lua_settop(L, 1);
    const bool failed = lua_pcall(L, 0, 0, 0) != LUA_OK;
    double seconds = 0;
    const lc_status status = lc_context_read_meter(context, &seconds);
    if (failed) return lua_error(L);
    lcb_check(L, status);
    for (lc_device device = 0; device < LC_MAX_DEVICES; device++)
        peak += lc_pool_memory(device).recent_peak;
    lua_pushnumber(L, seconds);
    lua_pushinteger(L, lc_max(peak, 0));
    return 2;
}

const lcb_function lcb_device_functions[] = {
    {"devices", devices, LCB_FUNCTION, 0},   {"gpu", gpu, LCB_FUNCTION, 0},
    {"sync", sync_devices, LCB_FUNCTION, 0}, {"memory", memory, LCB_FUNCTION, 0},
    {"trim", trim, LCB_FUNCTION, 0},         {"threads", threads, LCB_FUNCTION, 0},
    {"now", now, LCB_FUNCTION, 0},           {"facts", facts, LCB_INTERNAL, 0},
    {"hardware", hardware, LCB_INTERNAL, 0}, {"counters", counters, LCB_INTERNAL, 0},
    {"meter", meter, LCB_INTERNAL, 0},       {0},
};
