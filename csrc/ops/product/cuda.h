// The ways to multiply on a GPU. Those that can fail for want of memory or of cuBLAS's support
// leave the operands as they were, so a later row of the table can take over.
#pragma once

#include "cuda/catalogue.h"
#include "ops/product/job.h"
#include "ops/product/portable.h"

enum { LC_HOPPER = 90 };

// For a kernel whose blocks, or threads, each have that many rows and columns of a result.
void lc_describe_product(lc_product_arguments *arguments, const lc_product_job *job, int64_t rows,
                         int64_t columns);

// `only`, if set, has a flag for each LC_PRODUCT_TILE square of c, row by row.
lc_status lc_multiply_tiled(const lc_queue *queue, const lc_product_job *job, const uint8_t *only);
lc_status lc_multiply_by_digits(const lc_queue *queue, const lc_product_job *job);
bool lc_can_use_mma(const lc_product_job *job, lc_device device);
lc_status lc_multiply_by_mma(const lc_queue *queue, const lc_product_job *job);
// The three parts of the "split" row of the table.
bool lc_can_split(const lc_product_job *job, lc_device device);
bool lc_suits_split(const lc_product_job *job, lc_device device);
lc_status lc_multiply_split(const lc_queue *queue, const lc_product_job *job);

// Signed integers share the unsigned kernels.
static inline lc_dtype lc_product_dtype(lc_dtype dtype) {
    return lc_dtype_kind(dtype) == LC_SIGNED ? lc_bits_dtype(dtype) : dtype;
}
