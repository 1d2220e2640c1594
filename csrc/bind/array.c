// An array's life, its fields, and reading and writing it by index.
#include "bind/array.h"

#include "array/view.h"
#include "bind/deferred.h"
#include "bind/selection.h"
#include "ops/copy/copy.h"
#include "ops/elementwise/map.h"

#include <string.h>

void lcb_want_array(lua_State *L, int index, const char *what) {
    lcb_wrong(L, index, what, lua_istable(L, index) ? "an array (cu.array makes one)" : "an array");
}

lcb_array *lcb_push_handle(lua_State *L, lcb_state *state, int user_values,
                           lcb_condition condition) {
    lcb_relieve_memory(L, &state->collector, &state->context);
    lcb_array *handle = lua_newuserdatauv(L, sizeof *handle, user_values);
    handle->array.buffer = NULL;
    handle->array.shape.ndim = 0;
    handle->owner = handle;
    handle->seal = lcb_seal(handle, condition);
    lua_rawgeti(L, LUA_REGISTRYINDEX,
                condition == LCB_LIVE ? state->array_metatable : state->deferring.metatable);
    lua_setmetatable(L, -2);
    return handle;
}

lcb_array *lcb_push_empty_for(lua_State *L, lcb_state *state) {
    return lcb_push_handle(L, state, 0, LCB_LIVE);
}

lcb_array *lcb_push_result(lua_State *L, int out) {
    if (!out) return lcb_push_empty(L);
    lua_pushvalue(L, out);
    return lcb_array_at(L, -1, "out");
}

lc_array *lcb_push_view(lua_State *L, int index) {
    lcb_array *of = lcb_array_at(L, index, "argument 1");
    const bool is_deferred = of->owner->seal == lcb_seal(of->owner, LCB_DEFERRED);
    lcb_array *view = lcb_push_handle(L, lcb_state_of(L), 1, is_deferred ? LCB_DEFERRED : LCB_LIVE);
    view->array = *lcb_peek(L, of);
    view->owner = of->owner;
    if (of->owner == of) {
        lua_pushvalue(L, index);
    } else {
        lua_getiuservalue(L, index, 1);
    }
    lua_setiuservalue(L, -2, 1);
    return &view->array;
}

void lcb_free(lua_State *L, lcb_array *handle) {
    lcb_state *state = lcb_state_of(L);
    handle->seal = lcb_seal(handle, LCB_FREED);
    if (handle->owner != handle || !state->open) return; // the context has released it
    if (handle->array.buffer == &lc_placeholder) {
        lcb_free_deferred(state, handle);
    } else {
        lc_array_release(&handle->array);
    }
}

static int array_free(lua_State *L) {
    lcb_array *handle = lcb_array_at(L, 1, "argument 1");
    if (lcb_state_of(L)->deferring.frees_wait) {
        handle->seal = lcb_seal(handle, LCB_FREED);
    } else {
        lcb_free(L, handle);
    }
    return 0;
}

static int array_finalize(lua_State *L) {
    lcb_free(L, lcb_array_at(L, 1, "argument 1"));
    return 0;
}

static int is_freed(lua_State *L) {
    lua_pushboolean(L, lcb_is_freed(lcb_array_at(L, 1, "argument 1")));
    return 1;
}

static int is_array(lua_State *L) {
    lua_pushboolean(L, lcb_to_array(L, 1) != NULL);
    return 1;
}

enum { SHAPE, NDIM, SIZE, NBYTES, DTYPE, DEVICE, TRANSPOSE, CONTIGUOUS, PINNED, REAL, IMAGINARY };

void lcb_add_fields(lua_State *L) {
    static const char *const names[] = {"shape",  "ndim",   "size", "nbytes",
                                        "dtype",  "device", "T",    "contiguous",
                                        "pinned", "real",   "imag"};
    for (int field = 0; field < LC_COUNT(names); field++) {
        lua_pushinteger(L, field);
        lua_setfield(L, -2, names[field]);
    }
}

static void push_shape(lua_State *L, lc_shape shape) {
    lua_createtable(L, shape.ndim, 0);
    for (int axis = 0; axis < shape.ndim; axis++) {
        lua_pushinteger(L, shape.extents[axis]);
        lua_rawseti(L, -2, axis + 1);
    }
}

static void push_field(lua_State *L, const lc_array *array, lua_Integer field) {
    switch (field) {
    case SHAPE: push_shape(L, array->shape); break;
    case NDIM: lua_pushinteger(L, array->shape.ndim); break;
    case SIZE: lua_pushinteger(L, lc_array_size(array)); break;
    case NBYTES: lua_pushinteger(L, lc_array_bytes(array)); break;
    case DTYPE: lua_pushstring(L, lc_dtype_name(array->dtype)); break;
    case DEVICE: lua_pushstring(L, lc_device_name(array->device)); break;
    case CONTIGUOUS: lua_pushboolean(L, lc_array_is_contiguous(array)); break;
    case PINNED:
        lcb_check_open(L);
        lua_pushboolean(L, array->buffer->pinned_for != LC_CPU);
        break;
    case REAL: lcb_push_part(L, false); break;
    case IMAGINARY: lcb_push_part(L, true); break;
    default: lcb_check(L, lc_view_transpose(lcb_push_view(L, 1), NULL));
    }
}

