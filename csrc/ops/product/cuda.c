// The GPU's table of algorithms: a launch of our own for small products, cuBLAS for floats, tensor
// cores for integers, and the tiled kernel for the rest and whenever those cannot run.
#include "ops/product/cuda.h"

#include "cuda/blas.h"
#include "ops/elementwise/map.h"

static void name_product(const char *kernel, int dtype, lc_text *name) {
    if (lc_product_dtype((lc_dtype)dtype) != (lc_dtype)dtype) return;
    lc_text_format(name, "%s<%s>", kernel, lc_dtype_symbol(dtype));
}

// How many results a thread of the direct kernel has each way.
typedef struct {
    int rows, columns;
} patch;

enum { ONE_RESULT, COLUMN_PATCH, SQUARE_PATCH };
static const patch patches[] = {
    [ONE_RESULT] = {1, 1}, [COLUMN_PATCH] = {8, 1}, [SQUARE_PATCH] = {4, 4}};

static void name_direct(int variant, lc_text *name) {
    const patch *own = &patches[variant / LC_DTYPE_COUNT];
    const lc_dtype dtype = variant % LC_DTYPE_COUNT;
    if (lc_product_dtype(dtype) != dtype) return;
    lc_text_format(name, "product_direct<%s, %d, %d>", lc_dtype_symbol(dtype), own->rows,
                   own->columns);
}

static void name_sliced(int dtype, lc_text *name) { name_product("product_sliced", dtype, name); }
static void name_tiled(int dtype, lc_text *name) { name_product("product_tiled", dtype, name); }

LC_KERNEL_SET(product_direct_kernels, "product.cuh", LC_COUNT(patches) * LC_DTYPE_COUNT,
              .name = name_direct)
LC_KERNEL_SET(product_sliced_kernels, "product.cuh", LC_DTYPE_COUNT, .name = name_sliced)
LC_KERNEL_SET(product_tiled_kernels, "product.cuh", LC_DTYPE_COUNT, .name = name_tiled)

void lc_describe_product(lc_product_arguments *arguments, const lc_product_job *job, int64_t rows,
                         int64_t columns) {
    arguments->c = lc_gpu_matrix_of(job->c);
    arguments->a = lc_gpu_matrix_of(job->a);
    arguments->b = lc_gpu_matrix_of(job->b);
    arguments->m = job->m;
    arguments->n = job->n;
    arguments->k = job->k;
    arguments->across = lc_divisor_of(lc_ceil_div(job->n, columns), 32);
    arguments->down = lc_divisor_of(lc_ceil_div(job->m, rows), 32);
    lc_gpu_layout_of(&arguments->batch, &job->batch);
}

static lc_status launch_product(const lc_queue *queue, lc_kernel_set *kernels,
                                const lc_product_job *job, int64_t blocks, const uint8_t *only) {
    lc_product_arguments arguments = {.only = only};
    lc_describe_product(&arguments, job, LC_PRODUCT_TILE, LC_PRODUCT_TILE);
    return lc_launch_builtin(queue, kernels, (int)lc_product_dtype(job->dtype),
                             (lc_grid){.x = blocks}, (void *[]){&arguments});
}

lc_status lc_multiply_tiled(const lc_queue *queue, const lc_product_job *job, const uint8_t *only) {
    const int64_t tiles =
        lc_ceil_div(job->m, LC_PRODUCT_TILE) * lc_ceil_div(job->n, LC_PRODUCT_TILE);
    return launch_product(queue, &product_tiled_kernels, job, tiles * job->batch.size, only);
}

// Gives an operand strides that cuBLAS takes, in `copy` if need be.
static lc_status pack_for_blas(const lc_queue *queue, lc_dtype dtype, lc_matrix *matrix,
                               int64_t rows, int64_t columns, lc_buffer **copy) {
    if (lc_blas_form_of(*matrix, rows, columns).leading) return LC_OK;
    const int64_t bytes = rows * columns * lc_dtype_size(dtype);
    if (bytes > LC_GIB) return LC_FAIL(LC_NO_MEMORY, "a packed operand would take too much memory");
    LC_TRY(lc_context_workspace(queue->context, queue->device, bytes, copy));
    const lc_matrix packed = {(*copy)->data, columns, 1};
    lc_map_job job;
    lc_plan_matrix_copy(&job, rows, columns, packed, lc_bits_dtype(dtype), *matrix,
                        lc_bits_dtype(dtype));
    *matrix = packed;
    return lc_cuda_map(queue, &job);
}

