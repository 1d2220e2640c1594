// Copies: to another dtype, to another device, and to and from Lua's own values.
#include "base/allowance.h"
#include "base/interrupt.h"
#include "bind/deferred.h"
#include "ops/copy/copy.h"
#include "runtime/backend.h"

#include <stdio.h>

// `out` and `async` are options' indexes.
static int push_copy(lua_State *L, lcb_array *from, lc_placement placement, int out, int async) {
    const bool is_async = async && lcb_boolean(L, async, "async");
    if (lcb_peek(L, from)->device == placement.device) {
        lcb_array *to = lcb_push_deferrable(L, out);
        LCB_RUN_OR_DEFER(L, true,
                         lc_copy(lcb_context(L), lcb_live(L, from), placement, lcb_live(L, to)));
        return 1;
    }
    lcb_array *to = lcb_push_result(L, out);
    LCB_RUN(L,
            lc_transfer(lcb_context(L), lcb_live(L, from), placement, is_async, lcb_live(L, to)));
    return 1;
}

// A copy keeps its source's dtype unless `dtype` or `like` says otherwise: `out` alone converts
// nothing.
static lc_placement copy_placement(lua_State *L, lcb_array *from, lcb_placing placing,
                                   lc_device device) {
    const lc_dtype dtype = lcb_peek(L, from)->dtype;
    lc_placement placement = lcb_placement(L, placing, lc_placed(dtype, device));
    if (!placing.dtype && !placing.like) placement.dtype = dtype;
    return placement;
}

// From an array or a nested table. `device` is the default.
static int push_on_device(lua_State *L, lcb_placing placing, lc_device device, int async) {
    lcb_array *from = lcb_to_array(L, 1);
    if (from) {
        return push_copy(L, from, copy_placement(L, from, placing, device), placing.out, async);
    }
    const lc_placement placement = lcb_placement(L, placing, lc_placed(LC_FLOAT64, device));
    const bool has_dtype = placing.dtype || placing.like || placing.out;
    lcb_push_from_table(L, 1, placing.out, placement,
                        has_dtype ? LCB_GIVEN_DTYPE : LCB_INFER_DTYPE);
    return 1;
}

static int array(lua_State *L) {
    if (lua_isnone(L, 1)) lua_pushnil(L);
    LCB_OPTIONS(options, L, 2, LCB_PLACING);
    lcb_array *from = lcb_to_array(L, 1);
    return push_on_device(L, LCB_PLACING_OF(options), from ? lcb_peek(L, from)->device : LC_CPU, 0);
}

static int copy(lua_State *L) {
    lcb_array *from = lcb_array_at(L, 1, "argument 1");
    LCB_OPTIONS(options, L, 2, out, pinned);
    const lcb_placing placing = {.out = options.out, .pinned = options.pinned};
    lc_placement placement = copy_placement(L, from, placing, LC_CPU);
    placement.device = from->array.device;
    return push_copy(L, from, placement, options.out, 0);
}

static int astype(lua_State *L) {
    lcb_array *from = lcb_array_at(L, 1, "argument 1");
    const lc_placement placement = lc_placed(lcb_dtype(L, 2), lcb_peek(L, from)->device);
    LCB_OPTIONS(options, L, 3, out);
    return push_copy(L, from, placement, options.out, 0);
}

static lc_device default_gpu(lua_State *L) {
    int gpus = 0;
    if (lc_backend_of(LC_FIRST_GPU)->count(&gpus) == LC_OK) return lc_usual_gpu();
    lcb_state *state = lcb_state_of(L);
    if (!state->told_of_no_gpu) {
        fprintf(stderr, "luacuda: no GPU, so to_device copies to the cpu: %s\n", lc_message());
    }
    state->told_of_no_gpu = true;
    return LC_CPU;
}

