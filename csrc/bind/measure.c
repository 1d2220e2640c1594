// What lua/luacuda measures with: the clock, the counters, the GPU's own timing and traces.
#include "bind/deferred.h"
#include "bind/files.h"
#include "runtime/backend.h"
#include "runtime/cache.h"
#include "runtime/trace.h"
#include "runtime/watch.h"

static void set_number(lua_State *L, const char *key, double value) {
    lua_pushnumber(L, value);
    lua_setfield(L, -2, key);
}

static int now(lua_State *L) {
    lua_pushnumber(L, lc_now());
    return 1;
}

static int counters(lua_State *L) {
    const lc_counters so_far = lcb_context(L)->counters;
    lua_newtable(L);
    lcb_set_integer(L, "launches", so_far.launches);
    lcb_set_integer(L, "compilations", so_far.compilations);
    lcb_set_integer(L, "blas_products", so_far.blas_products);
    lcb_set_integer(L, "float64_jobs", so_far.float64_jobs);
    lcb_set_integer(L, "uploaded", so_far.uploaded);
    lcb_set_integer(L, "downloaded", so_far.downloaded);
    for (lc_device device = 0; device < LC_MAX_DEVICES; device++) {
        if (so_far.jobs[device]) lcb_set_integer(L, lc_device_name(device), so_far.jobs[device]);
    }
    return 1;
}

// The least precise float dtype of which Lua has been given a value since the last call.
static int narrowest_read(lua_State *L) {
    static const lc_dtype floats[] = {LC_BFLOAT16, LC_FLOAT16, LC_FLOAT32, LC_FLOAT64};
    lc_context *context = lcb_context(L);
    int i = 0;
    while (floats[i] != LC_FLOAT64 && !(context->dtypes_read >> floats[i] & 1)) i++;
    context->dtypes_read = 0;
    lua_pushstring(L, lc_dtype_name(floats[i]));
    return 1;
}

static int check_measurable(lua_State *L) {
    const lc_context *context = lcb_context(L);
    if (context->recording) {
        lcb_error(L, "nothing can be measured while cu.capture is recording, since nothing runs");
    }
    if (context->trace) lcb_error(L, "a measurement cannot start inside a profile");
    lcb_give_up_deferring(L); // or the work to be measured would be put off
    return 0;
}

static int settle_zeros(lua_State *L) {
    lc_context_settle_zeros(lcb_context(L));
    return 0;
}

// Calls a function. Returns the GPUs' busy time, the most memory held beyond what was live, and the
// bytes that the CPU's jobs read and wrote.
static int meter(lua_State *L) {
    lc_context *context = lcb_context(L);
    int64_t peak = 0;
    for (lc_device device = 0; device < LC_MAX_DEVICES; device++) {
        lc_pool_mark(device);
        peak -= lc_pool_memory(device).live;
    }
    context->metering = true;
    context->metered_bytes = 0;
    lua_settop(L, 1);
    const bool failed = lua_pcall(L, 0, 0, 0) != LUA_OK;
    double seconds = 0;
    const lc_status status = lc_context_read_meter(context, &seconds);
    if (failed) return lua_error(L);
    lcb_check(L, status);
    for (lc_device device = 0; device < LC_MAX_DEVICES; device++) {
        peak += lc_pool_memory(device).recent_peak;
    }
    lua_pushnumber(L, seconds);
    lua_pushinteger(L, lc_max(peak, 0));
    lua_pushnumber(L, context->metered_bytes);
    return 3;
}

// Calls a function with arguments. Returns what disturbed it or nil, and then its results.
static int watch(lua_State *L) {
    static const char *const causes[] = {[LC_WAITED_FOR_CORE] = "threads waited for a core",
                                         [LC_THROTTLED] = "throttled by a CPU quota"};
    if (lua_isnone(L, 1)) lcb_wrong(L, 1, "argument 1", "a function");
    lc_watch watch;
    lc_watch_start(&watch);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    const char *cause = causes[lc_watch_stop(&watch)];
    luaL_checkstack(L, 1, "or not enough memory");
    lua_pushstring(L, cause);
    lua_insert(L, 1);
    return lua_gettop(L);
}

