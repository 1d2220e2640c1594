#include "ops/kernel/kernel.h"

#include "runtime/backend.h"
#include "runtime/trace.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

void lc_describe_grid(const lc_launch_plan *plan, lc_cost *cost) {
    cost->blocks = (int64_t)plan->grid[0] * plan->grid[1] * plan->grid[2];
    cost->threads = (int64_t)plan->block[0] * plan->block[1] * plan->block[2];
}

static void describe(const void *work, lc_cost *cost) {
    const lc_launch_job *job = work;
    lc_name_cost(cost, job->kernel->name);
    cost->bytes = (double)job->bytes;
    cost->code = job->kernel;
    if (!job->kernel->on_cpu) lc_describe_grid(&job->plan, cost);
}

// Each launch says which of its arrays it writes.
static const lc_job_type launch_type = {
    .name = "kernel",
    .size = sizeof(lc_launch_job),
    .cost = describe,
    .on_cpu = lc_cpu_launch,
    .on_gpu = LC_IF_CUDA(lc_cuda_launch),
    .is_users = true,
};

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

// The dtype of a signature's class and size; float64 for a pair that names none.
static lc_dtype decode_dtype(int class, int size) {
    static const lc_kind kinds[] = {LC_BOOLEAN, LC_SIGNED, LC_UNSIGNED, LC_FLOAT};
    enum { BFLOAT16_CLASS = 4, COMPLEX_CLASS };
    if (class == BFLOAT16_CLASS) return LC_BFLOAT16;
    if (class >= COMPLEX_CLASS) return size == sizeof(float) ? LC_COMPLEX64 : LC_COMPLEX128;
    for (lc_dtype dtype = 0; dtype < LC_DTYPE_COUNT; dtype++) {
        const bool fits = lc_dtype_kind(dtype) == kinds[class] && lc_dtype_size(dtype) == size;
        if (fits && dtype != LC_BFLOAT16) return dtype;
    }
    return LC_FLOAT64;
}

lc_parameter lc_decode_parameter(int code) {
    return (lc_parameter){.kind = (lc_parameter_kind)(code % 10),
                          .dtype = decode_dtype(code / 10 % 10, code / 100 % 10),
                          .is_const = code / 1000 % 10,
                          .alignment = code / 10000};
}

