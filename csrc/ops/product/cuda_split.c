// precision = "split": float32 products on float16 tensor cores, as accurate as float32's own.
//
// Each row of a and column of b is scaled by a power of two, and each value written as a high and
// a low float16, which hold 22 bits or more. Three products (high by high, high by low, low by
// high) then give the result. Where that is not enough, because a row spans too wide a range or
// holds an infinity or a NaN, the kernel marks the result's tile, and the tiled kernel does it
// again.
#include "ops/product/cuda.h"

enum { FIND_LARGEST = 0, WRITE_HALVES = 1, LARGEST_SIDE = 49152 };
#define MOST_BYTES_A_SIDE LC_GIB

static void name_split(int variant, lc_text *name) {
    lc_text_format(name, variant == FIND_LARGEST ? "find_largest" : "write_halves");
}

static void name_product(int variant, lc_text *name) {
    (void)variant;
    lc_text_format(name, "split_product");
}

LC_KERNEL_SET(split_kernels, "product_split.cuh", 2, name_split, .only_arch = LC_HOPPER)
LC_KERNEL_SET(split_product_kernels, "product_split_hopper.cuh", 1, name_product,
              .only_arch = LC_HOPPER)

static lc_status multiply_block(const lc_queue *queue, const lc_product_job *block) {
    const int64_t m = lc_round_up(block->m, LC_SPLIT_ROWS);
    const int64_t n = lc_round_up(block->n, LC_SPLIT_COLUMNS);
    const int64_t depth = lc_round_up(block->k, LC_PANEL_DEPTH);
    const int64_t row_bytes = 4 * depth;
    const int64_t facts_bytes = (m + n) * (int64_t)sizeof(lc_split_row);
    const int64_t zeroed_bytes = facts_bytes + m / LC_PRODUCT_TILE * (n / LC_PRODUCT_TILE);
    LC_SCOPED_BUFFER *space = NULL;
    LC_TRY(lc_context_workspace(queue->context, queue->device, (m + n) * row_bytes + zeroed_bytes,
                                &space));
    char *zeroed = space->data + (m + n) * row_bytes;
    lc_split_arguments arguments = {
        .c = lc_gpu_matrix_of(block->c),
        .from = {lc_gpu_matrix_of(block->a), lc_gpu_matrix_of(lc_matrix_transposed(block->b))},
        .halves = {space->data, space->data + m * row_bytes},
        .facts = {(lc_split_row *)zeroed, (lc_split_row *)zeroed + m},
        .rows = {block->m, block->n},
        .depth = block->k,
        .padded_steps = depth / LC_SPLIT_STEP,
        .doubtful = (uint8_t *)zeroed + facts_bytes,
    };
    void *parameters[] = {&arguments};
    LC_TRY(LC_DRIVER(queue->gpu, cuMemsetD8Async, (CUdeviceptr)zeroed, 0, (size_t)zeroed_bytes,
                     queue->stream->handle));
    const lc_grid panels = {.x = depth / LC_PANEL_DEPTH, .y = lc_max(m, n) / LC_PANEL_ROWS, .z = 2};
    LC_TRY(lc_launch_builtin(queue, &split_kernels, FIND_LARGEST, panels, parameters));
    LC_TRY(lc_launch_builtin(queue, &split_kernels, WRITE_HALVES, panels, parameters));

    CUfunction product = NULL;
    LC_TRY(lc_builtin_function(queue, &split_product_kernels, 0, &product));
    LC_TRY(LC_DRIVER(queue->gpu, cuFuncSetAttribute, product,
                     CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, LC_SPLIT_SHARED_BYTES));
    const lc_grid tiles = {.x = m / LC_SPLIT_ROWS * (n / LC_SPLIT_COLUMNS),
                           .shared_bytes = LC_SPLIT_SHARED_BYTES};
    LC_TRY(lc_queue_launch(queue, product, tiles, parameters));
    return lc_multiply_tiled(queue, block, arguments.doubtful);
}

// The most rows of a, or columns of b, that are split at a time.
static int64_t longest_side(const lc_product_job *job) {
    return lc_min(MOST_BYTES_A_SIDE / 4 / job->k, LARGEST_SIDE);
}

bool lc_can_split(const lc_product_job *job, lc_device device) {
    return job->dtype == LC_FLOAT32 && lc_gpu_of(device)->hardware.arch == LC_HOPPER &&
           longest_side(job) >= 1024;
}

// Over a short k, float32's own error is below that of the halves; with few tiles, cuBLAS is
// faster.
bool lc_suits_split(const lc_product_job *job, lc_device device) {
    (void)device;
    return job->precision == LC_PRECISION_SPLIT && job->k >= 512 && lc_min(job->m, job->n) >= 256 &&
           job->m * job->n >= LC_MIB;
}

lc_status lc_multiply_split(const lc_queue *queue, const lc_product_job *job) {
    const int64_t side = longest_side(job);
    const int64_t m = lc_even_piece(job->m, side, LC_SPLIT_ROWS);
    const int64_t n = lc_even_piece(job->n, side, LC_SPLIT_COLUMNS);
    lc_product_job block = *job;
    lc_layout_start(&block.batch);
    lc_layout_collapse(&block.batch);
    for (int64_t index = 0; index < job->batch.size; index++) {
        const lc_product whole = lc_product_at(job, index);
        for (int64_t top = 0; top < job->m; top += m) {
            for (int64_t left = 0; left < job->n; left += n) {
                block.m = lc_min(m, job->m - top);
                block.n = lc_min(n, job->n - left);
                block.c = lc_matrix_at(whole.c, LC_FLOAT32, top, left);
                block.a = lc_matrix_at(whole.a, LC_FLOAT32, top, 0);
                block.b = lc_matrix_at(whole.b, LC_FLOAT32, 0, left);
                LC_TRY(multiply_block(queue, &block));
            }
        }
    }
    return LC_OK;
}
