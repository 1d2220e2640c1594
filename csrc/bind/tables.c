// Nested Lua tables into arrays.
#include "base/allowance.h"
#include "base/interrupt.h"
#include "bind/array.h"
#include "ops/copy/copy.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    lc_shape shape;
    int64_t position[LC_MAX_DIMS];
    const void *tables[LC_MAX_DIMS]; // those being read, from the outermost
    bool whole_only;
    unsigned kinds; // a bit for each kind of value so far
    lc_dtype dtype;
    char *next; // where the next value goes; NULL when only looking
} reader;

// "[2][3]", or "the table" for the outermost.
static lc_label place(const reader *self, int depth) {
    lc_label label = {"the table"};
    for (size_t i = 0, used = 0; i < (size_t)depth; i++) {
        used += (size_t)snprintf(label.text + used, sizeof label.text - used, "[%" PRId64 "]",
                                 self->position[i]);
    }
    return label;
}

static void refuse_cycle(lua_State *L, const reader *self, int depth) {
    for (int i = 0; i < depth; i++) {
        if (self->tables[i] == lua_topointer(L, -1)) {
            lcb_error(L, "the table contains itself at %s", place(self, depth).text);
        }
    }
}

// The first entry at each depth sets the shape, which the others must then have.
static void find_shape(lua_State *L, int index, reader *self) {
    for (lua_pushvalue(L, index); lua_istable(L, -1); lua_remove(L, -2)) {
        const int depth = self->shape.ndim;
        refuse_cycle(L, self, depth);
        if (depth == LC_MAX_DIMS) {
            lcb_error(L, "the table is nested too deep: an array has at most %d dimensions",
                      LC_MAX_DIMS);
        }
        self->tables[depth] = lua_topointer(L, -1);
        self->position[depth] = 1;
        self->shape.extents[self->shape.ndim++] = lcb_list_length(L, -1, place(self, depth).text);
        lua_rawgeti(L, -1, 1);
    }
    lua_pop(L, 1);
}

static void read_value(lua_State *L, reader *self, int depth) {
    lc_scalar value;
    if (!lcb_to_scalar(L, -1, &value)) {
        refuse_cycle(L, self, depth);
        if (lcb_to_array(L, -1)) {
            lcb_error(L, "%s is an array; cu.stack joins arrays", place(self, depth).text);
        }
        if (lua_istable(L, -1)) {
            lcb_error(L, "the table is ragged: %s is a table, where others hold numbers",
                      place(self, depth).text);
        }
        lcb_wrong(L, -1, depth ? place(self, depth).text : "argument 1",
                  depth ? "a number or a boolean" : "a table, a number or an array");
    }
    if (self->whole_only) lcb_integer(L, -1, "each index");
    if (!self->next) {
        self->kinds |= 1U << value.kind;
        return;
    }
    if (lc_scalar_store(self->dtype, self->next, value) != LC_OK) {
        lcb_error(L, "%s%s%s", lc_message(), depth ? " at " : "",
                  depth ? place(self, depth).text : "");
    }
    self->next += lc_dtype_size(self->dtype);
}

// Reads, and pops, the value at the top of the stack.
static void read_nested(lua_State *L, reader *self, int depth) {
    if (depth == self->shape.ndim) {
        read_value(L, self, depth);
        lua_pop(L, 1);
        return;
    }
    const int64_t extent = self->shape.extents[depth];
    if (!lua_istable(L, -1)) {
        lcb_error(L, "the table is ragged: %s is %s, where others are tables",
                  place(self, depth).text, lcb_describe(L, -1).text);
    }
    refuse_cycle(L, self, depth);
    if ((int64_t)lua_rawlen(L, -1) != extent) {
        lcb_error(L, "the table is ragged: %s has length %" PRId64 ", where the first has %" PRId64,
                  place(self, depth).text, (int64_t)lua_rawlen(L, -1), extent);
    }
    self->tables[depth] = lua_topointer(L, -1);
    for (self->position[depth] = 1; self->position[depth] <= extent; self->position[depth]++) {
        if (lc_is_interrupted()) lcb_fail(L, LC_INTERRUPTED);
        lua_rawgeti(L, -1, self->position[depth]);
        read_nested(L, self, depth + 1);
    }
    lua_pop(L, 1);
}

// Rows may be one table many times over, so a small table can describe an endless walk.
static void refuse_endless(lua_State *L, const lc_shape *shape) {
    lcb_check(L, lc_shape_check(shape, LC_FLOAT64));
    int64_t entries = 1;
    for (int axis = 0; axis < shape->ndim; axis++) entries *= lc_max(shape->extents[axis], 1);
    if (entries > LC_MIB && entries > lc_host_memory() / 8) {
        lcb_error(L, "a table of shape %s does not fit in memory", LC_SHAPE_TEXT(shape));
    }
}

lcb_array *lcb_push_from_table(lua_State *L, int index, int out, lc_placement placement,
                               lcb_table_reading reading) {
    luaL_checkstack(L, LC_MAX_DIMS + 8, "or not enough memory");
    reader self = {.whole_only = reading == LCB_WHOLE_NUMBERS};
    find_shape(L, index, &self);
    refuse_endless(L, &self.shape);
    if (reading == LCB_INFER_DTYPE) {
        lua_pushvalue(L, index);
        read_nested(L, &self, 0);
        placement.dtype = self.kinds ? lc_dtype_of_scalars(self.kinds) : LC_FLOAT64;
    }
    // A capture must record a copy, so that each replay starts from the same values.
    const bool in_place = placement.device == LC_CPU && !out && !lcb_context(L)->recording;
    lcb_array *host = lcb_push_empty(L);
    LCB_RUN(L, lc_result_prepare(lcb_context(L), &host->array, &self.shape,
                                 in_place ? placement : lc_placed(placement.dtype, LC_CPU)));
    self.dtype = placement.dtype;
    self.next = host->array.data;
    lua_pushvalue(L, index);
    read_nested(L, &self, 0);
    if (in_place) return host;
    lcb_array *result = lcb_push_result(L, out);
    LCB_RUN(L, lc_copy(lcb_context(L), &host->array, placement, lcb_live(L, result)));
    lcb_free(L, host);
    return result;
}
