// The parts of the CPU backend.
#pragma once

#include "core/kernel.h"
#include "core/parallel.h"
#include "cpu/vector/loops.h"

void lc_cpu_map(const lc_map_job *job);
lc_status lc_cpu_reduce(lc_context *context, const lc_reduce_job *job);
lc_status lc_cpu_matmul(lc_context *context, const lc_matmul_job *job);
lc_status lc_cpu_compile(const lc_kernel_source *source, const lc_kernel **kernel, bool *compiled);
lc_status lc_cpu_launch(const lc_launch_job *job);
void lc_cpu_take(const lc_take_job *job);
void lc_cpu_random(const lc_random_job *job);
void lc_cpu_sequence(const lc_sequence_job *job);
void lc_cpu_mandelbrot(const lc_mandelbrot_job *job);

// Elements that are strided, or of another dtype, reach the loops through a chunk on the stack.
enum { LC_CHUNK = 1024 };
typedef struct {
    _Alignas(64) uint64_t words[LC_CHUNK];
} lc_chunk;

// Some evenly spaced elements.
typedef struct {
    char *data;
    int64_t stride;
    lc_dtype dtype;
} lc_run;

static inline lc_run lc_run_of(const lc_operand *operand, int64_t offset, int64_t stride) {
    return (lc_run){operand->data + offset * lc_dtype_size(operand->dtype), stride, operand->dtype};
}

static inline bool lc_run_is_ready(lc_run run, lc_dtype dtype) {
    return run.stride == 1 && run.dtype == dtype;
}

// At most a chunk of elements, as contiguous `dtype`: in place if they are, else in `chunk`.
const void *lc_cpu_gather(lc_run from, int64_t count, lc_dtype dtype, lc_chunk *chunk);
// The other way, from contiguous `values` of `dtype`.
void lc_cpu_scatter(lc_run to, int64_t count, lc_dtype dtype, const void *values);