lc_status lc_add_parameter(lc_kernel *kernel, int code) {
    if (kernel->parameter_count == LC_MAX_PARAMETERS) {
        return LC_FAIL(LC_INVALID, "kernel '%s' has more than %d parameters", kernel->name,
                       LC_MAX_PARAMETERS);
    }
    kernel->parameters[kernel->parameter_count++] = lc_decode_parameter(code);
    if (code % 10 != LC_PARAMETER_UNSUPPORTED) return LC_OK;
    return LC_FAIL(
        LC_INVALID,
        "parameter %d of kernel '%s' is neither a number nor a pointer; pass its fields one by one",
        kernel->parameter_count, kernel->name);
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

lc_status lc_check_argument_count(const lc_kernel *kernel, int count) {
    if (count == kernel->parameter_count) return LC_OK;
    return LC_FAIL(LC_INVALID, "kernel '%s' takes %d argument%s, got %d", kernel->name,
                   kernel->parameter_count, kernel->parameter_count == 1 ? "" : "s", count);
}

// Checks an argument against its parameter, and writes it as that takes it.
static lc_status pass_number(const lc_parameter *parameter, const lc_input *argument,
                             uint64_t *word) {
    const char *dtype = lc_dtype_name(parameter->dtype);
    if (argument->array) return LC_FAIL(LC_INVALID, "want a number (%s), got an array", dtype);
    const lc_scalar value = argument->scalar;
    if (value.kind == LC_COMPLEX) {
        return LC_FAIL(LC_INVALID, "want a number (%s), got a complex one (pass .real and .imag)",
                       dtype);
    }
    if (value.kind == LC_BOOLEAN && parameter->dtype != LC_BOOL) {
        return LC_FAIL(LC_INVALID, "want a number (%s), got a boolean", dtype);
    }
    if (value.kind == LC_FLOAT && !lc_is_float(parameter->dtype) &&
        value.real != floor(value.real)) {
        return LC_FAIL(LC_INVALID, "want an integer (%s), got %.14g", dtype, value.real);
    }
    return lc_scalar_store(parameter->dtype, word, value);
}

// A complex array passes for pairs of its parts: float2 and double2, which cuComplex.h's types are.
static bool takes_dtype(const lc_parameter *parameter, lc_dtype dtype) {
    const bool takes_pairs = parameter->alignment == lc_dtype_size(dtype);
    return dtype == parameter->dtype || (takes_pairs && lc_part_dtype(dtype) == parameter->dtype);
}

// `device` is where the launch runs; for a GPU's kernel, LC_CPU while that is open.
static lc_status pass_array(const lc_parameter *parameter, const lc_array *array, bool on_cpu,
                            lc_device *device, uint64_t *word) {
    const bool typed = parameter->kind == LC_PARAMETER_ARRAY;
    const char *dtype = typed ? lc_dtype_name(parameter->dtype) : "any dtype";
    if (!array) return LC_FAIL(LC_INVALID, "want an array of %s, got a number or boolean", dtype);
    if (typed && !takes_dtype(parameter, array->dtype)) {
        return LC_FAIL(LC_INVALID, "want an array of %s, got one of %s (convert it with astype)",
                       dtype, lc_dtype_name(array->dtype));
    }
    if (on_cpu && array->device != LC_CPU) {
        return LC_FAIL(LC_INVALID, "want an array on cpu, got one on %s (use copy_to_host)",
                       lc_device_name(array->device));
    }
    if (*device == LC_CPU) *device = array->device;
    if (!on_cpu && (array->device == LC_CPU || array->device != *device)) {
        return LC_FAIL(LC_INVALID, "want an array on %s, got one on %s (move it with to_device)",
                       *device == LC_CPU ? "a GPU" : lc_device_name(*device),
                       lc_device_name(array->device));
    }
    if (!lc_array_is_contiguous(array)) {
        return LC_FAIL(LC_INVALID, "want a contiguous array, got a strided view (use copy)");
    }
    if ((uintptr_t)array->data & (uintptr_t)(parameter->alignment - 1)) {
        return LC_FAIL(LC_INVALID, "want an array aligned to %d bytes, got a view that is not",
                       parameter->alignment);
    }
    *word = (uintptr_t)array->data;
    return parameter->is_const ? LC_OK : lc_check_writable(array);
}

lc_status lc_launch(lc_context *context, const lc_kernel *kernel, const lc_launch_plan *plan,
                    const lc_input *arguments, lc_scalar *result) {
    lc_launch_job job;
    job.kernel = kernel;
    job.plan = *plan;
    job.bytes = 0;
    job.result = NULL;
    const lc_array *arrays[LC_MAX_PARAMETERS];
    lc_command command = {&launch_type, plan->device, &job, .arrays = arrays};
    for (int i = 0; i < kernel->parameter_count; i++) {
        const lc_parameter *parameter = &kernel->parameters[i];
        const lc_status status = parameter->kind == LC_PARAMETER_NUMBER
                                     ? pass_number(parameter, &arguments[i], &job.arguments[i])
                                     : pass_array(parameter, arguments[i].array, kernel->on_cpu,
                                                  &command.device, &job.arguments[i]);
        if (status != LC_OK) {
            return LC_FAIL(status, "argument %d of kernel '%s': %s", i + 1, kernel->name,
                           lc_message());
        }
        if (!arguments[i].array) continue;
        job.bytes += lc_array_bytes(arguments[i].array);
        command.written |= (uint64_t)!parameter->is_const << command.array_count;
        arrays[command.array_count++] = arguments[i].array;
    }
    if (!kernel->on_cpu) {
        if (command.device == LC_CPU) LC_TRY(lc_find_gpu(0, &command.device));
        if (!plan->grid[0] || !plan->grid[1] || !plan->grid[2]) {
            return lc_submit_empty(context, &command);
        }
    }
    if (!kernel->returns) return lc_submit(context, &command);
    uint64_t returned = 0;
    job.result = &returned;
    LC_TRY(lc_check_not_recording(context));
    LC_TRY(lc_submit(context, &command));
    lc_note_read(context, kernel->result.dtype);
    *result = lc_scalar_load(kernel->result.dtype, &returned);
    return LC_OK;
}
