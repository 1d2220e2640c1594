// The user's own kernels: what is known of one, and the checks before each launch.
#pragma once

#include "ops/result.h"

enum {
    LC_MAX_PARAMETERS = 64,
    LC_WORD_ARGUMENT_BYTES = 8 * LC_MAX_PARAMETERS,        // enough for numbers and pointers
    LC_MAX_ARGUMENT_BYTES = 4096 + LC_WORD_ARGUMENT_BYTES, // any GPU takes 4096, packed closer
};

typedef struct {
    const char *text, *name;
    const char *const *options; // for the compiler
    int option_count;
    bool is_generated; // by lua/luacuda/jit, whose launches need no signature
} lc_kernel_source;

typedef enum {
    LC_PARAMETER_NUMBER,
    LC_PARAMETER_ARRAY,
    LC_PARAMETER_ANY_ARRAY, // a pointer to void or to a struct
    LC_PARAMETER_UNSUPPORTED,
    LC_PARAMETER_BYTES, // a struct whose fields are not known, or a union
    LC_PARAMETER_STRUCT,
    LC_PARAMETER_LIST, // a C array in a struct
} lc_parameter_kind;

// A parameter, or a field of one.
typedef struct lc_parameter {
    lc_parameter_kind kind;
    lc_dtype dtype;
    bool is_const;
    int alignment;               // of an array's first element, in bytes
    int offset, size;            // in bytes, among a job's arguments or in its struct
    int count;                   // of a struct's fields, or of a list's elements
    struct lc_parameter *fields; // a list has one, for all its elements
} lc_parameter;

// What the kernels of one compilation have in common.
typedef struct {
    atomic_bool lends_variables; // some Lua state has an array over one
} lc_module;

// A backend's kernel starts with this. Kernels last as long as the process.
typedef struct lc_kernel {
    const char *name;
    int registers, shared_bytes, spilled_bytes, max_threads;
    bool on_cpu, returns; // a C function may return `result`
    lc_parameter result;
    lc_module *module; // NULL on the CPU
    int parameter_count, argument_bytes;
    lc_parameter parameters[LC_MAX_PARAMETERS];
} lc_kernel;

// Both take a code as kernels/signature.cuh describes it.
lc_parameter lc_decode_parameter(int code);
lc_status lc_add_parameter(lc_kernel *kernel, int code);
// Reads a struct's type as kernels/fields.cuh describes it, and steps past it. The parameter stays
// bytes if a field is of a type that cannot be passed.
lc_status lc_read_fields(lc_parameter *parameter, const int **numbers);
// For a kernel that is not kept after all.
void lc_free_fields(const lc_kernel *kernel);

static inline bool lc_is_aggregate(const lc_parameter *parameter) {
    return parameter->kind >= LC_PARAMETER_BYTES;
}

// Appends, each zero-terminated, the names of the kernels that are not templates, and counts them.
// It reads words and no more, so macros and namespaces can mislead it.
int lc_scan_kernel_names(const char *source, lc_text *names);

// Whether the compiler may read files of the user's, which can change behind a cache's back.
// `is_stable` tells whether a <header> is the compiler's own; NULL is for NVRTC, whose all are, and
// which links nothing.
typedef bool (*lc_header_test)(const char *name, int length);
bool lc_reads_own_files(const lc_kernel_source *source, lc_header_test is_stable);

// A size that was not given has 0 dimensions.
typedef struct {
    lc_shape grid, block, threads;
    int64_t shared_bytes;
    lc_device device; // LC_CPU leaves it to the arguments
} lc_launch_config;

typedef struct {
    uint32_t grid[3], block[3], shared_bytes;
    lc_device device;
    uint32_t cluster; // blocks along x that run together and reach each other's shared memory, or 0
} lc_launch_plan;

lc_status lc_compile_kernel(lc_context *context, bool for_cpu, const lc_kernel_source *source,
                            const lc_kernel **kernel);
lc_status lc_plan_launch(const lc_kernel *kernel, const lc_launch_config *config,
                         lc_launch_plan *plan);
void lc_describe_grid(const lc_launch_plan *plan, lc_cost *cost);

// Makes `array` one over a variable in the kernel's copy of its module on a GPU; LC_CPU stands for
// the first. Its dtype is uint8 if the variable's type has none.
lc_status lc_borrow_variable(lc_context *context, const lc_kernel *kernel, const char *name,
                             lc_device device, lc_array *array);

typedef struct {
    const lc_kernel *kernel;
    lc_launch_plan plan;
    int64_t bytes;                                     // of its arrays
    void *result;                                      // for what a C function returns
    _Alignas(8) char arguments[LC_MAX_ARGUMENT_BYTES]; // each starts a word
} lc_launch_job;

// Each device's part of lc_compile_kernel. `compiled` is set if no cache had the kernel.
typedef lc_status lc_compiler(const lc_kernel_source *source, const lc_kernel **kernel,
                              bool *compiled);
lc_compiler lc_cpu_compile;
lc_compiler lc_cuda_compile;

// Each leaves a kernel in the disk cache, and takes no lock, so that many can run at once. A
// failure is left for lc_compile_kernel to meet again and report.
void lc_cpu_compile_ahead(const lc_kernel_source *source);
void lc_cuda_compile_ahead(const lc_kernel_source *source);

lc_cpu_runner lc_cpu_launch;
lc_gpu_runner lc_cuda_launch;

// What a kernel for the CPU exports under a name; NULL if nothing.
void *lc_cpu_symbol(const lc_kernel *kernel, const char *name);
// Gives a kernel that calls the function of the same name in a shared library.
lc_status lc_cpu_link(const lc_kernel *declared, const char *path, const lc_kernel **linked);
// Sets all of `array` but its buffer, for lc_borrow_variable.
lc_status lc_cuda_find_variable(lc_context *context, const lc_kernel *kernel, const char *name,
                                lc_device device, lc_array *array);
// Takes a pointer to each argument.
lc_status lc_cuda_launch_plan(const lc_queue *queue, const lc_kernel *kernel,
                              const lc_launch_plan *plan, void **arguments);
// The architecture that kernels are compiled for when that device is to run them, as 90 for sm_90.
int lc_cuda_arch(lc_device device);
// The share of a multiprocessor's threads that blocks of this size can fill on the first GPU.
lc_status lc_cuda_occupancy(const lc_kernel *kernel, int threads, double *share);
