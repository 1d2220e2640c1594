// A compiled variant as userdata, and the search for the one that fits a launch.
#include "ops/jit/bind.h"
#include "ops/kernel/bind.h"
#include "runtime/device.h"
#include "runtime/parallel.h"

#include <stdio.h>
#include <string.h>

enum { FEWEST_FOR_LANES = 8, MOST_CAPTURES = 1 << 16 };

// An upvalue, or a table's field.
typedef struct {
    int upvalue; // its number, or 0
    bool is_passed, is_compiled_in;
    lc_code code; // if it is passed
} capture;

// Its user value lists these for each capture: the function or table, the key, and the value.
enum { FROM = 1, KEY, COMPILED_IN, ENTRIES = COMPILED_IN };

typedef struct {
    uintptr_t seal; // as an array's
    lc_variant variant;
    int capture_count;
    capture captures[];
} held_variant;

static uintptr_t seal_of(const held_variant *held) {
    return (uintptr_t)held ^ (uintptr_t)lcb_jit_functions;
}

bool lcb_add_value(lua_State *L, lcb_values *values, int index) {
    if (values->count == LC_MOST_WORDS) return false;
    lcb_array *handle = lcb_to_array(L, index);
    lc_input *input = &values->inputs[values->count];
    if (handle ? lcb_is_freed(handle) : !lcb_to_scalar(L, index, &input->scalar)) return false;
    input->array = handle ? lcb_live(L, handle) : NULL;
    values->handles[values->count++] = handle;
    return true;
}

void lcb_check_values(lua_State *L, const lcb_values *values) {
    for (int i = 0; i < values->count; i++) {
        if (values->handles[i]) lcb_live(L, values->handles[i]);
    }
}

lcb_form lcb_form_of_space(const lc_shape *space, int device) {
    const int64_t count = lc_shape_size(space);
    const bool is_on_gpu = device > LC_CPU + 1;
    const bool is_short = count < FEWEST_FOR_LANES * (int64_t)lc_threads() || space->ndim == 0 ||
                          space->extents[space->ndim - 1] < FEWEST_FOR_LANES;
    return (lcb_form){.rank = (uint8_t)space->ndim,
                      .device = (uint8_t)device,
                      .is_huge = count > LC_LARGEST_SMALL,
                      .is_short = is_short && !is_on_gpu};
}

void lcb_push_key(lua_State *L, const lcb_key *key, int code_count) {
    lua_pushlstring(L, (const char *)key, sizeof key->form + code_count * sizeof(lc_code));
}

static void set_flag(lua_State *L, const char *name, bool is_set) {
    lua_pushboolean(L, is_set);
    lua_setfield(L, -2, name);
}

void lcb_push_form(lua_State *L, const lcb_form *form) {
    lua_newtable(L);
    lcb_set_integer(L, "rank", form->rank);
    set_flag(L, "is_huge", form->is_huge);
    set_flag(L, "is_short", form->is_short);
    if (form->device) lcb_set_string(L, "device", lc_device_name(form->device - 1));
    if (!form->block[0]) return;
    lua_newtable(L);
    for (int axis = 0; axis < 3; axis++) {
        lua_pushinteger(L, form->block[axis]);
        lua_rawseti(L, -2, axis + 1);
    }
    lua_setfield(L, -2, "block");
}

void lcb_push_layout(lua_State *L, lc_code code) {
    if (code.dtype >= LC_DTYPE_COUNT) {
        lua_pushboolean(L, false);
        return;
    }
    lua_newtable(L);
    lcb_set_string(L, "dtype", lc_dtype_name(code.dtype));
    lcb_set_integer(L, "ndim", code.ndim);
    set_flag(L, "is_huge", code.is_huge);
    if (code.last_stride != LC_ANY_STRIDE) lcb_set_integer(L, "last_stride", code.last_stride);
}

int lcb_signature(lua_State *L) {
    lcb_values values;
    values.count = 0;
    if (!lcb_add_value(L, &values, 1)) return 0;
    const lc_code code = lc_code_of(&values.inputs[0]);
    lua_pushlstring(L, (const char *)&code, sizeof code);
    lcb_push_layout(L, code);
    return 2;
}

int lcb_read_capture(lua_State *L) {
    lua_settop(L, 2);
    if (lua_type(L, 1) != LUA_TFUNCTION) {
        lua_gettable(L, 1);
    } else if (!lua_getupvalue(L, 1, (int)lua_tointeger(L, 2))) {
        lua_pushnil(L);
    }
    return 1;
}

// Pushes capture `place`'s present value, above where that is from.
static void push_capture(lua_State *L, const held_variant *held, int entries, int place) {
    const int upvalue = held->captures[place].upvalue;
    lua_rawgeti(L, entries, place * ENTRIES + FROM);
    if (!upvalue) {
        lua_rawgeti(L, entries, place * ENTRIES + KEY);
        lua_gettable(L, -2);
    } else if (!lua_getupvalue(L, -1, upvalue)) {
        lua_pushnil(L);
    }
}

