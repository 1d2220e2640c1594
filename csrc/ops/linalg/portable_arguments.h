// What kernels/linalg.cuh is given.
#pragma once

#include "ops/linalg/portable.h"

enum { LC_STEP_WARP = 32 };

// The small jobs around cuSOLVER's, and what each has a thread for.
typedef enum {
    LC_STEP_SCREEN,      // an entry of `a`: notes one that is not finite, and makes it 0
    LC_STEP_BALANCE,     // a warp a problem: scales an `a` that is huge or tiny
    LC_STEP_RESCALE,     // an entry of `b`: makes up for either of those
    LC_STEP_POINT,       // a problem: lists where its `a` and its `b` are
    LC_STEP_FACTOR_QR,   // a warp a problem
    LC_STEP_CLEAR,       // an entry of `a`: zeroes what is outside the triangular factor
    LC_STEP_DETERMINANT, // a thread or a warp a problem
    LC_STEP_FORM_Q,      // a column of `left`, from the reflectors in `a` and `values`
    LC_STEP_APPLY_Q,     // a column of `b`, from the same
    LC_STEP_UNPACK,      // an entry of a real matrix's eigenvectors
    LC_STEP_TAKE_U,      // an entry of `left`, from the whole `u`
    LC_STEP_TAKE_V,      // an entry of `right`, from `v`
    LC_STEP_REPORT,      // a problem: notes an `info` that is not 0
} lc_step;

// Memory that the steps share with the libraries. The lists have an entry a problem.
typedef struct {
    unsigned long long *failure; // see lc_failure_of
    int *info;
    double *scales; // what `a` was multiplied by; 0 if it was not, and NaN if it was not finite
    void **pointers[2];
    void *pivots; // n a problem
    bool has_wide_pivots;
    lc_stack u, v;
} lc_step_room;

typedef struct {
    lc_step step;
    int64_t lanes; // threads a problem
    lc_problems problems;
    lc_step_room room;
} lc_step_arguments;
