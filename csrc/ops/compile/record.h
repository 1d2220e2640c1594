// How the other families put an operation off, which they do while `context->defers`. By then they
// have checked it, and it is what they would have submitted.
#pragma once

#include "ops/compile/tape.h"
#include "ops/elementwise/map.h"
#include "ops/random/random.h"
#include "ops/reduce/reduce.h"
#include "ops/take/take.h"

// Gives `out`, whose shape and placement are set, a storage in place of memory; false if it cannot.
bool lc_defer_allocation(lc_tape *tape, lc_array *out);

// In both, the job has its operation, dtype and constants. `arrays` are its operands', or NULL.
bool lc_is_worth_deferring(lc_context *context, const lc_map_job *job,
                           const lc_array *const *arrays);
lc_status lc_defer_map(lc_context *context, const lc_map_job *job, const lc_array *const *arrays);
// An operation on two operands of the result's dtype, float32 or float64. `number` is the one whose
// array is NULL.
lc_status lc_defer_arithmetic(lc_context *context, lc_map_op op, const lc_array *const arrays[3],
                              double number);
lc_status lc_defer_reduction(lc_context *context, const lc_reduction *reduction,
                             const lc_array *out);
lc_status lc_defer_random(lc_context *context, const lc_random_job *job, const lc_array *out);
lc_status lc_defer_take(lc_context *context, const lc_take_job *job, const lc_array *out,
                        const lc_array *source, const lc_array *indexes);

// Runs a reduction, with no rescue, together with the work that it waits on. `out` has no buffer.
lc_status lc_reduce_deferred(lc_context *context, const lc_reduction *reduction,
                             const lc_array *out);
