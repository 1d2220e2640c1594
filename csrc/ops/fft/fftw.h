// FFTW, opened when a transform first needs it, and the process's plans.
#pragma once

#include "ops/fft/fft.h"

enum { LC_FFTW_ALIGNMENT = 16 };

// For one line of values, contiguous and aligned, into another.
typedef struct lc_fftw_plan lc_fftw_plan;

// `dtype` is complex. The plan stays until it is dropped, and any threads may run it at once.
lc_status lc_fftw_take(lc_fft_kind kind, lc_dtype dtype, int64_t length, lc_fftw_plan **plan);
// Takes a pointer to NULL too.
void lc_fftw_drop(lc_fftw_plan *const *plan);

// A transform to reals overwrites `from`. FFTW may allocate, so a task must be LC_SHIELDED.
void lc_fftw_run(const lc_fftw_plan *plan, void *to, void *from);
