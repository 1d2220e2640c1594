// What the CPU's transforms are made of: passes over lines, and the loops between them.
#pragma once

#include "array/portable/complex_math.h"
#include "cpu/level.h"
#include "ops/fft/fftw.h"
#include "ops/fft/job.h"

// The powers of one root of unity, as the products of two short tables.
typedef struct {
    const lc_complex128 *coarse, *fine;
    int fine_bits;
} lc_roots;

static inline lc_complex128 lc_root(const lc_roots *roots, int64_t power) {
    const int64_t coarse = power >> roots->fine_bits;
    return lc_complex_mul(roots->coarse[coarse], roots->fine[power - (coarse << roots->fine_bits)]);
}

// The operands of a pass's layout.
enum { LC_PASS_TO, LC_PASS_FROM, LC_PASS_POWER };

// Many transforms of one length.
typedef struct {
    lc_fft_job job;                 // its arrays, kind, dtype, length and scale; not its batch
    int64_t to_stride, from_stride; // along a line
    lc_layout lines;                // where each starts, and its power
    const lc_roots *roots; // unless NULL, a line's result k is multiplied by root k * power

    // Set by lc_fft_prepare_pass.
    lc_fftw_plan *plan;
    lc_buffer *scratch;
    int workers;
    int64_t together; // how many lines a worker copies at once
    int64_t batch;    // how many the plan does at once: 1, or all of those
    int64_t pitch;    // the bytes of a line's slot in the scratch memory
} lc_fft_pass;

// Takes all that the pass needs, so that running it cannot fail.
lc_status lc_fft_prepare_pass(lc_context *context, lc_fft_pass *pass);
void lc_fft_run_pass(const lc_fft_pass *pass);
void lc_fft_release_pass(lc_fft_pass *pass);
#define LC_SCOPED_PASS __attribute__((cleanup(lc_fft_release_pass))) lc_fft_pass

// The spectrum of 2 * half reals, and that of the same numbers read as `half` complex ones.
typedef struct {
    const lc_roots *roots; // of order 2 * half
    int64_t half;
    bool to_reals; // from the first to the second; otherwise the reverse
    double scale;
} lc_fft_pairing;

typedef struct {
    void (*scale)(void *reals, int64_t count, double factor);
    // Multiplies element k by root k * power.
    void (*twiddle)(void *line, int64_t count, const lc_roots *roots, int64_t power);
    // Makes frequencies k and half - k of one spectrum from the other's, for k in [begin, end) and
    // up to half / 2. It may work in place.
    void (*pair)(const lc_fft_pairing *pairing, void *to, const void *from, int64_t begin,
                 int64_t end);
} lc_fft_loops_of;

typedef struct {
    const lc_fft_loops_of *of[LC_DTYPE_COUNT]; // for the complex dtypes
} lc_fft_table;

LC_DECLARE_LOOPS(lc_fft_table, lc_fft_loops)
