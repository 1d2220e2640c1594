// LU and Cholesky for a batch of tiny matrices. OpenBLAS takes a lock of the whole process for each
// call, so with these it is slower on many threads than on one.
#pragma once

#include "ops/linalg/job.h"

// As LAPACK's potrf of the lower triangle, getrf and getrs. The first two return its `info`.
typedef struct {
    int (*cholesky)(int n, void *a);
    int (*factor)(int n, void *a, int *pivots);
    void (*substitute)(int n, const void *a, const int *pivots, void *b, int columns);
} lc_tiny_routines;

// NULL unless the problems are such a batch.
const lc_tiny_routines *lc_tiny_routines_for(const lc_problems *all);
