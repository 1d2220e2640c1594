// The user's kernels: compiled once a source, loaded once a GPU, and kept for the process's life.
#include "base/lock.h"
#include "cuda/queue.h"
#include "ops/kernel/cuda_inspect.h"
#include "ops/kernel/cuda_signature.h"

#include <string.h>

// With no GPU a kernel is still compiled, so that its mistakes show.
enum { ARCH_WITH_NO_GPU = 90, DEFAULT_SHARED_BYTES = 48 * 1024 };

typedef struct program {
    lc_module base;
    lc_text key, binary;
    CUmodule modules[LC_MAX_DEVICES];
    struct program *next;
} program;

typedef struct user_kernel {
    lc_kernel base;
    lc_text strings; // the name, the source and the options, each zero-terminated
    int option_count;
    _Atomic(CUfunction) functions[LC_MAX_DEVICES];
    CUmodule modules[LC_MAX_DEVICES]; // each is set before its function
    struct user_kernel *next;
} user_kernel;

static program *programs;
static user_kernel *kernels;

static const char *next_string(const char *string) { return string + strlen(string) + 1; }

// With no `found`, it only fills the disk cache.
static lc_status find_program(const lc_compile_request *request, program **found, bool *compiled) {
    LC_SCOPED_TEXT key = {0};
    LC_SCOPED_TEXT binary = {0};
    if (!found) return lc_compile_with_short_types(request, &binary, compiled);
    LC_TRY(lc_compile_key(request, &key));
    for (*found = programs; request->cacheable && *found; *found = (*found)->next) {
        if (lc_text_equal(&(*found)->key, &key)) return LC_OK;
    }
    LC_TRY(lc_compile_with_short_types(request, &binary, compiled));
    *found = malloc(sizeof **found);
    if (!*found) return LC_NO_HOST_MEMORY;
    **found = (program){.key = key, .binary = binary, .next = programs};
    programs = *found;
    key = binary = (lc_text){0};
    return LC_OK;
}

// `options` gets the source's.
static lc_kernel_source source_of(const user_kernel *kernel, const char **options) {
    const char *text = next_string(kernel->base.name);
    for (int i = 0; i < kernel->option_count; i++) {
        options[i] = next_string(i ? options[i - 1] : text);
    }
    return (lc_kernel_source){text, kernel->base.name, options, kernel->option_count, false};
}

// Asks for two expressions a name: the kernel, and its signature.
static lc_status compile_names(const user_kernel *kernel, int arch, const char *names, int count,
                               program **found, bool *compiled) {
    const char *options[kernel->option_count + 2];
    const char *expressions[2 * count];
    const lc_kernel_source source = source_of(kernel, options);
    options[kernel->option_count] = "--pre-include=kernels/signature.cuh";
    options[kernel->option_count + 1] = "--ptxas-options=-v";

    LC_SCOPED_TEXT text = {0};
    for (int i = 0; i < count; i++, names = next_string(names)) {
        lc_text_format(&text, "%s%c&lc_describe<lc_signature<decltype(%s)>::lc_type>%c", names, 0,
                       names, 0);
    }
    LC_TRY(lc_text_check(&text));
    for (int i = 0; i < 2 * count; i++) {
        expressions[i] = i ? next_string(expressions[i - 1]) : text.data;
    }
    const lc_compile_request request = {source.text,
                                        options,
                                        expressions,
                                        kernel->option_count + 2,
                                        2 * count,
                                        arch,
                                        .cacheable = !lc_reads_own_files(&source, NULL)};
    return find_program(&request, found, compiled);
}

static void explain_failure(const user_kernel *kernel, const char *names, int count, bool listed) {
    // NVRTC puts the expressions in a file of this name, after the user's.
    const char *own_error = strstr(lc_message(), "__nv_name_map");
    const char *error = strstr(lc_message(), "error");
    if (listed || !own_error || (error && error < own_error)) {
        lc_set_message("kernel '%s' does not compile:\n%s", kernel->base.name, lc_message());
        return;
    }
    LC_SCOPED_TEXT list = {0};
    for (int i = 0; i < count; i++, names = next_string(names)) {
        lc_text_format(&list, "%s'%s'", i ? ", " : "; it has ", names);
    }
    const bool is_instance = strchr(kernel->base.name, '<'); // then the log tells what does not fit
    lc_set_message("the source has no __global__ function '%s'%s%s%s", kernel->base.name,
                   list.data ? list.data : "", is_instance ? "\n" : "",
                   is_instance ? lc_message() : "");
}

// Compiles with all the source's kernels named, if this is one of them, so that they share the
// result. `expression` is this kernel's place among the lowered names.
static lc_status compile_for(const user_kernel *kernel, int arch, program **found, int *expression,
                             bool *compiled) {
    LC_SCOPED_TEXT names = {0};
    const int count = lc_scan_kernel_names(next_string(kernel->base.name), &names);
    int place = 0;
    for (const char *name = names.data; place < count && strcmp(name, kernel->base.name) != 0;
         place++) {
        name = next_string(name);
    }
    *expression = 2 * place;
    if (place < count && count > 1 &&
        compile_names(kernel, arch, names.data, count, found, compiled) == LC_OK) {
        return LC_OK;
    }
    *expression = 0;
    const lc_status status = compile_names(kernel, arch, kernel->base.name, 1, found, compiled);
    if (status == LC_INVALID) explain_failure(kernel, names.data, count, place < count);
    return status;
}

