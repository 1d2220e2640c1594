// The part of lua/luacuda/jit that runs at every launch, where Lua would take as long as the
// launch. It reads the tables that variants.lua and program.lua describe, by their fields' names.
#include "ops/kernel/bind.h"
#include "bind/array.h"
#include "ops/jit/jit.h"

#include <string.h>

enum { CODE_SIZE = 3, GRID = LC_MAX_DIMS + 1, FIRST_ARGUMENT = 3 };

// What a compilation depends on in a value. False unless it is a live array, a number or a boolean,
// and real.
static bool write_code(lua_State *L, int index, char code[CODE_SIZE]) {
    const lcb_array *handle = lcb_to_array(L, index);
    lc_scalar scalar;
    if (handle ? !lcb_is_live(handle) : !lcb_to_scalar(L, index, &scalar)) return false;
    if (handle ? lc_is_complex(handle->array.dtype) : scalar.kind == LC_COMPLEX) return false;
    code[0] = (char)(handle ? handle->array.dtype : LC_DTYPE_COUNT + scalar.kind);
    code[1] = (char)(handle ? handle->array.shape.ndim : 0);
    code[2] = (char)(handle ? handle->array.device : 0);
    return true;
}

// Pushes what a function's variants are kept by: the codes of the values from `first` to `last`,
// and the kind of launch, which is its index space's rank or GRID.
static bool push_key(lua_State *L, int first, int last, int kind) {
    char text[LC_MAX_PARAMETERS * CODE_SIZE + 1];
    char *next = text;
    if (last - first >= LC_MAX_PARAMETERS) return false;
    for (int index = first; index <= last; index++, next += CODE_SIZE) {
        if (!write_code(L, index, next)) return false;
    }
    *next++ = (char)kind;
    lua_pushlstring(L, text, (size_t)(next - text));
    return true;
}

// Takes a value. Returns its code, or nothing if it cannot be passed to a kernel.
static int signature(lua_State *L) {
    char code[CODE_SIZE];
    if (!write_code(L, 1, code)) return 0;
    lua_pushlstring(L, code, CODE_SIZE);
    return 1;
}

// Takes an index space's rank, or nil for a grid, and the arguments. Returns their variants' key
// and the first array's device; nothing if an argument cannot be passed to a kernel.
static int variant_key(lua_State *L) {
    const int top = lua_gettop(L);
    const int kind =
        lua_isnoneornil(L, 1) ? GRID : (int)lcb_integer_in(L, 1, "the rank", 0, LC_MAX_DIMS);
    const lcb_array *first = NULL;
    for (int index = 2; index <= top && !first; index++) first = lcb_to_array(L, index);
    if (!push_key(L, 2, top, kind)) return 0;
    lua_pushstring(L, first ? lc_device_name(first->array.device) : NULL);
    return 2;
}

// Replaces a function and an upvalue's number, or a table and a key, by the value that they name.
static void read_named(lua_State *L) {
    if (lua_type(L, -2) == LUA_TFUNCTION) {
        if (!lua_getupvalue(L, -2, (int)lua_tointeger(L, -1))) lua_pushnil(L);
        lua_copy(L, -1, -3);
        lua_pop(L, 2);
    } else {
        lua_gettable(L, -2);
        lua_replace(L, -2);
    }
}

static int read_capture(lua_State *L) {
    lua_settop(L, 2);
    read_named(L);
    return 1;
}

// A variant's `checks` has their count at 0, and these entries for each capture. The signature is
// false for a value that is not passed; the last is the value that was compiled in, or the list
// itself if none was.
enum { FROM = 1, KEY, SIGNATURE, COMPILED_IN, CHECK_SIZE = COMPILED_IN };

