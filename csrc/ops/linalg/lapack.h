// LAPACK, which OpenBLAS includes, on one problem at a time.
#pragma once

#include "ops/linalg/tiny.h"

// What one thread works in: numbers of the problem's dtype, real numbers, and integers.
typedef struct {
    char *work, *reals;
    int *integers;
    int work_count, real_count, integer_count;
    const lc_tiny_routines *tiny; // to use in place of LAPACK's, or NULL
} lc_lapack_room;

lc_status lc_lapack_open(int *most_callers);
// The room that each of the problems needs, with no memory yet.
lc_lapack_room lc_lapack_measure(const lc_problems *all);
// Does the first of the problems, inside lc_blas_run. Returns whether it could.
bool lc_lapack_solve(const lc_problems *one, const lc_lapack_room *room);
