// The user's own kernels: what is known of one, and the checks before each launch.
#pragma once

#include "core/ops.h"

typedef struct {
    const char *text, *name;
    const char *const *options; // for the compiler
    int option_count;
} lc_kernel_source;

typedef enum {
    LC_PARAMETER_NUMBER,
    LC_PARAMETER_ARRAY,
    LC_PARAMETER_ANY_ARRAY, // a pointer to void or to a struct
    LC_PARAMETER_UNSUPPORTED,
} lc_parameter_kind;

typedef struct {
    lc_parameter_kind kind;
    lc_dtype dtype;
    bool is_const;
    int alignment; // of an array's first element, in bytes
} lc_parameter;

// A backend's kernel starts with this. Kernels last as long as the process.
typedef struct lc_kernel {
    const char *name;
    int registers, shared_bytes, max_threads;
    int parameter_count;
    lc_parameter parameters[LC_MAX_PARAMETERS];
} lc_kernel;

// A size that was not given has 0 dimensions.
typedef struct {
    lc_shape grid, block, threads;
    int64_t shared_bytes;
    lc_device device; // LC_CPU leaves it to the arguments
} lc_launch_config;

typedef struct {
    uint32_t grid[3], block[3], shared_bytes;
    lc_device device;
} lc_launch_plan;

lc_status lc_compile_kernel(lc_context *context, const lc_kernel_source *source,
                            const lc_kernel **kernel);
lc_status lc_plan_launch(const lc_kernel *kernel, const lc_launch_config *config,
                         lc_launch_plan *plan);
lc_status lc_check_argument_count(const lc_kernel *kernel, int count);
// Takes one argument a parameter.
lc_status lc_launch(lc_context *context, const lc_kernel *kernel, const lc_launch_plan *plan,
                    const lc_input *arguments);
