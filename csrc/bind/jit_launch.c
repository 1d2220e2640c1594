// The part of lua/luacuda/jit that runs at every launch, where Lua would take as long as the
// launch. It reads the tables that variants.lua and program.lua describe, by their fields' names.
#include "bind/array.h"
#include "bind/kernel.h"

#include <string.h>

enum { CODE_SIZE = 3, GRID = LC_MAX_DIMS + 1, FIRST_ARGUMENT = 3 };

// What a compilation depends on in a value. False unless it is a live array, a number or a boolean.
static bool write_code(lua_State *L, int index, char code[CODE_SIZE]) {
    const lcb_array *handle = lcb_to_array(L, index);
    lc_scalar scalar;
    if (handle ? !lcb_is_live(handle) : !lcb_to_scalar(L, index, &scalar)) return false;
    code[0] = (char)(handle ? handle->array.dtype : LC_DTYPE_COUNT + scalar.kind);
    code[1] = (char)(handle ? handle->array.shape.ndim : 0);
    code[2] = (char)(handle ? handle->array.device : 0);
    return true;
}

// Pushes the codes of the values from `first` to `last`, and then `kind` if that is not negative.
static bool push_signature(lua_State *L, int first, int last, int kind) {
    char text[LC_MAX_PARAMETERS * CODE_SIZE + 1], *next = text;
    if (last - first >= LC_MAX_PARAMETERS) return false;
    for (int index = first; index <= last; index++, next += CODE_SIZE) {
        if (!write_code(L, index, next)) return false;
    }
    if (kind >= 0) *next++ = (char)kind;
    lua_pushlstring(L, text, (size_t)(next - text));
    return true;
}

// Its arguments' codes and the first array's device; nothing if one cannot be passed to a kernel.
static int signature(lua_State *L) {
    const int count = lua_gettop(L);
    const lcb_array *first = NULL;
    for (int index = 1; index <= count && !first; index++) first = lcb_to_array(L, index);
    if (!push_signature(L, 1, count, -1)) return 0;
    lua_pushstring(L, first ? lc_device_name(first->array.device) : NULL);
    return 2;
}

// Pushes the value that the capture at `index` names.
static void push_captured(lua_State *L, int index) {
    const bool is_upvalue = lua_getfield(L, index, "from") == LUA_TFUNCTION;
    lua_getfield(L, index, "key");
    if (is_upvalue) {
        if (!lua_getupvalue(L, -2, (int)lua_tointeger(L, -1))) lua_pushnil(L);
        lua_replace(L, -2);
    } else {
        lua_gettable(L, -2);
    }
    lua_replace(L, -2);
}

static int read_capture(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    push_captured(L, 1);
    return 1;
}

// Replaces the capture at the top of the stack by its value if that is passed, or else by nothing.
// False if the value is not as it was compiled.
static bool take_capture(lua_State *L) {
    const int capture = lua_gettop(L), value = capture + 1;
    push_captured(L, capture);
    const bool is_passed = lua_getfield(L, capture, "signature") == LUA_TSTRING;
    char code[CODE_SIZE];
    if (is_passed && (lua_rawlen(L, -1) != CODE_SIZE || !write_code(L, value, code) ||
                      memcmp(code, lua_tostring(L, -1), CODE_SIZE) != 0)) {
        return false;
    }
    if (!is_passed || lua_getfield(L, capture, "pinned") != LUA_TNIL) {
        lua_getfield(L, capture, "value");
        if (!lua_rawequal(L, -1, value)) return false;
    }
    lua_copy(L, value, capture);
    lua_settop(L, capture - !is_passed);
    return true;
}

// Pushes the values that the variant at `index` passes; if one of its captures has changed,
// nothing.
static bool push_captures(lua_State *L, int index) {
    const int top = lua_gettop(L);
    luaL_checkstack(L, LC_MAX_PARAMETERS + LUA_MINSTACK, "or not enough memory");
    bool holds = lua_getfield(L, index, "captures") == LUA_TTABLE;
    const lua_Integer count = (lua_Integer)lua_rawlen(L, -1);
    for (lua_Integer i = 1; holds && i <= count; i++) {
        holds = lua_gettop(L) - top <= LC_MAX_PARAMETERS &&
                lua_rawgeti(L, top + 1, i) == LUA_TTABLE && take_capture(L);
    }
    if (holds) lua_remove(L, top + 1);
    if (!holds) lua_settop(L, top);
    return holds;
}

