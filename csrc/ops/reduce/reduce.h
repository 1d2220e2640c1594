// A reduction: one of portable.h's operations over any axes of any views, as one job.
#pragma once

#include "cpu/level.h"
#include "ops/reduce/portable.h"
#include "ops/result.h"

typedef enum {
    LC_TOTAL_WIDE,
    LC_TOTAL_RING,
    LC_TOTAL_MEAN,
    LC_TOTAL_REAL,
    LC_TOTAL_COUNT
} lc_total_type;

typedef struct {
    const char *name, *symbol; // as profiles and as kernels spell it
    lc_total_type total;
    lc_reduce_op fold;
    bool takes_reals, takes_complex;
} lc_reduce_traits;

extern const lc_reduce_traits lc_reduce_ops[LC_REDUCE_OP_COUNT];

static inline bool lc_reduce_accepts(lc_reduce_op op, lc_dtype dtype) {
    return lc_is_complex(dtype) ? lc_reduce_ops[op].takes_complex : lc_reduce_ops[op].takes_reals;
}

lc_dtype lc_total_dtype(lc_reduce_op op, lc_dtype input);

// What the CPU's loops, and fused kernels, take an input of a dtype as.
static inline lc_dtype lc_term_dtype(lc_dtype dtype) {
    return lc_is_inexact(dtype) ? lc_working_dtype(dtype) : lc_dtypes[dtype].accumulator;
}

// Whether its terms use the first x.
static inline bool lc_needs_firsts(lc_reduce_op op) {
    return op == LC_REDUCE_GAPS || op == LC_REDUCE_DEVIATION;
}

// How many words an element takes, or is part of.
static inline int lc_words_in(lc_dtype dtype) {
    return (int)((lc_dtypes[dtype].size + sizeof(lc_word) - 1) / sizeof(lc_word));
}

typedef struct {
    lc_reduce_op op;
    const lc_array *x, *y; // of one shape; y as the op's row says
    unsigned axes;         // a bit a reduced axis
    lc_finish finish;
    double p, q;
    bool may_need_rescue; // see portable.h
    bool gives_position;  // of MIN's or MAX's first choice, from 1; only for work that the CPU does
                          // now
} lc_reduction;

// `out` exists, has the axes that are kept, and overlaps no input.
lc_status lc_reduce_into(lc_context *context, const lc_reduction *reduction, const lc_array *out);
// The same if `out` may overlap an input.
lc_status lc_reduce_over(lc_context *context, const lc_reduction *reduction, const lc_array *out);
// For a reduction over all axes: waits for its value as a `dtype`.
lc_status lc_reduce_to_scalar(lc_context *context, const lc_reduction *reduction, lc_dtype dtype,
                              lc_scalar *value);

static inline unsigned lc_all_axes(const lc_array *array) { return (1U << array->shape.ndim) - 1; }

// Both take arrays on any devices.
lc_status lc_equal(lc_context *context, const lc_array *a, const lc_array *b, bool *equal);
lc_status lc_allclose(lc_context *context, const lc_array *a, const lc_array *b, double rtol,
                      double atol, bool *close);

// Operands 0, 1 and 2 are the result, x and y.
typedef struct {
    lc_reduce_op op;
    lc_finish finish;
    lc_dtype total_dtype;
    lc_total identity;
    double p, q;
    bool rescue; // see portable.h; the result holds the first attempt, and q is not read
    bool gives_position;
    lc_operand operands[3];
    lc_layout kept, reduced;
} lc_reduce_job;

// Sets all of a job but its operands and layouts, for terms of `dtype`.
void lc_start_reduce_job(lc_reduce_job *job, lc_reduce_op op, lc_dtype dtype);
// Puts the axes of a job's layouts in the order that they are best read in.
void lc_order_reduce_job(lc_reduce_job *job);

// On the CPU: sets `count` totals to that of no terms, and folds each of `more` into its own.
void lc_clear_totals(const lc_reduce_job *job, lc_word *totals, int64_t count);
void lc_fold_totals(const lc_reduce_job *job, lc_word *totals, const lc_word *more, int64_t count);

extern const lc_job_type lc_reduce_type;
lc_cpu_runner lc_cpu_reduce;
lc_gpu_runner lc_cuda_reduce;

// What terms are made of. `firsts` has the first x of each result.
typedef struct {
    const void *x, *y, *firsts;
} lc_terms;

// Does as 2 to LC_MOST_ROWS calls of `across` with only x and no scale, in one pass.
enum { LC_MOST_ROWS = 4 };
typedef void (*lc_rows_loop)(lc_word *totals, const void *x, int rows, int64_t row_stride,
                             int64_t count);

typedef struct {
    // Folds `count` terms, the first at `position`, into one total.
    lc_total (*along)(const lc_reduce_job *job, const lc_terms *terms, int64_t count,
                      int64_t position);
    // Folds one term, at `position`, into each of `count` totals.
    void (*across)(const lc_reduce_job *job, lc_word *totals, const lc_terms *terms, int64_t count,
                   int64_t position);
    lc_rows_loop across_rows; // may be NULL
} lc_fold_loops;

typedef struct {
    // [dtype][op]. A dtype that is not its own lc_term_dtype has NULL, or only some `along` loops.
    const lc_fold_loops *of[LC_DTYPE_COUNT];
} lc_reduce_table;

LC_DECLARE_LOOPS(lc_reduce_table, lc_reduce_loops)