// How many products of the batch one call of cuBLAS can do.
static int64_t products_in_call(const lc_product_job *job) {
    const lc_axis *inner = &job->batch.axes[0];
    const bool batches = lc_blas_form_of(job->a, job->m, job->k).leading &&
                         lc_blas_form_of(job->b, job->k, job->n).leading &&
                         inner->strides[1] >= 0 && inner->strides[2] >= 0 &&
                         inner->strides[0] >= job->m * job->c.row_stride;
    return batches ? inner->extent : 1;
}

// Many short calls lose to one launch.
static bool suits_blas(const lc_product_job *job, lc_device device) {
    (void)device;
    const int64_t count = products_in_call(job);
    return job->batch.size == count || lc_product_size(job) * (double)count >= 0x1p25;
}

static lc_status multiply_in_blas(const lc_queue *queue, const lc_product_job *job) {
    const int64_t *steps = job->batch.axes[0].strides;
    lc_gemm gemm = {.dtype = job->dtype,
                    .tf32 = job->precision == LC_PRECISION_TF32,
                    .m = job->m,
                    .n = job->n,
                    .k = job->k,
                    .count = products_in_call(job),
                    .steps = {steps[0], steps[1], steps[2]}};
    for (int64_t index = 0; index < job->batch.size; index += gemm.count) {
        LC_SCOPED_BUFFER *a_copy = NULL;
        LC_SCOPED_BUFFER *b_copy = NULL;
        gemm.matrices = lc_product_at(job, index);
        LC_TRY(pack_for_blas(queue, job->dtype, &gemm.matrices.a, job->m, job->k, &a_copy));
        LC_TRY(pack_for_blas(queue, job->dtype, &gemm.matrices.b, job->k, job->n, &b_copy));
        LC_TRY(lc_cuda_gemm(queue, &gemm));
    }
    return LC_OK;
}

// On a card with no `mma`, the tiled kernel would leave a few tiles' long k to a few blocks.
static bool suits_dots(const lc_product_job *job, lc_device device) {
    if (lc_suits_dots(job)) return true;
    const bool is_thin = job->k >= 1024 && job->m * job->n * job->batch.size <= 16384;
    return is_thin && lc_has_exact_dtype(job, device) && !lc_can_use_mma(job, device);
}

static lc_status multiply_as_dots(const lc_queue *queue, const lc_product_job *job) {
    lc_reduce_job dots;
    lc_plan_dots(job, &dots);
    return lc_cuda_reduce(queue, &dots);
}

static bool fits_32_bits(const lc_product_job *job, lc_device device) {
    (void)device;
    return job->m * job->n <= INT32_MAX && job->k <= INT32_MAX;
}

enum { LONGEST_DIRECT = 64 };

static bool is_little_work(const lc_product_job *job) {
    return job->m * job->n * job->batch.size <= LC_MIB / job->k;
}

// There is little work, or most of a tile would be empty: across, or for integers in depth.
static bool suits_direct(const lc_product_job *job, lc_device device) {
    if (job->k > LONGEST_DIRECT) return false;
    if (is_little_work(job) || lc_min(job->m, job->n) <= 8) return true;
    const int64_t deepest = lc_min(job->m, job->n) >= 64 ? 8 : 16;
    const bool is_shallow = job->k <= deepest || lc_max(job->k, lc_max(job->m, job->n)) < 32;
    return is_shallow && lc_has_exact_dtype(job, device);
}

// Several results share a thread's loads, unless long rows of a would then crowd the cache.
static int choose_patch(const lc_product_job *job) {
    if (is_little_work(job) || job->m < 8 || 2 * job->n < job->k) return ONE_RESULT;
    return job->n >= 128 ? SQUARE_PATCH : COLUMN_PATCH;
}

static lc_status multiply_directly(const lc_queue *queue, const lc_product_job *job) {
    const int chosen = choose_patch(job);
    lc_product_arguments arguments = {0};
    lc_describe_product(&arguments, job, patches[chosen].rows, patches[chosen].columns);
    const int64_t threads = job->batch.size * arguments.down.extent * arguments.across.extent;
    const int variant = chosen * LC_DTYPE_COUNT + (int)lc_product_dtype(job->dtype);
    return lc_launch_builtin(queue, &product_direct_kernels, variant,
                             (lc_grid){.x = lc_ceil_div(threads, LC_BLOCK)},
                             (void *[]){&arguments});
}

