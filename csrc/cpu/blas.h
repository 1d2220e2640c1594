// OpenBLAS, opened when a float product or LAPACK first needs it.
#pragma once

#include "array/matrix.h"
#include "base/system.h"
#include "runtime/backend.h"

// How many threads may call lc_blas_multiply or lc_blas_run at once.
lc_status lc_blas_open(int *most_callers);
void lc_blas_describe(lc_facts *facts);
// Whether it was built with no threads, and so takes one call at a time.
bool lc_blas_is_serial(void);
// Whether it runs kernels for older instruction sets than the CPU has.
bool lc_blas_is_held_back(void);

// Whether BLAS can use a rows by columns matrix where it lies.
bool lc_blas_takes(lc_matrix matrix, int64_t rows, int64_t columns);

// Sets or adds to c the product, in an inexact dtype of 32 or 64 bits a part, of matrices that BLAS
// takes.
void lc_blas_multiply(lc_dtype dtype, const lc_product *product, int m, int n, int k, bool add);

// Both follow lc_blas_open. The first finds more of its functions. The second runs `work`, which
// may call them, with OpenBLAS on that many threads if they are ours to set. Ctrl-C waits for it.
lc_status lc_blas_load_symbols(const lc_symbol *symbols, int count, void *table);
void lc_blas_run(int threads, void (*work)(const void *argument), const void *argument);
