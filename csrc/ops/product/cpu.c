// The CPU's table of algorithms.
#include "ops/product/cpu.h"

#include "cpu/blas.h"
#include "runtime/parallel.h"

#include <string.h>

// Multiplications: up to which a plain loop beats any set-up, and that a thread takes at a time.
enum { TINY_PRODUCT = 128, DIRECT_SHARE = 32768 };

static bool suits_dots(const lc_product_job *job, lc_device device) {
    (void)device;
    return lc_suits_dots(job);
}

static lc_status multiply_as_dots(lc_context *context, const lc_product_job *job) {
    lc_reduce_job dots;
    lc_plan_dots(job, &dots);
    return lc_cpu_reduce(context, &dots);
}

static bool has_direct_loop(const lc_product_job *job, lc_device device) {
    (void)device;
    return lc_product_loops()->direct[job->dtype] != NULL;
}

// It is tiny, or so thin that the micro-kernels' vectors would be nearly empty.
static bool suits_direct(const lc_product_job *job, lc_device device) {
    if (lc_product_size(job) <= TINY_PRODUCT) return true;
    return job->n <= 2 && job->n * job->k <= 16 && lc_has_exact_dtype(job, device);
}

// Does rows [begin, end) of all the batch's.
static void run_direct_loop(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_product_job *job = work;
    const lc_direct_loop loop = lc_product_loops()->direct[job->dtype];
    int64_t top = begin % job->m;
    for (int64_t index = begin / job->m; begin < end; index++, top = 0) {
        const int64_t rows = lc_min(job->m - top, end - begin);
        lc_product part = lc_product_at(job, index);
        part.c = lc_matrix_at(part.c, job->dtype, top, 0);
        part.a = lc_matrix_at(part.a, job->dtype, top, 0);
        loop(&part, rows, job->n, job->k);
        begin += rows;
    }
}

static lc_status multiply_directly(lc_context *context, const lc_product_job *job) {
    (void)context;
    if (job->batch.size == 1 && lc_product_size(job) <= TINY_PRODUCT) { // sharing takes as long
        const lc_product whole = {job->c, job->a, job->b};
        lc_product_loops()->direct[job->dtype](&whole, job->m, job->n, job->k);
        return LC_OK;
    }
    const int64_t grain = lc_ceil_div(lc_ceil_div(DIRECT_SHARE, job->n), job->k);
    lc_parallel_for(job->batch.size * job->m, grain, lc_threads(), run_direct_loop, job);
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

// Below this, splitting the operands and filling up the tiles take longer than AMX saves.
static bool suits_digits(const lc_product_job *job, lc_device device) {
    (void)device;
    const bool fills_tiles = lc_min(job->m, job->n) >= LC_TILE_SIDE && job->k >= 48;
    return fills_tiles && lc_product_size(job) >= 0x1p17 && lc_cpu_has_amx();
}

// Whether our kernels on every thread beat an OpenBLAS that can use only one. At the portable level
// they have narrower vectors than it may, and no fused multiply-adds.
static bool outruns_serial_blas(void) {
    const int least_threads = strcmp(lc_cpu_level_name(), "portable") == 0 ? 4 : 2;
    return lc_threads() >= least_threads && !lc_was_forked() && lc_blas_is_serial();
}

// OpenBLAS packs both operands on every thread, which only small and very large products do not
// feel. It is as fast as our kernels without AVX-512, and better at transposes.
static bool suits_micro_kernels(const lc_product_job *job, lc_device device) {
    (void)device;
    if (!lc_is_inexact(job->dtype)) return true;
    const double size = lc_product_size(job);
    if (size * (double)job->batch.size < 0x1p20 || job->m == 1 || job->n < 16) return false;
    const bool lies_by_rows = job->a.column_stride == 1 && job->b.column_stride == 1;
    const bool is_middling = size >= 0x1p20 && size < 0x1p33;
    if (is_middling && lies_by_rows && strcmp(lc_cpu_level_name(), "avx512") == 0) return true;
    return outruns_serial_blas();
}

const lc_algorithm lc_cpu_algorithms[] = {
    {LC_DOTS, NULL, suits_dots, .on_cpu = multiply_as_dots},
    {"direct", has_direct_loop, suits_direct, .on_cpu = multiply_directly},
    {"digits", lc_has_exact_dtype, suits_digits, .on_cpu = lc_multiply_digit_tiles},
    {"tiled", has_micro_kernels, suits_micro_kernels, .on_cpu = lc_multiply_panels},
    {"blas", lies_for_blas, NULL, .on_cpu = lc_multiply_in_place},
    {"packed", lc_has_inexact_dtype, NULL, .on_cpu = lc_multiply_copies},
    {0},
};

lc_status lc_cpu_product(lc_context *context, const void *job) {
    const lc_algorithm *chosen = lc_next_algorithm(lc_cpu_algorithms, job, LC_CPU);
    lc_note_algorithm(context, chosen);
    return chosen->on_cpu(context, job);
}
