// What a backend is asked to do. The core has checked everything: shapes agree, the result is not
// empty, and it does not overlap an input in a way that matters. A job is plain data, so a copy
// of it can be run again while its buffers live.
#pragma once

#include "core/layout.h"
#include "core/portable/map_ops.h"
#include "core/portable/reduce_ops.h"
#include "core/portable/sequence.h"

typedef enum {
    LC_JOB_MAP,
    LC_JOB_REDUCE,
    LC_JOB_MATMUL,
    LC_JOB_RANDOM,
    LC_JOB_SEQUENCE,
    LC_JOB_MANDELBROT,
    LC_JOB_TAKE,
    LC_JOB_TRANSFER,
    LC_JOB_LAUNCH,
    LC_JOB_FUSED,
} lc_job_kind;

typedef struct {
    lc_job_kind kind;
    const void *job;
} lc_any_job;

typedef struct {
    char *data; // NULL for a constant
    lc_dtype dtype;
    uint64_t constant; // its first bytes hold a value of `dtype`
} lc_operand;

// Operand 0 is the result. Inputs are converted to `dtype` first; a copy's `dtype` is its input's.
typedef struct {
    lc_map_op op;
    lc_dtype dtype;
    lc_operand operands[LC_MAX_OPERANDS];
    lc_layout layout;
} lc_map_job;

// Operands 0, 1 and 2 are the result, x and y.
typedef struct {
    lc_reduce_op op;
    lc_finish finish;
    lc_dtype total_dtype;
    lc_total identity;
    double p, q;
    bool rescue; // see reduce_ops.h; the result holds the first attempt, and q is not read
    lc_operand operands[3];
    lc_layout kept, reduced;
} lc_reduce_job;

typedef struct {
    char *data;
    int64_t row_stride, column_stride; // in elements
} lc_matrix;

typedef enum { LC_PRECISION_IEEE, LC_PRECISION_SPLIT, LC_PRECISION_TF32 } lc_precision;

// c (m by n) = a (m by k) times b (k by n), with k > 0. The rows of c are contiguous and ascend.
// The batch's operands 0, 1 and 2 are c, a and b.
typedef struct {
    lc_dtype dtype;
    lc_precision precision;
    int64_t m, n, k;
    lc_matrix c, a, b;
    lc_layout batch;
} lc_matmul_job;

typedef enum { LC_UNIFORM, LC_NORMAL, LC_INTEGERS } lc_distribution;

// Random, sequence and Mandelbrot results are contiguous.
typedef struct {
    void *out;
    int64_t size;
    lc_dtype dtype;
    lc_distribution distribution;
    uint64_t seed, draw;
    bool fresh;           // it takes the context's next draw, and another at each replay
    const uint64_t *base; // in a fused job: the seed, and a number to add to `draw`
    int digits;           // of a uniform value narrower than float64
    uint64_t low, span, reject_below; // see lc_random_integers
} lc_random_job;

// In int64, `integers`. In float64, first + i * step, but for the last element.
typedef struct {
    void *out;
    int64_t size;
    lc_dtype dtype;
    lc_integer_steps integers;
    double first, step, last;
} lc_sequence_job;

typedef struct {
    int32_t *out;
    int64_t rows, columns;
    int32_t iterations;
    double xmin, xmax, ymin, ymax;
    bool single_precision, fast;
} lc_mandelbrot_job;

// out[outer][i][inner] = from[outer][indexes[i]][inner], all contiguous. Indexes are the user's.
typedef struct {
    char *out;
    const char *from;
    const int64_t *indexes;
    lc_dtype dtype;
    int64_t size, extent, count,
        inner; // of out; of the indexed axis; of indexes; of the later axes
} lc_take_job;

// Several jobs that a backend has made into one.
typedef struct {
    void *handle;
    int64_t launches;
} lc_fused_job;

typedef struct {
    void *to;
    const void *from; // NULL to write `filler`
    lc_device to_device, from_device;
    int64_t bytes;
    uint8_t filler;
} lc_transfer_job;

enum { LC_MAX_PARAMETERS = 64 };

typedef struct {
    const struct lc_kernel *kernel;
    uint32_t grid[3], block[3], shared_bytes;
    int64_t bytes;                         // of its arrays
    bool generated;                        // see jit_launch.c; the backend sets its first argument
    void *result;                          // for what a C function returns
    uint64_t arguments[LC_MAX_PARAMETERS]; // each in the first bytes of its word
} lc_launch_job;

typedef enum { LC_DOMAIN_ANY, LC_DOMAIN_NUMBERS, LC_DOMAIN_INTEGERS, LC_DOMAIN_FLOATS } lc_domain;

typedef struct {
    const char *symbol;
    int inputs;
    lc_map_result result;
    lc_domain domain;
} lc_map_traits;

extern const lc_map_traits lc_map_ops[LC_MAP_OP_COUNT];
bool lc_map_accepts(lc_map_op op, lc_dtype dtype);

typedef enum { LC_SECOND_NONE, LC_SECOND_SAME, LC_SECOND_REAL } lc_second_input;
typedef enum { LC_TOTAL_RING, LC_TOTAL_WIDE, LC_TOTAL_REAL, LC_TOTAL_COUNT } lc_total_type;

typedef struct {
    const char *symbol;
    lc_second_input second;
    lc_total_type total;
    lc_reduce_op fold;
} lc_reduce_traits;

extern const lc_reduce_traits lc_reduce_ops[LC_REDUCE_OP_COUNT];
lc_dtype lc_total_dtype(lc_reduce_op op, lc_dtype input);

// A job that copies a rows by columns matrix, converting it: how backends pack operands.
void lc_plan_matrix_copy(lc_map_job *job, int64_t rows, int64_t columns, lc_matrix to,
                         lc_dtype to_dtype, lc_matrix from, lc_dtype from_dtype);

static inline lc_matrix lc_matrix_at(lc_matrix matrix, lc_dtype dtype, int64_t row,
                                     int64_t column) {
    matrix.data += (row * matrix.row_stride + column * matrix.column_stride) * lc_dtype_size(dtype);
    return matrix;
}

static inline lc_matrix lc_matrix_transposed(lc_matrix matrix) {
    return (lc_matrix){matrix.data, matrix.column_stride, matrix.row_stride};
}

// One product of a batch.
typedef struct {
    lc_matrix c, a, b;
} lc_product;

lc_product lc_matmul_product(const lc_matmul_job *job, int64_t index);

// How BLAS can read a rows by columns matrix in place: its leading dimension, and whether its
// columns, not its rows, are contiguous. `leading` is 0 if it cannot.
typedef struct {
    int64_t leading;
    bool transposed;
} lc_blas_form;

lc_blas_form lc_blas_form_of(lc_matrix matrix, int64_t rows, int64_t columns);
