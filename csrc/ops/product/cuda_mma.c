// Plans the integer product that is one launch (kernels/product_mma.cuh): its tile, and how many
// blocks share each tile's k.
#include "ops/product/cuda.h"

#include <math.h>

enum { AMPERE = 80, WARPS = LC_BLOCK / 32, WARP_ROWS = 16, MMA_DEPTH = 32 };

typedef struct {
    int rows, columns, warps_across;
    int most_digits; // with more, a thread would run out of registers
} tile_shape;

static const tile_shape shapes[] = {
    {128, 64, 1, 4}, {64, 64, 2, 8}, {32, 32, 2, 4}, {16, 16, 2, 8}};

static void name_mma(int variant, lc_text *name) {
    const tile_shape *shape = &shapes[variant / LC_DTYPE_COUNT];
    const lc_dtype dtype = variant % LC_DTYPE_COUNT;
    if (lc_is_inexact(dtype) || lc_product_dtype(dtype) != dtype) return;
    if (lc_dtype_size(dtype) > shape->most_digits) return;
    lc_text_format(name, "product_mma<%s, %d, %d, %d>", lc_dtype_symbol(dtype), shape->rows,
                   shape->columns, shape->warps_across);
}

LC_KERNEL_SET(mma_kernels, "product_mma.cuh", LC_COUNT(shapes) * LC_DTYPE_COUNT, name_mma,
              .least_arch = AMPERE, .specific_arch = LC_HOPPER)

// How many warps share each part of a tile.
static int64_t layers_of(const tile_shape *shape) {
    return WARPS / (shape->rows / WARP_ROWS) / shape->warps_across;
}

static int64_t total_size(lc_dtype dtype) { return lc_max(lc_dtype_size(dtype), 4); }

// Two stages of the operands, whose place the totals then take.
static int shared_bytes(const tile_shape *shape, lc_dtype dtype) {
    const int64_t layers = layers_of(shape);
    const int64_t plane = (shape->rows + shape->columns) * MMA_DEPTH + 4 * LC_MMA_CHUNK_PADDING;
    const int64_t stage = plane * layers * lc_dtype_size(dtype);
    const int64_t totals = layers * shape->rows * (shape->columns + LC_MMA_ROW_PADDING);
    return (int)lc_max(2 * stage, totals * total_size(dtype));
}

typedef struct {
    const tile_shape *shape;
    int64_t tiles, splits, share; // `splits` blocks have a `share` of a tile's k each
} plan;

// Splits k for about that many blocks in all, if the tiles are fewer.
static plan make_plan(const lc_product_job *job, const tile_shape *shape, int64_t blocks) {
    const int64_t tiles =
        job->batch.size * lc_ceil_div(job->m, shape->rows) * lc_ceil_div(job->n, shape->columns);
    const int64_t splits = lc_max(1, blocks / tiles);
    const int64_t share = lc_round_up(lc_ceil_div(job->k, splits), layers_of(shape) * MMA_DEPTH);
    return (plan){shape, tiles, lc_ceil_div(job->k, share), share};
}

// In microseconds, fitted to an H200's times for a hundred shapes.
static double estimate_time(const plan *self, int64_t digits, int64_t cores) {
    const tile_shape *shape = self->shape;
    const int64_t blocks_a_core = lc_ceil_div(self->tiles * self->splits, cores);
    const int64_t at_once = LC_MMA_BLOCKS(digits, shape->columns / shape->warps_across);
    const int64_t steps = self->share / MMA_DEPTH / layers_of(shape);
    const int64_t read = self->share * (shape->rows + shape->columns) * lc_max(digits, 2);
    const int64_t written = digits * shape->rows * shape->columns;
    const double work = 0.33 + 1.9e-5 * (double)read + 6.1e-5 * (double)written;
    const double waiting = 0.42 * (double)(lc_ceil_div(blocks_a_core, at_once) * steps);
    const double joining = self->splits > 1 ? 7 : 0;
    return (double)blocks_a_core * work + waiting + joining;
}

static plan choose_plan(const lc_product_job *job, int64_t cores) {
    const int64_t digits = lc_dtype_size(job->dtype);
    plan best = make_plan(job, &shapes[LC_COUNT(shapes) - 1], 0);
    double least = INFINITY;
    for (const tile_shape *shape = shapes; shape < shapes + LC_COUNT(shapes); shape++) {
        if (digits > shape->most_digits) continue;
        for (int64_t blocks = 0; blocks <= 2 * cores; blocks += cores) {
            const plan candidate = make_plan(job, shape, blocks);
            const double time = estimate_time(&candidate, digits, cores);
            if (time >= least) continue;
            least = time;
            best = candidate;
        }
    }
    return best;
}

static bool has_narrow_strides(lc_matrix matrix) {
    return lc_max(llabs(matrix.row_stride), llabs(matrix.column_stride)) <= INT32_MAX;
}

bool lc_can_use_mma(const lc_product_job *job, lc_device device) {
    if (lc_is_inexact(job->dtype) || lc_gpu_of(device)->hardware.arch < AMPERE) return false;
    return lc_max(lc_max(job->m, job->n), job->k) <= LC_GIB && has_narrow_strides(job->a) &&
           has_narrow_strides(job->b) && has_narrow_strides(job->c);
}

// As a power of two. A warp reads eight words of four rows where k is contiguous, else two of 16.
static int words_across(lc_matrix operand) {
    return llabs(operand.column_stride) <= llabs(operand.row_stride) ? 3 : 1;
}

lc_status lc_multiply_by_mma(const lc_queue *queue, const lc_product_job *job) {
    const plan chosen = choose_plan(job, queue->gpu->hardware.cores);
    const tile_shape *shape = chosen.shape;
    const lc_grid grid = {chosen.tiles, chosen.splits,
                          .shared_bytes = shared_bytes(shape, job->dtype)};
    const int variant = (int)((shape - shapes) * LC_DTYPE_COUNT + lc_product_dtype(job->dtype));
    CUfunction function = NULL;
    LC_TRY(lc_builtin_function(queue, &mma_kernels, variant, &function));
    if (grid.shared_bytes > 48 * LC_KIB) {
        LC_TRY(LC_DRIVER(queue->gpu, cuFuncSetAttribute, function,
                         CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, grid.shared_bytes));
    }
    lc_mma_arguments arguments = {
        .share = (int)chosen.share,
        .words_across = {words_across(job->a), words_across(lc_matrix_transposed(job->b))},
        .arrivals = queue->stream->scratch->arrivals,
    };
    lc_describe_product(&arguments.product, job, shape->rows, shape->columns);
    LC_SCOPED_BUFFER *totals = NULL;
    if (chosen.splits > 1) {
        const int64_t bytes = chosen.tiles * shape->rows * shape->columns * total_size(job->dtype);
        LC_TRY(lc_context_workspace(queue->context, queue->device, bytes, &totals));
        LC_TRY(LC_DRIVER(queue->gpu, cuMemsetD8Async, (CUdeviceptr)totals->data, 0, (size_t)bytes,
                         queue->stream->handle));
        arguments.shared_totals = totals->data;
    }
    return lc_queue_launch(queue, function, grid, (void *[]){&arguments});
}