static lc_status load(user_kernel *kernel, lc_device device, program *from, int expression) {
    lc_gpu *gpu = lc_gpu_of(device);
    LC_ENTER(gpu);
    if (!from->modules[device]) {
        LC_TRY(LC_DRIVER(gpu, cuModuleLoadData, &from->modules[device],
                         lc_binary_image(&from->binary)));
    }
    CUfunction function = NULL;
    LC_TRY(LC_DRIVER(gpu, cuModuleGetFunction, &function, from->modules[device],
                     lc_binary_lowered_name(&from->binary, expression)));
    lc_kernel *base = &kernel->base;
    if (device == lc_usual_gpu()) {
        LC_TRY(LC_DRIVER(gpu, cuFuncGetAttribute, &base->registers, CU_FUNC_ATTRIBUTE_NUM_REGS,
                         function));
        LC_TRY(LC_DRIVER(gpu, cuFuncGetAttribute, &base->shared_bytes,
                         CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function));
        LC_TRY(LC_DRIVER(gpu, cuFuncGetAttribute, &base->spilled_bytes,
                         CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function));
        LC_TRY(LC_DRIVER(gpu, cuFuncGetAttribute, &base->max_threads,
                         CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
    }
    kernel->modules[device] = from->modules[device];
    kernel->functions[device] = function;
    return LC_OK;
}

int lc_cuda_arch(lc_device device) {
    int gpus = 0;
    (void)lc_cuda_count(&gpus);
    return gpus ? lc_gpu_of(device)->hardware.arch : ARCH_WITH_NO_GPU;
}

static lc_status prepare(user_kernel *kernel, const lc_kernel_source *source, bool *compiled) {
    int gpus = 0;
    int expression = 0;
    (void)lc_cuda_count(&gpus);
    program *found = NULL;
    LC_TRY(compile_for(kernel, lc_cuda_arch(lc_usual_gpu()), &found, &expression, compiled));
    const char *signature = lc_binary_lowered_name(&found->binary, expression + 1);
    if (!source->is_generated) LC_TRY(lc_parse_signature(signature, &kernel->base));
    LC_TRY(lc_inspect_structs(source, lc_cuda_arch(lc_usual_gpu()), &kernel->base, compiled));
    kernel->base.module = &found->base;
    lc_parse_resources(lc_binary_log(&found->binary),
                       lc_binary_lowered_name(&found->binary, expression), &kernel->base);
    return gpus ? load(kernel, lc_usual_gpu(), found, expression) : LC_OK;
}

static lc_status join_strings(const lc_kernel_source *source, lc_text *strings) {
    lc_text_format(strings, "%s%c%s%c", source->name, 0, source->text, 0);
    for (int i = 0; i < source->option_count; i++) {
        lc_text_format(strings, "%s%c", source->options[i], 0);
    }
    return lc_text_check(strings);
}

void lc_cuda_compile_ahead(const lc_kernel_source *source) {
    LC_SCOPED_TEXT strings = {0};
    if (lc_reads_own_files(source, NULL) || join_strings(source, &strings) != LC_OK) return;
    const user_kernel kernel = {{.name = strings.data}, .option_count = source->option_count};
    int expression = 0;
    bool compiled = false;
    (void)compile_for(&kernel, lc_cuda_arch(lc_usual_gpu()), NULL, &expression, &compiled);
}

static lc_status find_kernel(const lc_kernel_source *source, const lc_kernel **found,
                             bool *compiled) {
    LC_SCOPED_TEXT strings = {0};
    LC_TRY(join_strings(source, &strings));
    for (const user_kernel *known = lc_reads_own_files(source, NULL) ? NULL : kernels; known;
         known = known->next) {
        *found = &known->base;
        if (lc_text_equal(&known->strings, &strings)) return LC_OK;
    }
    user_kernel *kernel = malloc(sizeof *kernel);
    if (!kernel) return LC_NO_HOST_MEMORY;
    *kernel = (user_kernel){{.name = strings.data, .max_threads = 1024},
                            strings,
                            source->option_count,
                            .next = kernels};
    const lc_status status = prepare(kernel, source, compiled);
    if (status != LC_OK) {
        lc_free_fields(&kernel->base);
        free(kernel);
        return status;
    }
    strings = (lc_text){0};
    kernels = kernel;
    *found = &kernel->base;
    return LC_OK;
}

lc_status lc_cuda_compile(const lc_kernel_source *source, const lc_kernel **kernel,
                          bool *compiled) {
    LC_LOCKED(LC_LOCK_USER_KERNELS);
    return find_kernel(source, kernel, compiled);
}

static lc_status load_on_another_gpu(lc_context *context, user_kernel *kernel, lc_device device) {
    program *found = NULL;
    int expression = 0;
    bool compiled = false;
    LC_LOCKED(LC_LOCK_USER_KERNELS);
    LC_TRY(compile_for(kernel, lc_cuda_arch(device), &found, &expression, &compiled));
    context->counters.compilations += compiled;
    return load(kernel, device, found, expression);
}

// Sets the address of an array that has the variable's size.
static lc_status locate(const user_kernel *kernel, const char *name, const char *lowered,
                        lc_array *array) {
    lc_gpu *gpu = lc_gpu_of(array->device);
    LC_ENTER(gpu);
    CUdeviceptr address = 0;
    size_t bytes = 0;
    const CUresult result =
        lc_driver.cuModuleGetGlobal(&address, &bytes, kernel->modules[array->device], lowered);
    if (result != CUDA_ERROR_NOT_FOUND) LC_TRY(lc_cuda_check(gpu, result, "cuModuleGetGlobal"));
    if (result == CUDA_ERROR_NOT_FOUND || (int64_t)bytes < lc_array_bytes(array)) {
        return LC_FAIL(LC_INVALID,
                       "kernel '%s' was compiled without variable '%s', as happens to an unused "
                       "one that is static or const",
                       kernel->base.name, name);
    }
    array->data = (char *)address;
    return LC_OK;
}

lc_status lc_cuda_find_variable(lc_context *context, const lc_kernel *kernel, const char *name,
                                lc_device device, lc_array *array) {
    user_kernel *own = (user_kernel *)kernel;
    const char *options[own->option_count + 1];
    const lc_kernel_source source = source_of(own, options);
    const int arch = lc_cuda_arch(device == LC_CPU ? lc_usual_gpu() : device);
    LC_SCOPED_TEXT lowered = {0};
    bool compiled = false;
    LC_TRY(lc_inspect_variable(&source, arch, name, array, &lowered, &compiled));
    context->counters.compilations += compiled;
    if (device == LC_CPU) LC_TRY(lc_find_usual_gpu(&device));
    if (!own->functions[device]) LC_TRY(load_on_another_gpu(context, own, device));
    array->device = device;
    return locate(own, name, lowered.data, array);
}

lc_status lc_cuda_launch_plan(const lc_queue *queue, const lc_kernel *kernel,
                              const lc_launch_plan *plan, void **arguments) {
    user_kernel *own = (user_kernel *)kernel;
    if (!own->functions[queue->device]) {
        LC_TRY(load_on_another_gpu(queue->context, own, queue->device));
    }
    CUfunction function = own->functions[queue->device];
    if ((int64_t)plan->shared_bytes + kernel->shared_bytes > DEFAULT_SHARED_BYTES) {
        const int most = queue->gpu->most_shared_bytes - kernel->shared_bytes;
        if (plan->shared_bytes > (uint32_t)most) {
            return LC_FAIL(LC_INVALID, "shared = %u bytes is too much: %s allows kernel '%s' %d",
                           plan->shared_bytes, lc_device_name(queue->device), kernel->name, most);
        }
        LC_TRY(LC_DRIVER(queue->gpu, cuFuncSetAttribute, function,
                         CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most));
    }
    queue->context->counters.launches++;
    CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                 .value.clusterDim = {plan->cluster, 1, 1}};
    const CUlaunchConfig config = {.gridDimX = plan->grid[0],
                                   .gridDimY = plan->grid[1],
                                   .gridDimZ = plan->grid[2],
                                   .blockDimX = plan->block[0],
                                   .blockDimY = plan->block[1],
                                   .blockDimZ = plan->block[2],
                                   .sharedMemBytes = plan->shared_bytes,
                                   .hStream = queue->stream->handle,
                                   .attrs = &cluster,
                                   .numAttrs = plan->cluster > 0};
    LC_TRY(LC_DRIVER(queue->gpu, cuLaunchKernelEx, &config, function, arguments, NULL));
    atomic_store_explicit(&queue->gpu->last_user_kernel, kernel->name, memory_order_release);
    return LC_OK;
}

lc_status lc_cuda_launch(const lc_queue *queue, const void *work) {
    const lc_launch_job *job = work;
    void *arguments[LC_MAX_PARAMETERS];
    for (int i = 0; i < job->kernel->parameter_count; i++) {
        arguments[i] = (void *)(job->arguments + job->kernel->parameters[i].offset);
    }
    return lc_cuda_launch_plan(queue, job->kernel, &job->plan, arguments);
}

lc_status lc_cuda_occupancy(const lc_kernel *kernel, int threads, double *share) {
    enum { WARP = 32 };
    lc_gpu *gpu = lc_gpu_of(lc_usual_gpu());
    LC_ENTER(gpu);
    int blocks = 0;
    int most = 0;
    LC_TRY(LC_DRIVER(gpu, cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks,
                     ((const user_kernel *)kernel)->functions[lc_usual_gpu()], threads, 0));
    LC_TRY(LC_DRIVER(gpu, cuDeviceGetAttribute, &most,
                     CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, gpu->handle));
    *share = (double)(blocks * lc_round_up(threads, WARP)) / most;
    return LC_OK;
}
