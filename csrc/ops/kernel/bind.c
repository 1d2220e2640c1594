// The user's kernels as objects. lua/luacuda/kernel.lua puts `defines` in the source.
#include "ops/kernel/bind.h"

#include "bind/object.h"
#include "bind/options.h"
#include "runtime/backend.h"

#include <string.h>

typedef struct {
    const lc_kernel *kernel;
    lc_launch_plan plan;
    bool copies;
} bound_kernel;

static const lcb_type kernel_type;

static const lc_kernel *kernel_at(lua_State *L, int index) {
    return *(const lc_kernel **)lcb_object_at(L, index, &kernel_type);
}

void lcb_read_size(lua_State *L, int index, const char *what, lc_shape *size) {
    size->ndim = 0;
    if (!index) return;
    *size = lcb_shape(L, index, what);
    if (size->ndim == 0) lcb_error(L, "%s must be a number or {x, y, z}, got {}", what);
}

// From the kernel and the configuration after it.
static bound_kernel read_bound(lua_State *L) {
    bound_kernel bound = {.kernel = kernel_at(L, 1)};
    if (!lua_istable(L, 2)) {
        lcb_wrong(L, 2, "the configuration", "a table such as {threads = 1000}");
    }
    const int top = lua_gettop(L);
    LCB_OPTIONS(options, L, 2, device, grid, block, threads, shared, copy);
    lc_launch_config config;
    lcb_read_size(L, options.grid, "grid", &config.grid);
    lcb_read_size(L, options.block, "block", &config.block);
    lcb_read_size(L, options.threads, "threads", &config.threads);
    config.shared_bytes = options.shared ? lcb_integer(L, options.shared, "shared") : 0;
    config.device = options.device ? lcb_device(L, options.device) : LC_CPU;
    if (options.device && config.device == LC_CPU) {
        lcb_error(L, "a CUDA kernel cannot run on device 'cpu'");
    }
    bound.copies = options.copy && lcb_boolean(L, options.copy, "copy");
    lcb_check(L, lc_plan_launch(bound.kernel, &config, &bound.plan));
    lua_settop(L, top);
    return bound;
}

static lc_status try_launch(lua_State *L, const bound_kernel *bound, int first, lc_scalar *result) {
    const int count = lua_gettop(L) - first + 1;
    const lc_module *module = bound->kernel->module;
    lc_call call;
    LC_TRY(lc_start_call(&call, bound->kernel, &bound->plan, bound->copies, count));
    LC_TRY(lcb_pass_arguments(L, first, &call));
    if (module && module->lends_variables) LC_TRY(lcb_pass_variables(L, &call));
    return lc_finish_call(lcb_context(L), &call, result);
}

static int launch_with(lua_State *L, const bound_kernel *bound, int first) {
    lc_scalar result = lc_integer(0);
    LCB_RUN(L, try_launch(L, bound, first, &result));
    if (bound->kernel->returns) lcb_push_scalar(L, result);
    return bound->kernel->returns;
}

static int launch(lua_State *L) {
    const bound_kernel bound = read_bound(L);
    return launch_with(L, &bound, 3);
}

static int launch_bound(lua_State *L) { return launch_with(L, lua_touserdata(L, LCB_OWN), 1); }

static int push_bound(lua_State *L, bound_kernel bound) {
    *(bound_kernel *)lua_newuserdatauv(L, sizeof bound, 0) = bound;
    lcb_push_function(L, bound.kernel->on_cpu ? NULL : "launch", launch_bound);
    return 1;
}

static int bind(lua_State *L) { return push_bound(L, read_bound(L)); }

static int global(lua_State *L) { return lcb_push_variable(L, kernel_at(L, 1)); }

// A C function, as a Lua one. A library's path follows one that was only declared.
static int bind_native(lua_State *L) {
    const lc_kernel *kernel = kernel_at(L, 1);
    if (!lua_isnoneornil(L, 2)) {
        lcb_check(L, lc_cpu_link(kernel, lcb_string(L, 2, "library"), &kernel));
    }
    return push_bound(L, (bound_kernel){.kernel = kernel});
}

static int kernel_index(lua_State *L) {
    lua_settop(L, 2);
    lua_pushvalue(L, 2);
    if (lua_rawget(L, LCB_OWN) != LUA_TNIL) return 1;
    const lc_kernel *kernel = kernel_at(L, 1);
    if (lcb_is_key(L, "name")) {
        lua_pushstring(L, kernel->name);
    } else if (lcb_is_key(L, "registers")) {
        lua_pushinteger(L, kernel->registers);
    } else if (lcb_is_key(L, "shared")) {
        lua_pushinteger(L, kernel->shared_bytes);
    } else if (lcb_is_key(L, "spills")) {
        lua_pushinteger(L, kernel->spilled_bytes);
    } else {
        lua_pushnil(L);
    }
    return 1;
}