// Takes a variant. Returns whether its captures still hold, and then the values that it passes.
static int gather(lua_State *L) {
    lua_settop(L, 1);
    lua_pushboolean(L, push_captures(L, 1));
    lua_replace(L, 1);
    return lua_gettop(L);
}

static int64_t integer_field(lua_State *L, const char *name) {
    lua_getfield(L, 1, name);
    const int64_t value = lcb_integer(L, -1, name);
    lua_pop(L, 1);
    return value;
}

// Takes a compiled variant, its index space or else a table with grid and block, and all it passes.
static int launch_generated(lua_State *L) {
    lc_input arguments[LC_MAX_PARAMETERS];
    lc_generated_launch launch = {.arguments = arguments,
                                  .count = lua_gettop(L) - FIRST_ARGUMENT + 1,
                                  .written = (uint64_t)integer_field(L, "mask")};
    if (launch.count > LC_MAX_PARAMETERS) lcb_error(L, "too many arguments");
    const int64_t share = integer_field(L, "share");
    lua_getfield(L, 1, "kernel");
    launch.kernel = lcb_kernel_at(L, -1);
    if (share <= 0) {
        launch.plan = lcb_read_plan(L, launch.kernel);
    } else {
        launch.space = lcb_shape(L, 2, "threads");
        lcb_check(L, lc_shape_check(&launch.space, LC_BOOL));
        const lc_launch_config config = {
            .threads = {1, {lc_ceil_div(lc_shape_size(&launch.space), share)}}};
        if (!launch.kernel->on_cpu)
            lcb_check(L, lc_plan_launch(launch.kernel, &config, &launch.plan));
    }
    lua_getfield(L, 1, "device");
    launch.plan.device = lcb_device(L, -1);
    lcb_read_arguments(L, launch.kernel, FIRST_ARGUMENT, launch.count, arguments);
    lcb_check(L, lc_launch_generated(lcb_context(L), &launch));
    return 0;
}

// For {threads = ...} alone, its rank, and the space takes the table's place. GRID for {grid,
// block}.
static int read_kind(lua_State *L) {
    const int top = lua_gettop(L);
    const lcb_options options = lcb_read_options(
        L, 2, LCB_ALLOW(threads) | LCB_ALLOW(grid) | LCB_ALLOW(block) | LCB_ALLOW(device));
    const int given = lua_gettop(L) - top;
    int kind = options.grid && options.block && given == 2 ? GRID : -1;
    if (options.threads && given == 1) {
        const lua_Unsigned rank = lua_istable(L, -1) ? lua_rawlen(L, -1) : 1;
        kind = rank <= LC_MAX_DIMS ? (int)rank : -1;
        lua_replace(L, 2);
    }
    lua_settop(L, top);
    return kind;
}

// Takes a function's variants by key, a configuration and the arguments. Launches the one that fits
// and returns true, or leaves it to Lua to make one or to find the mistake.
static int launch_known(lua_State *L) {
    const int top = lua_gettop(L), known = top + 1, variant = top + 2;
    const int kind = lua_istable(L, 1) && lua_istable(L, 2) ? read_kind(L) : -1;
    if (kind < 0 || !push_signature(L, FIRST_ARGUMENT, top, kind) || lua_rawget(L, 1) != LUA_TTABLE)
        return 0;
    for (int i = 1; lua_rawgeti(L, known, i) == LUA_TTABLE; i++, lua_settop(L, known)) {
        if (lua_getfield(L, variant, "kernel") == LUA_TNIL) continue;
        lua_pop(L, 1);
        if (!push_captures(L, variant)) continue;
        lua_copy(L, variant, 1);
        lua_rotate(L, known, -2);
        lua_pop(L, 2);
        launch_generated(L);
        lua_pushboolean(L, true);
        return 1;
    }
    return 0;
}

// coroutine.running, which a host may have left out while it runs coroutines of its own.
static int running(lua_State *L) {
    lua_pushthread(L);
    return 1;
}

const lcb_function lcb_jit_functions[] = {
    {"running", running, LCB_INTERNAL, 0},
    {"signature", signature, LCB_INTERNAL, 0},
    {"read_capture", read_capture, LCB_INTERNAL, 0},
    {"gather", gather, LCB_INTERNAL, 0},
    {"launch_generated", launch_generated, LCB_INTERNAL, 0},
    {"launch_known", launch_known, LCB_INTERNAL, 0},
    {0},
};
