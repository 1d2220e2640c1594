// A map: one of portable.h's operations over any views, as one job. Other families copy with it.
#pragma once

#include "array/matrix.h"
#include "cpu/level.h"
#include "ops/elementwise/portable.h"
#include "ops/result.h"

typedef struct {
    const char *name, *symbol; // as users and as kernels spell it
    int inputs;
    lc_map_result result;
    bool takes_integers, takes_floats, takes_complex;
} lc_map_traits;

extern const lc_map_traits lc_map_ops[LC_MAP_OP_COUNT];

// Whether the operation has a loop for the dtype. Bools count as integers.
bool lc_map_accepts(lc_map_op op, lc_dtype dtype);
// Whether its expressions for real numbers are a few instructions, and call no library.
bool lc_is_simple_map(lc_map_op op);
// What it gives for operands of that dtype.
lc_dtype lc_map_result_dtype(lc_map_op op, lc_dtype dtype);

// Whether writing `out` could change elements of `input` that are yet to be read. It may be NULL.
bool lc_is_hazard(const lc_array *input, const lc_array *out);

// Runs `op` in `dtype` over inputs that broadcast to `out`, which exists and is on their device.
lc_status lc_map_into(lc_context *context, lc_map_op op, lc_dtype dtype, const lc_input *inputs,
                      int count, const lc_array *out);
// The same for inputs that are all Lua values, at once and with no job.
lc_status lc_map_scalars(lc_map_op op, lc_dtype dtype, const lc_input *inputs, int count,
                         lc_scalar *value);
// Broadcasts and converts.
lc_status lc_assign(lc_context *context, const lc_array *to, const lc_array *from);
lc_status lc_fill(lc_context *context, const lc_array *to, lc_scalar value);

// Operand 0 is the result. Inputs are converted to `dtype` first; a copy's `dtype` is its input's.
typedef struct {
    lc_map_op op;
    lc_dtype dtype;
    lc_operand operands[LC_MAX_OPERANDS];
    lc_layout layout;
} lc_map_job;

extern const lc_job_type lc_map_type;

// For a job that is otherwise set: puts its layout's axes in order, and joins them.
void lc_finish_map_job(lc_map_job *job);

// A job that copies a rows by columns matrix, converting it: how products pack operands.
void lc_plan_matrix_copy(lc_map_job *job, int64_t rows, int64_t columns, lc_matrix to,
                         lc_dtype to_dtype, lc_matrix from, lc_dtype from_dtype);

// Does a job on the CPU, where it cannot fail.
void lc_map_on_cpu(const lc_map_job *job);
lc_gpu_runner lc_cuda_map;

typedef struct {
    const lc_map_loop *of[LC_DTYPE_COUNT]; // [dtype][op]; NULL for a dtype that is converted first
} lc_map_table;

LC_DECLARE_LOOPS(lc_map_table, lc_map_loops)
