// The CPU's blocking driver: the result is cut into one tile a task, and each tile is worked
// through in blocks by an algorithm's method.
#pragma once

#include "ops/product/cpu.h"

typedef struct {
    int64_t m, n, k;
} lc_extents;

typedef struct lc_blocking lc_blocking;

// Multiplies one block's rows and columns over all of k.
typedef void lc_block_method(const lc_blocking *self, const lc_product *block, int64_t m, int64_t n,
                             char *scratch);

struct lc_blocking {
    const lc_product_job *job;
    lc_block_method *multiply;
    lc_extents block;
    int64_t tile_m, tile_n, tiles_m, tiles_n;
    int workers;
    char *scratch;
    int64_t scratch_bytes; // for each worker
};

// With as many workers as the job repays, and no tiles yet.
lc_blocking lc_start_blocking(const lc_product_job *job, lc_block_method *multiply);
void lc_choose_tiles(lc_blocking *self, int64_t m_multiple, int64_t n_multiple);
// Runs it, once its `block` and `scratch_bytes` are set.
lc_status lc_multiply_blocks(lc_context *context, lc_blocking *self);
