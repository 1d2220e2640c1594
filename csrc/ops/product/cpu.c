// The CPU's table of algorithms.
#include "ops/product/cpu.h"

#include "cpu/blas.h"
#include "runtime/parallel.h"

// Multiplications, up to which a plain loop beats any set-up.
enum { TINY_PRODUCT = 128 };

static lc_status multiply_as_dots(lc_context *context, const lc_product_job *job) {
    lc_reduce_job dots;
    lc_plan_dots(job, &dots);
    return lc_cpu_reduce(context, &dots);
}

static bool has_direct_loop(const lc_product_job *job, lc_device device) {
    (void)device;
    return lc_product_loops()->direct[job->dtype] != NULL;
}

static bool is_tiny(const lc_product_job *job) { return lc_product_size(job) <= TINY_PRODUCT; }

// Does products [begin, end) of the batch.
static void run_direct_loop(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_product_job *job = work;
    const lc_direct_loop loop = lc_product_loops()->direct[job->dtype];
    for (int64_t index = begin; index < end; index++) {
        const lc_product product = lc_product_at(job, index);
        loop(&product, job->m, job->n, job->k);
    }
}

static lc_status multiply_directly(lc_context *context, const lc_product_job *job) {
    (void)context;
    lc_parallel_for(job->batch.size, 1024, lc_threads(), run_direct_loop, job);
    return LC_OK;
}

static bool lies_for_blas(const lc_product_job *job, lc_device device) {
    return lc_has_inexact_dtype(job, device) && !lc_is_half(job->dtype) && job->k <= LC_GIB &&
           lc_blas_takes(job->a, job->m, job->k) && lc_blas_takes(job->b, job->k, job->n) &&
           lc_blas_takes(job->c, job->m, job->n);
}

static bool has_micro_kernels(const lc_product_job *job, lc_device device) {
    (void)device;
    return lc_product_loops()->kernels[job->dtype] != NULL;
}

const lc_algorithm lc_cpu_algorithms[] = {
    {LC_DOTS, NULL, lc_suits_dots, .on_cpu = multiply_as_dots},
    {"direct", has_direct_loop, is_tiny, .on_cpu = multiply_directly},
    {"blas", lies_for_blas, NULL, .on_cpu = lc_multiply_in_place},
    {"packed", lc_has_inexact_dtype, NULL, .on_cpu = lc_multiply_copies},
    {"tiled", has_micro_kernels, NULL, .on_cpu = lc_multiply_panels},
    {0},
};

lc_status lc_cpu_product(lc_context *context, const void *job) {
    const lc_algorithm *chosen = lc_next_algorithm(lc_cpu_algorithms, job, LC_CPU);
    lc_note_algorithm(context, chosen);
    return chosen->on_cpu(context, job);
}
