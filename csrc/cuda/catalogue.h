// The built-in kernels. Each variant is compiled and loaded when it is first launched.
#pragma once

#include "cuda/queue.h"

typedef struct {
    const char *file;
    int variants;
    // Appends a variant's name with its template arguments, or nothing for one that is never used.
    void (*name)(int variant, lc_text *name);
    int only_arch;                       // 0 if it serves all
    _Atomic(CUfunction) *_Atomic loaded; // [device][variant]
} lc_family;

// X(name): each is defined beside the code that launches it.
#define LC_FAMILIES(X) \
    X(map_dense) \
    X(cast_dense) \
    X(map_strided) \
    X(transpose) \
    X(reduce) \
    X(product_direct) \
    X(product_tiled) \
    X(write_digits) \
    X(recombine) \
    X(split) \
    X(split_product) \
    X(take) \
    X(draw) \
    X(sequence) \
    X(mandelbrot) \
    X(gate)

#define LC_DECLARE_FAMILY(name) extern lc_family lc_##name##_kernels;
LC_FAMILIES(LC_DECLARE_FAMILY)

// "LC_FLOAT32", as the kernels spell it.
const char *lc_dtype_symbol(int dtype);

lc_status lc_builtin_function(const lc_queue *queue, lc_family *family, int variant,
                              CUfunction *function);
lc_status lc_launch_builtin(const lc_queue *queue, lc_family *family, int variant, lc_grid grid,
                            void **arguments);

lc_status lc_cuda_precompile(int arch, bool sample, int *count);
