// The one form in which devices take a product, and their tables of algorithms for it.
#pragma once

#include "array/matrix.h"
#include "ops/reduce/reduce.h"

typedef enum { LC_PRECISION_IEEE, LC_PRECISION_SPLIT, LC_PRECISION_TF32 } lc_precision;

typedef struct lc_algorithm lc_algorithm;

// c (m by n) = a (m by k) times b (k by n), with k > 0. The rows of c are contiguous and ascend.
// The batch's operands 0, 1 and 2 are c, a and b.
typedef struct {
    lc_dtype dtype;
    lc_precision precision;
    const lc_algorithm *forced; // NULL for the first that suits
    int64_t m, n, k;
    lc_matrix c, a, b;
    lc_layout batch;
} lc_product_job;

extern const lc_job_type lc_product_type;

// One product of the batch.
lc_product lc_product_at(const lc_product_job *job, int64_t index);

// How many multiplications of elements each takes.
static inline double lc_product_size(const lc_product_job *job) {
    return (double)job->m * (double)job->n * (double)job->k;
}

// How many real multiplications one of elements is.
static inline int64_t lc_multiplication_cost(lc_dtype dtype) {
    return lc_is_complex(dtype) ? 4 : 1;
}

// A row of a device's table. The rows stand in order of preference, and a NULL name ends them.
struct lc_algorithm {
    const char *name;
    // Whether it gives the right result, on that device; NULL for always.
    bool (*applies)(const lc_product_job *job, lc_device device);
    // Whether it then costs less than the rows below it; NULL for always.
    bool (*is_cheapest)(const lc_product_job *job, lc_device device);
    union {
        lc_status (*on_cpu)(lc_context *context, const lc_product_job *job);
        lc_status (*on_gpu)(const lc_queue *queue, const lc_product_job *job);
    };
    bool needs_cublas;
};

extern const lc_algorithm lc_cpu_algorithms[];
extern const lc_algorithm lc_cuda_algorithms[];

// The device's algorithm of that name.
lc_status lc_find_algorithm(lc_device device, const char *name, const lc_algorithm **found);
// Fails unless the job's forced algorithm, if it has one, applies.
lc_status lc_check_algorithm(const lc_product_job *job, lc_device device);
// The first row, from `row` on, to try for the job; NULL if there is none. The last row of a table
// takes any job that the others leave.
const lc_algorithm *lc_next_algorithm(const lc_algorithm *row, const lc_product_job *job,
                                      lc_device device);
// Tells a profile which one runs.
void lc_note_algorithm(const lc_context *context, const lc_algorithm *algorithm);

// An `applies` for the rows that take floats and complex numbers, and one for those that take the
// rest.
bool lc_has_inexact_dtype(const lc_product_job *job, lc_device device);
bool lc_has_exact_dtype(const lc_product_job *job, lc_device device);

// The algorithm that both devices have: each result as a reduction's dot.
#define LC_DOTS "dots"
bool lc_suits_dots(const lc_product_job *job);
void lc_plan_dots(const lc_product_job *job, lc_reduce_job *dots);

lc_cpu_runner lc_cpu_product;
lc_gpu_runner lc_cuda_product;
lc_gpu_runner lc_cuda_prepare_product;