// Pushes the capture's value if that is passed. False if it is not as it was compiled.
static bool push_capture(lua_State *L, int checks, lua_Integer start) {
    lua_rawgeti(L, checks, start + FROM);
    lua_rawgeti(L, checks, start + KEY);
    read_named(L);
    lua_rawgeti(L, checks, start + COMPILED_IN);
    if (!lua_rawequal(L, -1, -2) && !lua_rawequal(L, -1, checks)) return false;
    const bool is_passed = lua_rawgeti(L, checks, start + SIGNATURE) == LUA_TSTRING;
    char code[CODE_SIZE];
    if (is_passed && (lua_rawlen(L, -1) != CODE_SIZE || !write_code(L, -3, code) ||
                      memcmp(code, lua_tostring(L, -1), CODE_SIZE) != 0)) {
        return false;
    }
    lua_pop(L, is_passed ? 2 : 3);
    return true;
}

// Pushes the values that the variant at `index` passes, unless one of its captures has changed.
static bool push_captures(lua_State *L, int index) {
    const int checks = lua_gettop(L) + 1;
    bool holds = lua_getfield(L, index, "checks") == LUA_TTABLE;
    if (holds) lua_rawgeti(L, checks, 0);
    const int count = holds ? (int)lc_min(lua_tointeger(L, -1), LC_MIB) : 0;
    lua_settop(L, checks);
    luaL_checkstack(L, count + LUA_MINSTACK, "or not enough memory");
    for (lua_Integer i = 0; holds && i < count; i++) {
        holds = push_capture(L, checks, i * CHECK_SIZE);
    }
    if (holds) lua_remove(L, checks);
    if (!holds) lua_settop(L, checks - 1);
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
        if (!launch.kernel->on_cpu) {
            lcb_check(L, lc_plan_launch(launch.kernel, &config, &launch.plan));
        }
    }
    lua_getfield(L, 1, "device");
    launch.plan.device = lcb_device(L, -1);
    lcb_read_arguments(L, launch.kernel, FIRST_ARGUMENT, launch.count, arguments);
    lcb_check(L, lc_launch_generated(lcb_context(L), &launch));
    return 0;
}

// GRID for a grid and a block. For `threads` alone, its rank, and it takes the table's place.
static int read_kind(lua_State *L) {
    const int top = lua_gettop(L);
    LCB_OPTIONS(options, L, 2, device, grid, block, threads);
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
    const int top = lua_gettop(L);
    const int known = top + 1;
    const int variant = top + 2;
    const int kind = lua_istable(L, 1) && lua_istable(L, 2) ? read_kind(L) : -1;
    if (kind < 0 || !push_key(L, FIRST_ARGUMENT, top, kind) || lua_rawget(L, 1) != LUA_TTABLE) {
        return 0;
    }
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

// Sets a field of the table at the top of the stack to {x, y, z}.
static void set_extents(lua_State *L, const char *key, const uint32_t extents[3]) {
    lua_createtable(L, 3, 0);
    for (int axis = 0; axis < 3; axis++) {
        lua_pushinteger(L, extents[axis]);
        lua_rawseti(L, -2, axis + 1);
    }
    lua_setfield(L, -2, key);
}

// Takes nil and a configuration, which it checks as a GPU's launch would. Returns its grid and
// block.
static int plan_grid(lua_State *L) {
    static const lc_kernel any_kernel = {.name = "lua_kernel", .max_threads = 1024};
    const lc_launch_plan plan = lcb_read_plan(L, &any_kernel);
    lua_createtable(L, 0, 2);
    set_extents(L, "grid", plan.grid);
    set_extents(L, "block", plan.block);
    return 1;
}

// coroutine.running, which a host may have left out while it runs coroutines of its own.
static int running(lua_State *L) {
    lua_pushthread(L);
    return 1;
}

const lcb_function lcb_jit_functions[] = {
    {"running", running, LCB_INTERNAL, 0},
    {"signature", signature, LCB_INTERNAL, 0},
    {"variant_key", variant_key, LCB_INTERNAL, 0},
    {"read_capture", read_capture, LCB_INTERNAL, 0},
    {"plan_grid", plan_grid, LCB_INTERNAL, 0},
    {"gather", gather, LCB_INTERNAL, 0},
    {"launch_generated", launch_generated, LCB_INTERNAL, 0},
    {"launch_known", launch_known, LCB_INTERNAL, 0},
    {0},
};
