// Launches of kernels made by cu.jit, and the list of this family's functions.
#include "ops/jit/bind.h"

#include "base/embedded.h"
#include "ops/elementwise/map.h"
#include "ops/kernel/bind.h"

#include <string.h>

// Both functions that read a launch take these.
enum { BY_KEY = 1, CONFIG, FIRST_ARGUMENT };

typedef struct {
    lcb_key key;
    lcb_values values;
    lc_shape space; // of indexes, or of blocks
    lc_launch_plan plan;
} launch;

static lcb_form read_blocks(lua_State *L, int grid, int block, launch *self) {
    static const lc_kernel any_kernel = {.name = "lua_kernel", .max_threads = 1024};
    lc_launch_config config = {0};
    lcb_read_size(L, grid, "grid", &config.grid);
    lcb_read_size(L, block, "block", &config.block);
    lcb_check(L, lc_plan_launch(&any_kernel, &config, &self->plan));
    lcb_form form = {.rank = 3};
    self->space.ndim = 3;
    for (int axis = 0; axis < 3; axis++) {
        self->space.extents[axis] = self->plan.grid[axis];
        form.block[axis] = (uint16_t)self->plan.block[axis];
        form.is_huge |= self->space.extents[axis] * form.block[axis] > LC_LARGEST_SMALL;
    }
    return form;
}

// `device` is the first array's, plus 1, or 0.
static lcb_form read_config(lua_State *L, int device, launch *self) {
    if (!lua_istable(L, CONFIG)) {
        lcb_wrong(L, CONFIG, "the configuration", "a table such as {threads = a.shape}");
    }
    LCB_OPTIONS(options, L, CONFIG, threads, grid, block, device);
    const int named = options.device ? (int)lcb_device(L, options.device) + 1 : device;
    if (device && named != device) {
        lcb_wrong(L, options.device, "device", "where the arrays are (see to_device)");
    }
    if (!options.threads == !(options.grid || options.block)) {
        lcb_error(L, "a launch takes either {threads = ...} or {grid = ..., block = ...}");
    }
    if (!options.threads) {
        lcb_form form = read_blocks(L, options.grid, options.block, self);
        form.device = (uint8_t)named;
        return form;
    }
    self->space = lcb_shape(L, options.threads, "threads");
    lcb_check(L, lc_shape_check(&self->space, LC_BOOL));
    return lcb_form_of_space(&self->space, named);
}

// False if an argument cannot be passed to a kernel.
static bool read_launch(lua_State *L, launch *self) {
    const int last = lua_gettop(L);
    int device = 0;
    self->values.count = 0;
    for (int index = FIRST_ARGUMENT; index <= last; index++) {
        if (!lcb_add_value(L, &self->values, index)) return false;
        const lc_input *input = &self->values.inputs[index - FIRST_ARGUMENT];
        self->key.codes[index - FIRST_ARGUMENT] = lc_code_of(input);
        if (input->array && !device) device = (int)input->array->device + 1;
    }
    self->key.form = read_config(L, device, self);
    return true;
}

static lc_status try_launch(lua_State *L, const launch *self, const lc_variant *variant) {
    lc_jit_call call;
    lcb_check_values(L, &self->values);
    if (self->key.form.block[0]) {
        lc_call_over_blocks(&call, variant, &self->plan);
    } else {
        LC_TRY(lc_call_over_space(&call, variant, &self->space));
    }
    for (int i = 0; i < self->values.count; i++) {
        LC_TRY(lc_call_add(&call, &self->values.inputs[i]));
    }
    return lc_call_submit(lcb_context(L), &call);
}

static int launch_known(lua_State *L) {
    launch self;
    if (!lua_istable(L, BY_KEY) || !read_launch(L, &self)) return 0;
    const lc_variant *variant =
        lcb_find_variant(L, BY_KEY, &self.key, self.values.count, &self.values);
    if (!variant) return 0;
    LCB_RUN(L, try_launch(L, &self, variant));
    lua_pushboolean(L, true);
    return 1;
}

static int launch_form(lua_State *L) {
    launch self;
    if (!read_launch(L, &self)) lcb_error(L, "too many arguments");
    lcb_push_form(L, &self.key.form);
    lcb_push_key(L, &self.key, self.values.count);
    lua_setfield(L, -2, "key");
    lua_newtable(L);
    for (int axis = 0; axis < self.space.ndim; axis++) {
        lua_pushinteger(L, self.space.extents[axis]);
        lua_rawseti(L, -2, axis + 1);
    }
    lua_setfield(L, -2, "extents");
    return 1;
}

static int embedded_header(lua_State *L) {
    const char *path = lcb_string(L, 1, "the path");
    const char *text = lc_kernel_file(path);
    if (!text) lcb_error(L, "no header '%s' is built in", path);
    lua_pushstring(L, text);
    return 1;
}

static int dtype_name(lua_State *L) {
    lua_pushstring(L, lc_dtype_name(lcb_dtype(L, 1)));
    return 1;
}

static int vector_level(lua_State *L) {
    const char *levels = lc_cpu_levels();
    lua_pushstring(L, lc_cpu_level_name());
    lua_pushlstring(L, levels, strcspn(levels, " "));
    return 2;
}

// coroutine.running, which a host may have left out while it runs coroutines of its own.
static int running(lua_State *L) {
    lua_pushthread(L);
    return 1;
}

const lcb_function lcb_jit_functions[] = {
    {"compile_variant", lcb_compile_variant, LCB_INTERNAL, 0},
    {"dtype_name", dtype_name, LCB_INTERNAL, 0},
    {"embedded_header", embedded_header, LCB_INTERNAL, 0},
    {"fused", lcb_fused, LCB_INTERNAL, 0},
    {"kernel_threads", lcb_kernel_threads, LCB_INTERNAL, 0},
    {"launch_form", launch_form, LCB_INTERNAL, 0},
    {"launch_known", launch_known, LCB_INTERNAL, 0},
    {"read_capture", lcb_read_capture, LCB_INTERNAL, 0},
    {"running", running, LCB_INTERNAL, 0},
    {"signature", lcb_signature, LCB_INTERNAL, 0},
    {"take_draw", lcb_take_draw, LCB_INTERNAL, 0},
    {"thread_random", lcb_thread_random, LCB_INTERNAL, 0},
    {"vector_level", vector_level, LCB_INTERNAL, 0},
    {0},
};
