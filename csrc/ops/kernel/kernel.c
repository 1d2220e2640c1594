#include "ops/kernel/kernel.h"

#include "runtime/backend.h"
#include "runtime/exchange.h"
#include "runtime/trace.h"

#include <inttypes.h>

void lc_describe_grid(const lc_launch_plan *plan, lc_cost *cost) {
    cost->blocks = (int64_t)plan->grid[0] * plan->grid[1] * plan->grid[2];
    cost->threads = (int64_t)plan->block[0] * plan->block[1] * plan->block[2];
}

lc_status lc_compile_kernel(lc_context *context, bool for_cpu, const lc_kernel_source *source,
                            const lc_kernel **kernel) {
    LC_SPAN(span, context, LC_PHASE_COMPILATION, LC_CPU, .cost.name = "compile and load");
    lc_compiler *compile = for_cpu ? lc_cpu_compile : LC_IF_CUDA(lc_cuda_compile);
    if (!compile) return lc_backend_of(LC_FIRST_GPU)->count(&(int){0}); // which says why not
    bool compiled = false;
    LC_TRY(compile(source, kernel, &compiled));
    context->counters.compilations += compiled;
    return LC_OK;
}

lc_status lc_borrow_variable(lc_context *context, const lc_kernel *kernel, const char *name,
                             lc_device device, lc_array *array) {
    __typeof__(&lc_cuda_find_variable) const find = LC_IF_CUDA(lc_cuda_find_variable);
    if (!find || !kernel->module) return LC_FAIL(LC_INVALID, "only a CUDA kernel has variables");
    LC_TRY(find(context, kernel, name, device, array));
    kernel->module->lends_variables = true;
    return lc_borrow(context, array, (lc_lender){0}); // modules stay loaded
}

static int64_t along(const lc_shape *size, int axis) {
    return axis < size->ndim ? size->extents[axis] : 1;
}

// Fails unless a grid or a block has up to three extents, each in range.
static lc_status check_size(const char *what, const lc_shape *size, int64_t least,
                            const int64_t most[3]) {
    if (size->ndim > 3) {
        return LC_FAIL(LC_INVALID, "%s %s has more than 3 dimensions", what, LC_SHAPE_TEXT(size));
    }
    for (int axis = 0; axis < size->ndim; axis++) {
        if (size->extents[axis] >= least && size->extents[axis] <= most[axis]) continue;
        return LC_FAIL(LC_INVALID, "%s %s is out of range: its %c must be %" PRId64 " to %" PRId64,
                       what, LC_SHAPE_TEXT(size), "xyz"[axis], least, most[axis]);
    }
    return LC_OK;
}

static lc_shape default_block(const lc_kernel *kernel, int ndim) {
    const int64_t threads = lc_min(256, kernel->max_threads);
    if (ndim == 1 || threads < 32) return (lc_shape){1, {threads}};
    return (lc_shape){2, {32, threads / 32}};
}

lc_status lc_plan_launch(const lc_kernel *kernel, const lc_launch_config *config,
                         lc_launch_plan *plan) {
    static const int64_t most_blocks[3] = {INT32_MAX, 65535, 65535};
    static const int64_t most_in_block[3] = {1024, 1024, 64};
    static const int64_t most_threads[3] = {INT64_MAX, INT64_MAX, INT64_MAX};
    const bool by_threads = config->threads.ndim > 0;
    if (by_threads ? config->grid.ndim > 0 : config->grid.ndim == 0 || config->block.ndim == 0) {
        return LC_FAIL(LC_INVALID,
                       "a launch takes either {threads = ...} or {grid = ..., block = ...}");
    }
    const lc_shape block =
        config->block.ndim ? config->block : default_block(kernel, config->threads.ndim);
    LC_TRY(check_size("block", &block, 1, most_in_block));
    if (lc_shape_size(&block) > kernel->max_threads) {
        return LC_FAIL(LC_INVALID, "block %s is too large: kernel '%s' allows %d threads a block",
                       LC_SHAPE_TEXT(&block), kernel->name, kernel->max_threads);
    }
    lc_shape grid = config->grid;
    if (by_threads) {
        LC_TRY(check_size("threads", &config->threads, 0, most_threads));
        grid.ndim = config->threads.ndim;
        for (int axis = 0; axis < grid.ndim; axis++) {
            grid.extents[axis] = lc_ceil_div(config->threads.extents[axis], along(&block, axis));
        }
    }
    LC_TRY(check_size("grid", &grid, by_threads ? 0 : 1, most_blocks));
    if (config->shared_bytes < 0 || config->shared_bytes > INT32_MAX) {
        return LC_FAIL(LC_INVALID, "shared = %" PRId64 " bytes is out of range",
                       config->shared_bytes);
    }
    plan->cluster = 0;
    for (int axis = 0; axis < 3; axis++) {
        plan->grid[axis] = (uint32_t)along(&grid, axis);
        plan->block[axis] = (uint32_t)along(&block, axis);
    }
    plan->shared_bytes = (uint32_t)config->shared_bytes;
    plan->device = config->device;
    return LC_OK;
}