// Whether the captures of the variant at the top of the stack are as it was compiled.
static bool gather_captures(lua_State *L, const held_variant *held, lcb_values *values) {
    if (held->capture_count == 0) return true;
    luaL_checkstack(L, 2 * LC_MOST_WORDS + LUA_MINSTACK, "or not enough memory");
    lua_getiuservalue(L, -1, 1);
    const int entries = lua_gettop(L);
    for (int place = 0; place < held->capture_count; place++) {
        const capture *wanted = &held->captures[place];
        push_capture(L, held, entries, place);
        if (wanted->is_compiled_in) {
            lua_rawgeti(L, entries, place * ENTRIES + COMPILED_IN);
            if (!lua_rawequal(L, -1, -2)) return false;
            lua_pop(L, wanted->is_passed ? 1 : 3);
        }
        if (!wanted->is_passed) continue;
        if (!lcb_add_value(L, values, -1)) return false;
        const lc_code code = lc_code_of(&values->inputs[values->count - 1]);
        if (memcmp(&code, &wanted->code, sizeof code) != 0) return false;
    }
    return true;
}

const lc_variant *lcb_find_variant(lua_State *L, int by_key, const lcb_key *key, int code_count,
                                   lcb_values *values) {
    const int arguments = values->count;
    lcb_push_key(L, key, code_count);
    if (lua_rawget(L, by_key) != LUA_TTABLE) return NULL;
    const int known = lua_gettop(L);
    for (int i = 1; lua_rawgeti(L, known, i) == LUA_TUSERDATA; i++) {
        const held_variant *held = lua_touserdata(L, -1);
        if (lua_rawlen(L, -1) < sizeof *held || held->seal != seal_of(held)) break;
        if (gather_captures(L, held, values)) return &held->variant;
        values->count = arguments;
        lua_settop(L, known);
    }
    return NULL;
}

// Reads the luacuda.Capture at the top of the stack, and lists it in the table at `entries`.
static capture read_capture(lua_State *L, int entries, int place) {
    static const char *const fields[] = {"from", "key", "value"};
    const int given = lua_gettop(L);
    capture found = {0};
    for (int i = 0; i < ENTRIES; i++) {
        lua_getfield(L, given, fields[i]);
        lua_pushvalue(L, -1);
        lua_rawseti(L, entries, place * ENTRIES + FROM + i);
    }
    if (lua_isfunction(L, given + FROM)) found.upvalue = (int)lua_tointeger(L, given + KEY);
    found.is_passed = lua_getfield(L, given, "code") == LUA_TSTRING;
    if (lua_rawlen(L, -1) == sizeof found.code) {
        memcpy(&found.code, lua_tostring(L, -1), sizeof found.code);
    }
    found.is_compiled_in = lua_getfield(L, given, "pinned") != LUA_TNIL || !found.is_passed;
    lua_settop(L, given - 1);
    return found;
}

// Pushes a variant that has the captures in the list at `list`, and nothing else yet.
static held_variant *push_variant(lua_State *L, int list) {
    const int64_t count = lcb_list_length(L, list, "the captures");
    if (count > MOST_CAPTURES) lcb_error(L, "too many captured values");
    const size_t size = sizeof(held_variant) + (size_t)count * sizeof(capture);
    held_variant *held = memset(lua_newuserdatauv(L, size, 1), 0, size);
    held->capture_count = (int)count;
    lua_newtable(L);
    const int entries = lua_gettop(L);
    for (int place = 0; place < count; place++) {
        lua_rawgeti(L, list, place + 1);
        held->captures[place] = read_capture(L, entries, place);
    }
    lua_setiuservalue(L, -2, 1);
    return held;
}

static lc_variant read_variant(lua_State *L, int index) {
    LCB_OPTIONS(given, L, index, name, device, indexes_a_thread, lanes, written, accumulated,
                weight, draws, dtype);
    lc_variant variant = {.device = given.device ? lcb_device(L, given.device) : lc_usual_gpu(),
                          .indexes_a_thread =
                              (int)lcb_integer_in(L, given.indexes_a_thread, "the share", 1, 64),
                          .lanes = (int)lcb_integer_in(L, given.lanes, "lanes", 1, 64),
                          .written = (uint64_t)lcb_integer(L, given.written, "written"),
                          .accumulated = (uint64_t)lcb_integer(L, given.accumulated, "accumulated"),
                          .weight = lcb_integer_in(L, given.weight, "weight", 0, INT64_MAX),
                          .draws = lcb_boolean(L, given.draws, "draws"),
                          .dtype = given.dtype ? lcb_dtype(L, given.dtype) : LC_FLOAT64};
    snprintf(variant.name, sizeof variant.name, "%s", lcb_string(L, given.name, "name"));
    return variant;
}

int lcb_compile_variant(lua_State *L) {
    enum { FACTS = 1, CAPTURES, SOURCE };
    const char *options[LCB_MOST_COMPILER_OPTIONS];
    lc_kernel_source source = lcb_read_source(L, SOURCE, options);
    source.is_generated = true;
    lc_variant variant = read_variant(L, FACTS);
    LCB_RUN(L, lc_compile_variant(lcb_context(L), &source, &variant));
    lua_newtable(L);
    held_variant *held = push_variant(L, CAPTURES);
    held->variant = variant;
    held->seal = seal_of(held);
    lua_setfield(L, -2, "variant");
    lcb_push_kernel(L, variant.kernel);
    lua_setfield(L, -2, "kernel");
    return 1;
}
