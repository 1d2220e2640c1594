// Compiles a user's source, for its kernels or to ask the compiler about its types.
#pragma once

#include "cuda/compiler.h"
#include "ops/kernel/kernel.h"

// lc_compile, with those of kernels/short_types.cuh that the source does not declare otherwise.
lc_status lc_compile_with_short_types(const lc_compile_request *request, lc_text *binary,
                                      bool *compiled);

// Gives the kernel's struct parameters their fields, where the compiler can tell them.
lc_status lc_inspect_structs(const lc_kernel_source *source, int arch, lc_kernel *kernel,
                             bool *compiled);

// Sets the dtype, shape, strides and `read_only` of `array`, and gives the name in the module.
lc_status lc_inspect_variable(const lc_kernel_source *source, int arch, const char *name,
                              lc_array *array, lc_text *lowered, bool *compiled);
