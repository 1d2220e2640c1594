// Products of any dtype and any strides, with no workspace.
#pragma once

#include "kernels/common.cuh"
#include "ops/product/portable.h"

// Integers multiply as unsigned, which wraps to the same bits. 16-bit floats add up in float32.
template <lc_dtype D>
using sum_of = either<is_inexact<D>, number<D>, either<sizeof(stored<D>) == 8, uint64_t, uint32_t>>;

template <lc_dtype D> LC_INLINE sum_of<D> multiply_add(sum_of<D> a, sum_of<D> b, sum_of<D> total) {
    if constexpr (is_complex<D>) {
        return {fma(a.re, b.re, fma(-a.im, b.im, total.re)),
                fma(a.re, b.im, fma(a.im, b.re, total.im))};
    } else if constexpr (is_float<D>) {
        return fma(a, b, total);
    } else if constexpr (D == LC_BOOL) {
        return total | (a & b);
    } else {
        return a * b + total;
    }
}

// A thread has up to Rows by Columns results, which lie far apart so that neighbouring threads
// write neighbouring memory. It is for products whose launch, or whose writing, is most of their
// time.
template <lc_dtype D, int Rows, int Columns>
LC_KERNEL product_direct(LC_ARGUMENTS lc_product_arguments job) {
    const unsigned down = job.down.extent, across = job.across.extent;
    const unsigned area = down * across;
    const int64_t index = thread_number();
    const int64_t product = job.batch.size == 1 ? index >= area : index / area;
    if (product >= job.batch.size) return;
    const unsigned within = index - product * area;
    const unsigned row = quotient((int32_t)within, job.across);
    const unsigned column = within - row * across;
    int64_t offsets[3];
    locate(job.batch, product, offsets);
    const stored<D> *a[Rows], *b[Columns]; // one beyond the last repeats it
#pragma unroll
    for (int i = 0; i < Rows; i++) {
        const unsigned own = min(row + i * down, (unsigned)job.m - 1);
        a[i] = (const stored<D> *)job.a.data + offsets[1] + own * job.a.row_stride;
    }
#pragma unroll
    for (int j = 0; j < Columns; j++) {
        const unsigned own = min(column + j * across, (unsigned)job.n - 1);
        b[j] = (const stored<D> *)job.b.data + offsets[2] + own * job.b.column_stride;
    }
    sum_of<D> totals[Rows][Columns] = {};
#pragma unroll(Rows > 1 ? 2 : 8)
    for (int step = 0; step < (int)job.k; step++) {
#pragma unroll
        for (int i = 0; i < Rows * Columns; i++) {
            sum_of<D> &total = totals[i / Columns][i % Columns];
            total =
                multiply_add<D>(value_of<D>(*a[i / Columns]), value_of<D>(*b[i % Columns]), total);
        }
        for (int i = 0; i < Rows; i++) a[i] += job.a.column_stride;
        for (int j = 0; j < Columns; j++) b[j] += job.b.row_stride;
    }
    stored<D> *c = (stored<D> *)job.c.data + offsets[0] + row * job.c.row_stride + column;
#pragma unroll
    for (int i = 0; i < Rows; i++, c += down * job.c.row_stride) {
        if (row + i * down >= (unsigned)job.m) break;
#pragma unroll
        for (int j = 0; j < Columns; j++) {
            if (column + j * across >= (unsigned)job.n) break;
            c[j * across] = element<D>::from(totals[i][j]);
        }
    }
}