// Takes a GPU's name. Returns its clock now, as a share of its best.
static int gpu_clock(lua_State *L) {
    const lc_device gpu = lcb_device(L, 1);
    if (gpu == LC_CPU) lcb_wrong(L, 1, "the device", "a GPU");
    lc_stream *stream = NULL;
    double share = 0;
    LCB_RUN(L, lc_context_stream(lcb_context(L), gpu, &stream));
    LCB_RUN(L, lc_backend_of(gpu)->read_clock(lcb_context(L), stream, &share));
    lua_pushnumber(L, share);
    return 1;
}

static void push_event(lua_State *L, const lc_event *event, double origin) {
    static const char *const phases[] = {"upload",     "kernels",     "download",
                                         "allocation", "compilation", "measuring"};
    lua_createtable(L, 0, 10);
    lcb_set_string(L, "phase", phases[event->phase]);
    lcb_set_string(L, "name", event->cost.name);
    lcb_set_string(L, "algorithm", event->algorithm);
    lcb_set_string(L, "device", lc_device_name(event->device));
    lcb_set_string(L, "dtype",
                   event->cost.operations > 0 ? lc_dtype_name(event->cost.dtype) : NULL);
    lcb_set_string(L, "ending", event->remark.ending);
    if (event->remark.ending) lcb_set_integer(L, "fused", event->remark.operations);
    set_number(L, "bytes", event->cost.bytes);
    set_number(L, "operations", event->cost.operations);
    set_number(L, "arithmetic", event->cost.arithmetic);
    if (event->cost.code) lcb_set_integer(L, "code", (int64_t)(uintptr_t)event->cost.code);
    if (event->cost.blocks) {
        lcb_set_integer(L, "blocks", event->cost.blocks);
        lcb_set_integer(L, "threads", event->cost.threads);
    }
    set_number(L, "start", event->start - origin);
    set_number(L, "host", event->host);
    set_number(L, "busy", event->busy);
}

typedef struct {
    lc_trace trace;
    double start;
} recording;

static int push_events(lua_State *L) {
    const recording *self = lua_touserdata(L, 1);
    lua_newtable(L);
    for (int64_t i = 0; i < self->trace.events.count; i++) {
        push_event(L, &self->trace.events.items[i], self->start);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

// Calls a function. Returns its events, in the order that they ended, and the time it took.
static int trace(lua_State *L) {
    lc_context *context = lcb_context(L);
    check_measurable(L);
    lua_settop(L, 1);
    recording self = {.start = lc_now()};
    context->trace = &self.trace;
    const bool failed = lua_pcall(L, 0, 0, 0) != LUA_OK;
    const double seconds = lc_now() - self.start;
    context->trace = NULL;
    if (failed || self.trace.lost_events) {
        free(self.trace.events.items);
        if (failed) return lua_error(L);
        lcb_fail(L, LC_NO_HOST_MEMORY);
    }
    lcb_push_and_free(L, push_events, &self, self.trace.events.items);
    lua_pushnumber(L, seconds);
    return 2;
}

// A view of a Lua string, not to be changed or freed.
static lc_text text_at(lua_State *L, int index, const char *what) {
    const lc_piece piece = lcb_bytes(L, index, what);
    return (lc_text){.data = (char *)piece.bytes, .length = piece.length};
}

// Takes a key and a value for the disk cache.
static int remember(lua_State *L) {
    const lc_text key = text_at(L, 1, "the key");
    const lc_text value = text_at(L, 2, "the value");
    lc_cache_store(&key, &value);
    return 0;
}

// Takes a key. Returns what the disk cache has for it, if anything.
static int recall(lua_State *L) {
    const lc_text key = text_at(L, 1, "the key");
    lc_text value = {0};
    if (!lc_cache_load(&key, &value)) {
        lc_text_free(&value);
        return 0;
    }
    lcb_push_and_free_text(L, &value);
    return 1;
}

const lcb_function lcb_measure_functions[] = {
    {"now", now, LCB_FUNCTION, 0},
    {"counters", counters, LCB_INTERNAL, 0},
    {"narrowest_read", narrowest_read, LCB_INTERNAL, 0},
    {"check_measurable", check_measurable, LCB_INTERNAL, 0},
    {"settle_zeros", settle_zeros, LCB_INTERNAL, 0},
    {"watch", watch, LCB_INTERNAL, 0},
    {"gpu_clock", gpu_clock, LCB_INTERNAL, 0},
    {"meter", meter, LCB_INTERNAL, 0},
    {"trace", trace, LCB_INTERNAL, 0},
    {"remember", remember, LCB_INTERNAL, 0},
    {"recall", recall, LCB_INTERNAL, 0},
    {0},
};
