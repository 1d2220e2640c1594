// FFTW, opened when a transform first needs it, and the process's plans.
#pragma once

#include "ops/fft/fft.h"

enum { LC_FFTW_ALIGNMENT = 16 };

// Transforms of contiguous lines, from one aligned array into another. It has no padding.
typedef struct {
    lc_fft_kind kind;
    lc_dtype dtype; // complex
    int64_t length, lines;
    int64_t to_distance, from_distance; // between lines, in elements
} lc_fftw_problem;

typedef struct lc_fftw_plan lc_fftw_plan;

// The plan stays until it is dropped, and any threads may run it at once.
lc_status lc_fftw_take(const lc_fftw_problem *problem, lc_fftw_plan **plan);
// Takes a pointer to NULL too.
void lc_fftw_drop(lc_fftw_plan *const *plan);

// A transform to reals overwrites `from`. FFTW may allocate, so a task must be LC_SHIELDED.
void lc_fftw_run(const lc_fftw_plan *plan, void *to, void *from);