static int kernel_tostring(lua_State *L) {
    const lc_kernel *kernel = kernel_at(L, 1);
    lua_pushfstring(L, "kernel %s: %d registers, %d bytes of shared memory", kernel->name,
                    kernel->registers, kernel->shared_bytes);
    return 1;
}

static const luaL_Reg methods[] = {{"launch", launch},
                                   {"bind", bind},
                                   {"global", global},
                                   {"__index", kernel_index},
                                   {"__tostring", kernel_tostring},
                                   {0}};
static const lcb_type kernel_type = {"luacuda.kernel", "a kernel (call its methods with a colon)",
                                     sizeof(const lc_kernel *), methods};

void lcb_push_kernel(lua_State *L, const lc_kernel *kernel) {
    *(const lc_kernel **)lcb_push_object(L, &kernel_type) = kernel;
}

lc_kernel_source lcb_read_source(lua_State *L, int first,
                                 const char *options[LCB_MOST_COMPILER_OPTIONS]) {
    lc_kernel_source source = {.text = lcb_string(L, first, "the source"), .options = options};
    source.name = lcb_string(L, first + 1, "the kernel's name");
    if (!source.name[0] || strchr(source.name, '\n')) {
        lcb_wrong(L, first + 1, "the kernel's name", "a function's name");
    }
    source.option_count = lua_gettop(L) - first - 1;
    if (source.option_count > LCB_MOST_COMPILER_OPTIONS) {
        lcb_error(L, "at most %d options are allowed", LCB_MOST_COMPILER_OPTIONS);
    }
    for (int i = 0; i < source.option_count; i++) {
        options[i] = lcb_string(L, first + 2 + i, "each option");
    }
    return source;
}

static int compile_kernel(lua_State *L) {
    const char *options[LCB_MOST_COMPILER_OPTIONS];
    const lc_kernel_source source = lcb_read_source(L, 1, options);
    const lc_kernel *kernel = NULL;
    LCB_RUN(L, lc_compile_kernel(lcb_context(L), lua_tointeger(L, LCB_OWN), &source, &kernel));
    lcb_push_kernel(L, kernel);
    return 1;
}

// Takes a GPU's kernel and the threads in its block. Returns nothing if there is no GPU.
static int occupancy(lua_State *L) {
    const lc_kernel *kernel = kernel_at(L, 1);
    const int threads = (int)lcb_integer_in(L, 2, "the threads", 1, kernel->max_threads);
    lc_status (*const ask)(const lc_kernel *, int, double *) = LC_IF_CUDA(lc_cuda_occupancy);
    lc_device gpu = LC_CPU;
    double share = 0;
    if (!ask || kernel->on_cpu || lc_find_usual_gpu(&gpu) != LC_OK) return 0;
    lcb_check(L, ask(kernel, threads, &share));
    lua_pushnumber(L, share);
    return 1;
}

static int precompile(lua_State *L) {
    lc_hardware hardware = {0};
    if (lua_isnoneornil(L, 1)) {
        lc_device gpu = LC_CPU;
        if (lc_find_usual_gpu(&gpu) != LC_OK) {
            lcb_error(L, "name an architecture, such as 'sm_90': %s", lc_message());
        }
        lc_backend_of(gpu)->hardware(gpu, &hardware);
    } else {
        const char *name = lcb_string(L, 1, "the architecture");
        char *end = NULL;
        const long arch = strncmp(name, "sm_", 3) == 0 ? strtol(name + 3, &end, 10) : 0;
        if (arch <= 0 || arch > 9999 || *end) {
            lcb_wrong(L, 1, "the architecture", "a name such as 'sm_90'");
        }
        hardware.arch = (int)arch;
    }
    int count = 0;
    lcb_check(
        L,
        lc_backend_of(LC_FIRST_GPU)->precompile(hardware.arch, lua_tointeger(L, LCB_OWN), &count));
    lua_pushinteger(L, count);
    return 1;
}

const lcb_function lcb_kernel_functions[] = {
    {"kernel", compile_kernel, LCB_INTERNAL, false},
    {"native", compile_kernel, LCB_INTERNAL, true},
    {"bind_native", bind_native, LCB_INTERNAL, 0},
    {"compile_ahead", lcb_compile_ahead, LCB_INTERNAL, 0},
    {"occupancy", occupancy, LCB_INTERNAL, 0},
    {"precompile", precompile, LCB_FUNCTION, false},
    {"precompile_sample", precompile, LCB_INTERNAL, true},
    {0},
};