// A block has a run of one row's results, and each of its warps a slice of k. That is for small
// products whose k would make one thread's loop slow.
template <lc_dtype D> LC_KERNEL product_sliced(LC_ARGUMENTS lc_product_arguments job) {
    constexpr int width = LC_SLICED_WIDTH;
    constexpr int slices = LC_BLOCK / width;
    __shared__ sum_of<D> totals[slices][width];
    const unsigned across = (job.n + width - 1) / width;
    const unsigned row = blockIdx.x / across % (unsigned)job.m;
    const int slice = threadIdx.x / width;
    const int place = threadIdx.x % width;
    const int64_t column = (int64_t)(blockIdx.x % across) * width + place;
    int64_t offsets[3];
    locate(job.batch, blockIdx.x / across / (unsigned)job.m, offsets);
    const stored<D> *a = (const stored<D> *)job.a.data + offsets[1] + row * job.a.row_stride;
    const stored<D> *b = (const stored<D> *)job.b.data + offsets[2] + column * job.b.column_stride;
    const int depth = column < job.n ? job.k : 0;
    sum_of<D> total = {};
#pragma unroll 8
    for (int step = slice; step < depth; step += slices) {
        total = multiply_add<D>(value_of<D>(a[step * job.a.column_stride]),
                                value_of<D>(b[step * job.b.row_stride]), total);
    }
    totals[slice][place] = total;
    __syncthreads();
    if (slice != 0 || column >= job.n) return;
    for (int other = 1; other < slices; other++) total = total + totals[other][place];
    ((stored<D> *)job.c.data)[offsets[0] + row * job.c.row_stride + column] =
        element<D>::from(total);
}

struct tile_place {
    int64_t top, left;
    int64_t offsets[3]; // of its product's c, a and b
};

// Blocks take the tiles of each product row by row.
template <int Rows, int Columns> LC_INLINE tile_place find_tile(const lc_product_arguments &job) {
    const int32_t rows_before = quotient((int32_t)blockIdx.x, job.across);
    const int32_t product = quotient(rows_before, job.down);
    tile_place tile = {(int64_t)(rows_before - product * (int)job.down.extent) * Rows,
                       (int64_t)((int)blockIdx.x - rows_before * (int)job.across.extent) * Columns};
    locate(job.batch, product, tile.offsets);
    return tile;
}

// A block a tile: operands pass through shared memory, and each thread keeps 4 by 4 results in
// registers, so an element loaded from memory is used 64 times.
template <lc_dtype D> LC_KERNEL product_tiled(LC_ARGUMENTS lc_product_arguments job) {
    using S = sum_of<D>;
    constexpr int side = LC_PRODUCT_TILE;
    constexpr int depth = sizeof(S) > 8 ? 16 : 32; // so that the tiles fit in shared memory
    if (job.only && !job.only[blockIdx.x]) return;
    __shared__ __align__(16) S a_tile[depth][side + 4], b_tile[depth][side + 4];
    const tile_place tile = find_tile<side, side>(job);
    const int64_t top = tile.top, left = tile.left;
    lc_gpu_matrix a = job.a, b = transposed(job.b);
    a.data += tile.offsets[1] * (int64_t)sizeof(stored<D>);
    b.data += tile.offsets[2] * (int64_t)sizeof(stored<D>);

    const int row = threadIdx.x / 16 * 4;
    const int column = threadIdx.x % 16 * 4;
    S totals[4][4] = {};
    for (int64_t start = 0; start < job.k; start += depth) {
        read_tile<stored<D>, side, depth>(
            a, top, job.m, start, job.k,
            [&](int i, int step, stored<D> v) { a_tile[step][i] = value_of<D>(v); });
        read_tile<stored<D>, side, depth>(
            b, left, job.n, start, job.k,
            [&](int j, int step, stored<D> v) { b_tile[step][j] = value_of<D>(v); });
        __syncthreads();
        S sums[4][4] = {}; // a short sum of its own keeps a float's chain of roundings short
#pragma unroll 8
        for (int step = 0; step < depth; step++) {
            for (int i = 0; i < 4; i++) {
                for (int j = 0; j < 4; j++) {
                    S &sum = is_inexact<D> ? sums[i][j] : totals[i][j];
                    sum = multiply_add<D>(a_tile[step][row + i], b_tile[step][column + j], sum);
                }
            }
        }
        for (int i = 0; is_inexact<D> && i < 4; i++) {
            for (int j = 0; j < 4; j++) totals[i][j] = totals[i][j] + sums[i][j];
        }
        __syncthreads();
    }
    stored<D> *c = (stored<D> *)job.c.data + tile.offsets[0];
#pragma unroll
    for (int i = 0; i < 4; i++) {
#pragma unroll
        for (int j = 0; j < 4; j++) {
            if (top + row + i >= job.m || left + column + j >= job.n) continue;
            c[(top + row + i) * job.c.row_stride + left + column + j] =
                element<D>::from(totals[i][j]);
        }
    }
}
