// Exact integer products on int8 tensor cores.
//
// With each value written in d signed base-256 digits, a times b modulo 256^d is the sum over
// weights w < d of 256^w times the products of digit i of a and digit w - i of b. Laying a's digits
// along k in rising order and b's in falling order makes each weight one int8 product, of a's first
// w + 1 digits and b's last w + 1.
#include "cuda/blas.h"
#include "ops/product/cuda.h"

static void name_for_integers(const char *kernel, int dtype, lc_text *name) {
    if (lc_is_inexact((lc_dtype)dtype) || lc_product_dtype((lc_dtype)dtype) != (lc_dtype)dtype) {
        return;
    }
    lc_text_format(name, "%s<%s>", kernel, lc_dtype_symbol(dtype));
}

static void name_write(int dtype, lc_text *name) { name_for_integers("write_digits", dtype, name); }
static void name_recombine(int dtype, lc_text *name) {
    name_for_integers("recombine", dtype, name);
}

LC_KERNEL_SET(write_digits_kernels, "product_digits.cuh", LC_DTYPE_COUNT, .name = name_write)
LC_KERNEL_SET(recombine_kernels, "product_digits.cuh", LC_DTYPE_COUNT, .name = name_recombine)

// These bound the workspace, at 1.6 GiB for int64.
enum { LARGEST_SIDE = 5120, DEEPEST = 10240 };
_Static_assert(8 * DEEPEST * 128 * 128 <= INT32_MAX,
               "an int32 sum of digit products cannot overflow");

typedef struct {
    lc_product matrices;
    int64_t m, n, k;
    bool add;
} block;

typedef struct {
    int8_t *a, *b;
    int32_t *sums;
} workspace;

static lc_status multiply_block(const lc_queue *queue, lc_dtype dtype, const block *part,
                                const workspace *space) {
    const int64_t digits = lc_dtype_size(dtype);
    const int64_t depth = lc_round_up(part->k, LC_PANEL_DEPTH);
    const int64_t m = lc_round_up(part->m, LC_PANEL_ROWS);
    const int64_t n = lc_round_up(part->n, LC_PANEL_ROWS);
    lc_digits_arguments operands = {{lc_gpu_matrix_of(part->matrices.a),
                                     lc_gpu_matrix_of(lc_matrix_transposed(part->matrices.b))},
                                    {space->a, space->b},
                                    {part->m, part->n},
                                    part->k,
                                    depth};
    const lc_grid panels = {.x = depth / LC_PANEL_DEPTH, .y = lc_max(m, n) / LC_PANEL_ROWS, .z = 2};
    LC_TRY(
        lc_launch_builtin(queue, &write_digits_kernels, (int)dtype, panels, (void *[]){&operands}));

    for (int64_t weight = digits - 1; weight >= 0;
         weight--) { // the longest hides the others' launches
        const lc_gemm gemm = {
            .dtype = LC_INT8,
            .m = m,
            .n = n,
            .k = (weight + 1) * depth,
            .matrices = {{(char *)(space->sums + weight * m * n), n, 1},
                         {(char *)space->a, digits * depth, 1},
                         {(char *)space->b + (digits - 1 - weight) * depth, 1, digits * depth}}};
        LC_TRY(lc_cuda_gemm(queue, &gemm));
    }
    lc_recombine_arguments sums = {
        lc_gpu_matrix_of(part->matrices.c), space->sums, part->m, part->n, m, n, part->add};
    const lc_grid rows = {.x = lc_ceil_div(part->n, 4 * (int64_t)LC_BLOCK), .y = part->m};
    return lc_launch_builtin(queue, &recombine_kernels, (int)dtype, rows, (void *[]){&sums});
}

lc_status lc_multiply_by_digits(const lc_queue *queue, const lc_product_job *job) {
    const lc_dtype dtype = lc_product_dtype(job->dtype);
    const int64_t digits = lc_dtype_size(dtype);
    const int64_t m = lc_even_piece(job->m, LARGEST_SIDE, LC_PANEL_ROWS);
    const int64_t n = lc_even_piece(job->n, LARGEST_SIDE, LC_PANEL_ROWS);
    const int64_t k = lc_even_piece(job->k, DEEPEST, LC_PANEL_DEPTH);
    LC_SCOPED_BUFFER *buffer = NULL;
    LC_TRY(lc_context_workspace(queue->context, queue->device, digits * ((m + n) * k + 4 * m * n),
                                &buffer));
    const workspace space = {(int8_t *)buffer->data, (int8_t *)buffer->data + digits * m * k,
                             (int32_t *)(buffer->data + digits * (m + n) * k)};
    for (int64_t index = 0; index < job->batch.size; index++) {
        const lc_product whole = lc_product_at(job, index);
        for (int64_t top = 0; top < job->m; top += m) {
            for (int64_t left = 0; left < job->n; left += n) {
                for (int64_t step = 0; step < job->k; step += k) {
                    const block part = {{lc_matrix_at(whole.c, dtype, top, left),
                                         lc_matrix_at(whole.a, dtype, top, step),
                                         lc_matrix_at(whole.b, dtype, step, left)},
                                        lc_min(m, job->m - top),
                                        lc_min(n, job->n - left),
                                        lc_min(k, job->k - step),
                                        step > 0};
                    LC_TRY(multiply_block(queue, dtype, &part, &space));
                }
            }
        }
    }
    return LC_OK;
}