// Narrows `array` by the `count` indexes that follow it on the stack.
static lc_array *apply_indexes(lua_State *L, lc_array *array, int count) {
    if (count > array->shape.ndim) {
        lcb_error(L, "%d index%s too many for shape %s", count, count == 1 ? " is" : "es are",
                  LC_SHAPE_TEXT(&array->shape));
    }
    for (int axis = 0; axis < count; axis++) {
        int64_t start = 0;
        lcb_check(L, lc_resolve_index(array, axis, lcb_integer(L, 2 + axis, "an index"), &start));
        lc_narrow_axis(array, axis, start, 1);
    }
    for (int axis = 0; axis < count; axis++) lc_drop_axis(array, 0);
    return array;
}

static int push_indexed(lua_State *L, lcb_array *handle, int count) {
    if (count < lcb_peek(L, handle)->shape.ndim) {
        apply_indexes(L, lcb_push_view(L, 1), count);
        return 1;
    }
    lc_array element = *lcb_live(L, handle);
    lc_scalar value;
    lcb_check(L, lc_read_element(lcb_context(L), apply_indexes(L, &element, count), &value));
    lcb_push_scalar(L, value);
    return 1;
}

int lcb_index(lua_State *L) {
    lcb_array *handle = lcb_array_at(L, 1, "argument 1");
    if (lua_type(L, 2) == LUA_TSTRING) {
        lua_settop(L, 2);
        if (lua_rawget(L, LCB_OWN) == LUA_TNUMBER) {
            push_field(L, lcb_peek(L, handle), lua_tointeger(L, -1));
        }
        return 1;
    }
    if (lcb_is_selector(L, 2)) return lcb_read_selection(L);
    const lc_shape *shape = &lcb_peek(L, handle)->shape;
    const int64_t index = lcb_integer(L, 2, "an index");
    if (shape->ndim > 0 && index > 0 && index - 1 == shape->extents[0]) return 0; // ends ipairs
    return push_indexed(L, handle, 1);
}

static int array_get(lua_State *L) {
    return push_indexed(L, lcb_array_at(L, 1, "argument 1"), lua_gettop(L) - 1);
}

static lc_status write_indexed(lua_State *L, lcb_array *handle, int count, int value) {
    lc_array target = *lcb_live(L, handle);
    apply_indexes(L, &target, count);
    const lc_input source = lcb_stored_value(L, value);
    if (source.array) return lc_assign(lcb_context(L), &target, source.array);
    return lc_fill(lcb_context(L), &target, source.scalar);
}

// Writes the value that follows `count` indexes, and returns the array.
static int store_indexed(lua_State *L, int count) {
    lcb_array *handle = lcb_array_at(L, 1, "argument 1");
    lua_settop(L, count + 2);
    lcb_array *from_table = lcb_convert_stored_table(L, count + 2, handle);
    LCB_RUN_OR_DEFER(L, false, write_indexed(L, handle, count, count + 2));
    if (from_table) lcb_free(L, from_table);
    lua_settop(L, 1);
    return 1;
}

static int array_set(lua_State *L) { return store_indexed(L, (int)lc_max(lua_gettop(L) - 2, 0)); }
static int array_assign(lua_State *L) { return store_indexed(L, 0); }

static int array_fill(lua_State *L) {
    lcb_scalar(L, 2, "the value");
    return store_indexed(L, 0);
}

static int array_newindex(lua_State *L) {
    if (lcb_is_selector(L, 2)) return lcb_write_selection(L);
    if (lua_type(L, 2) != LUA_TSTRING) return store_indexed(L, 1);
    const char *key = lua_tostring(L, 2);
    const bool imaginary = strcmp(key, "imag") == 0;
    if (!imaginary && strcmp(key, "real") != 0) {
        lcb_error(L, "cannot set field '%.60s' of an array", key);
    }
    const lc_dtype dtype = lcb_peek(L, lcb_array_at(L, 1, "argument 1"))->dtype;
    if (imaginary && !lc_is_complex(dtype)) {
        lcb_error(L, "an array of %s has no imaginary parts to set", lc_dtype_name(dtype));
    }
    lcb_push_part(L, imaginary);
    lua_replace(L, 1);
    lua_remove(L, 2);
    return store_indexed(L, 0);
}

static int array_length(lua_State *L) {
    const lc_shape *shape = &lcb_peek(L, lcb_array_at(L, 1, "argument 1"))->shape;
    if (shape->ndim == 0) lcb_error(L, "a 0-d array has no length (item reads its value)");
    lua_pushinteger(L, shape->extents[0]);
    return 1;
}

static int array_item(lua_State *L) {
    lc_array element = *lcb_live(L, lcb_array_at(L, 1, "argument 1"));
    if (lc_array_size(&element) != 1) {
        lcb_error(L, "want an array of one element, got shape %s", LC_SHAPE_TEXT(&element.shape));
    }
    element.shape.ndim = 0;
    lc_scalar value;
    lcb_check(L, lc_read_element(lcb_context(L), &element, &value));
    lcb_push_scalar(L, value);
    return 1;
}

const lcb_function lcb_array_functions[] = {
    {"free", array_free, LCB_BOTH, 0},
    {"get", array_get, LCB_BOTH, 0},
    {"set", array_set, LCB_BOTH, 0},
    {"assign", array_assign, LCB_BOTH, 0},
    {"fill", array_fill, LCB_BOTH, 0},
    {"item", array_item, LCB_BOTH, 0},
    {"is_array", is_array, LCB_FUNCTION, 0},
    {"is_freed", is_freed, LCB_INTERNAL, 0},
    {"__gc", array_finalize, LCB_METAMETHOD, 0},
    {"__close", array_free, LCB_METAMETHOD, 0},
    {"__newindex", array_newindex, LCB_METAMETHOD, 0},
    {"__len", array_length, LCB_METAMETHOD, 0},
    {0},
};