static int64_t count_sliced_blocks(const lc_product_job *job) {
    return job->batch.size * job->m * lc_ceil_div(job->n, LC_SLICED_WIDTH);
}

// Its kernel is then about as quick as cuBLAS's, whose call takes the host longer.
static bool suits_sliced(const lc_product_job *job, lc_device device) {
    (void)device;
    const int64_t most_steps = (job->b.column_stride == 1 ? 128 : 16) * LC_KIB;
    if (lc_min(job->m, job->n) == 1 || job->k <= LONGEST_DIRECT || job->k > 512) return false;
    return count_sliced_blocks(job) <= most_steps / job->k;
}

static lc_status multiply_in_slices(const lc_queue *queue, const lc_product_job *job) {
    return launch_product(queue, &product_sliced_kernels, job, count_sliced_blocks(job), NULL);
}

// cuBLAS's products are faster than our kernels', but they take several launches, and the digits
// and their sums pass through memory.
static bool suits_digits(const lc_product_job *job, lc_device device) {
    const int64_t narrowest = lc_min(job->m, job->n);
    const double size = lc_product_size(job);
    if (!lc_can_use_mma(job, device)) return narrowest >= 32 && job->k >= 64 && size >= 0x1p26;
    const double digits = (double)lc_dtype_size(job->dtype);
    return lc_min(narrowest, job->k) >= 512 && size >= 0x1p28 * digits * digits;
}

static lc_status multiply_all_tiles(const lc_queue *queue, const lc_product_job *job) {
    return lc_multiply_tiled(queue, job, NULL);
}

const lc_algorithm lc_cuda_algorithms[] = {
    {LC_DOTS, NULL, suits_dots, .on_gpu = multiply_as_dots},
    {"direct", fits_32_bits, suits_direct, .on_gpu = multiply_directly},
    {"sliced", fits_32_bits, suits_sliced, .on_gpu = multiply_in_slices},
    // With no room for its workspace, it falls to cuBLAS.
    {"split", lc_can_split, lc_suits_split, .on_gpu = lc_multiply_split},
    {"blas", lc_has_inexact_dtype, suits_blas, .on_gpu = multiply_in_blas, .needs_cublas = true},
    {"digits", lc_has_exact_dtype, suits_digits, .on_gpu = lc_multiply_by_digits,
     .needs_cublas = true},
    {"mma", lc_can_use_mma, NULL, .on_gpu = lc_multiply_by_mma},
    {"tiled", NULL, NULL, .on_gpu = multiply_all_tiles},
    {0},
};

lc_status lc_cuda_prepare_product(const lc_queue *queue, const void *job) {
    const lc_algorithm *row = lc_next_algorithm(lc_cuda_algorithms, job, queue->device);
    const bool may_fall_to_cublas = row->on_gpu == lc_multiply_split;
    if (!row->needs_cublas && !may_fall_to_cublas) return LC_OK;
    const lc_status status = lc_cuda_open_blas(queue);
    return status == LC_UNAVAILABLE ? LC_OK : status; // the product itself decides what that means
}

// Runs a row, and says whether a later one may try if it fails. Without cuBLAS a slow product would
// pass for the card's speed, so that stays an error, except for integers where it is not installed.
static lc_status try_row(const lc_queue *queue, const lc_product_job *job, const lc_algorithm *row,
                         bool *may_fall_back) {
    lc_status status = row->needs_cublas ? lc_cuda_open_blas(queue) : LC_OK;
    *may_fall_back = status == LC_UNAVAILABLE && !lc_is_inexact(job->dtype);
    if (status != LC_OK) return status;
    status = row->on_gpu(queue, job);
    *may_fall_back = status == LC_INVALID || status == LC_NO_MEMORY;
    return status;
}

lc_status lc_cuda_product(const lc_queue *queue, const void *job) {
    const lc_algorithm *row = lc_next_algorithm(lc_cuda_algorithms, job, queue->device);
    lc_status status = LC_OK;
    do {
        bool may_fall_back = false;
        lc_note_algorithm(queue->context, row);
        status = try_row(queue, job, row, &may_fall_back);
        row = may_fall_back ? lc_next_algorithm(row + 1, job, queue->device) : NULL;
    } while (row);
    return status;
}
