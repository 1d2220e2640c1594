// Streams as objects.
#include "bind/object.h"

typedef struct {
    lc_device device;
    lc_stream *stream; // NULL on the CPU, and once it is closed
    int running;       // calls of run in progress
    bool closed;
} stream_object;

static const lcb_type stream_type;

static stream_object *open_stream(lua_State *L) {
    stream_object *self = lcb_object_at(L, 1, &stream_type);
    if (self->closed) lcb_error(L, "the stream has been closed");
    return self;
}

static int run(lua_State *L) {
    LCB_RUN(L, lc_finish_deferred(lcb_context(L), LC_FINISH_WRITES));
    stream_object *self = open_stream(L);
    if (lua_isnoneornil(L, 2) || lua_isstring(L, 2)) lcb_wrong(L, 2, "argument 2", "a function");
    lc_stream **current = &lcb_context(L)->current[self->device];
    lc_stream *before = *current;
    *current = self->stream;
    self->running++;
    const bool failed = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0) != LUA_OK;
    const lc_status status =
        failed ? LC_OK : lc_finish_deferred(&lcb_state_of(L)->context, LC_FINISH_RESULTS);
    self->running--;
    *current = before;
    lcb_check(L, status);
    return failed ? lua_error(L) : lua_gettop(L) - 1;
}

static int sync_stream(lua_State *L) {
    const stream_object *self = open_stream(L);
    lcb_check_open(L);
    if (self->stream) lcb_check(L, lc_stream_drain(self->stream));
    return 0;
}

static int close_stream(lua_State *L) {
    stream_object *self = lcb_object_at(L, 1, &stream_type);
    if (self->running) lcb_error(L, "a stream cannot be closed while it runs a function");
    if (self->stream && lcb_state_of(L)->open) {
        lc_context_spare_stream(lcb_context(L), self->stream);
    }
    *self = (stream_object){.device = self->device, .closed = true};
    return 0;
}

static int stream_index(lua_State *L) {
    if (lcb_is_key(L, "device")) {
        lua_pushstring(
            L, lc_device_name(((stream_object *)lcb_object_at(L, 1, &stream_type))->device));
    } else {
        lua_rawget(L, LCB_OWN);
    }
    return 1;
}

static const luaL_Reg methods[] = {
    {"run", run},           {"sync", sync_stream},     {"__index", stream_index},
    {"__gc", close_stream}, {"__close", close_stream}, {0}};
static const lcb_type stream_type = {"luacuda.stream", "a stream (call its methods with a colon)",
                                     sizeof(stream_object), methods};

static int new_stream(lua_State *L) {
    const lc_device usual = lua_isnoneornil(L, 1) ? lc_next_gpu(LC_CPU) : LC_CPU;
    const lc_device device = lua_isnoneornil(L, 1) ? usual : lcb_device(L, 1);
    stream_object *self = lcb_push_object(L, &stream_type);
    self->device = device;
    if (device == LC_CPU) return 1;
    LCB_RUN(L, lc_context_new_stream(lcb_context(L), device, &self->stream));
    return 1;
}

const lcb_function lcb_stream_functions[] = {
    {"stream", new_stream, LCB_FUNCTION, 0},
    {0},
};
