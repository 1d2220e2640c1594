// The built-in kernels. Each variant is compiled and loaded when it is first launched.
#pragma once

#include "cuda/queue.h"

// The variants of one kernel template.
typedef struct lc_kernel_set {
    const char *file; // in kernels/
    int variants;
    // Appends a variant's name with its template arguments, or nothing for one that is never used.
    void (*name)(int variant, lc_text *name);
    int only_arch, least_arch;           // 0 if it serves all
    int specific_arch;                   // on which it uses instructions that later ones lack
    _Atomic(CUfunction) *_Atomic loaded; // [device][variant]
    struct lc_kernel_set *next;
} lc_kernel_set;

void lc_add_kernel_set(lc_kernel_set *set);

// Defines a set, and adds it to those that cu.precompile goes through as the module loads.
#define LC_KERNEL_SET(set, ...) \
    static lc_kernel_set set = {__VA_ARGS__}; \
    __attribute__((constructor)) static void add_##set(void) { lc_add_kernel_set(&(set)); }

// "LC_FLOAT32", as the kernels spell it.
const char *lc_dtype_symbol(lc_dtype dtype);

// Gives a variant, which it compiles and loads if need be.
lc_status lc_builtin_function(const lc_queue *queue, lc_kernel_set *set, int variant,
                              CUfunction *function);
lc_status lc_launch_builtin(const lc_queue *queue, lc_kernel_set *set, int variant, lc_grid grid,
                            void **arguments);

// The backend's `precompile`.
lc_status lc_cuda_precompile(int arch, bool sample, int *count);