static int to_device(lua_State *L) {
    if (!lua_istable(L, 1)) lcb_array_at(L, 1, "argument 1");
    const bool options_second = lua_istable(L, 2);
    const bool named = !options_second && !lua_isnoneornil(L, 2);
    LCB_OPTIONS(options, L, options_second ? 2 : 3, LCB_PLACING, async);
    if (named && options.device) lcb_error(L, "the device is given twice");
    if (named) options.device = 2;
    const bool is_placed = options.device || options.like || options.out;
    const lc_device device = is_placed ? LC_CPU : default_gpu(L);
    return push_on_device(L, LCB_PLACING_OF(options), device, options.async);
}

static int copy_to_host(lua_State *L) {
    lcb_array *from = lcb_array_at(L, 1, "argument 1");
    LCB_OPTIONS(options, L, 2, out, dtype, pinned, async);
    const lcb_placing placing = {options.out, options.dtype, .pinned = options.pinned};
    lc_placement placement = copy_placement(L, from, placing, LC_CPU);
    placement.device = LC_CPU;
    return push_copy(L, from, placement, options.out, options.async);
}

// A contiguous copy on the CPU that no finalizer can reach, and so none can free.
static lcb_array *push_snapshot(lua_State *L, lcb_array *from) {
    const lc_placement placement = lc_placed(lcb_live(L, from)->dtype, LC_CPU);
    lcb_check(L, lc_check_not_recording(lcb_context(L)));
    lcb_array *snapshot = lcb_push_empty(L);
    LCB_RUN(L, lc_copy(lcb_context(L), lcb_live(L, from), placement, &snapshot->array));
    return snapshot;
}

static int tobytes(lua_State *L) {
    lcb_array *snapshot = push_snapshot(L, lcb_array_at(L, 1, "argument 1"));
    lua_pushlstring(L, snapshot->array.data, (size_t)lc_array_bytes(&snapshot->array));
    lcb_free(L, snapshot);
    return 1;
}

static void push_nested(lua_State *L, const lc_array *array, int depth, const char **next) {
    if (depth == array->shape.ndim) {
        lcb_push_scalar(L, lc_scalar_load(array->dtype, *next));
        *next += lc_dtype_size(array->dtype);
        return;
    }
    const int64_t extent = array->shape.extents[depth];
    lua_createtable(L, (int)lc_min(extent, INT32_MAX), 0);
    for (int64_t i = 1; i <= extent; i++) {
        if (lc_is_interrupted()) lcb_fail(L, LC_INTERRUPTED);
        push_nested(L, array, depth + 1, next);
        lua_rawseti(L, -2, i);
    }
}

static int totable(lua_State *L) {
    lcb_array *from = lcb_array_at(L, 1, "argument 1");
    const lc_shape *shape = &lcb_live(L, from)->shape;
    const double entry = lc_is_complex(from->array.dtype) ? 64 : 16; // with its userdata
    double bytes = 0;
    double tables = 1; // Lua takes 56 bytes a table
    for (int axis = 0; axis < shape->ndim; axis++) {
        bytes += tables * (56 + entry * (double)shape->extents[axis]);
        tables *= (double)shape->extents[axis];
    }
    if (bytes > (double)LC_GIB && bytes > (double)lc_host_memory()) {
        lcb_error(L, "a table of shape %s does not fit in memory", LC_SHAPE_TEXT(shape));
    }
    lcb_array *snapshot = push_snapshot(L, from);
    const char *next = snapshot->array.data;
    lc_note_read(lcb_context(L), snapshot->array.dtype);
    push_nested(L, &snapshot->array, 0, &next);
    lcb_free(L, snapshot);
    return 1;
}

const lcb_function lcb_copy_functions[] = {
    {"array", array, LCB_FUNCTION, 0},
    {"copy", copy, LCB_BOTH, 0},
    {"astype", astype, LCB_BOTH, 0},
    {"to_device", to_device, LCB_BOTH, 0},
    {"copy_to_host", copy_to_host, LCB_BOTH, 0},
    {"tobytes", tobytes, LCB_BOTH, 0},
    {"totable", totable, LCB_BOTH, 0},
    {0},
};
