// The product of split operands on Hopper's tensor cores (csrc/ops/product/cuda_split.c has the
// method).
//
// Two warpgroups each own 64 rows of a 128 by 192 tile. The operands lie in memory just as wgmma
// wants them in shared memory, so a stage arrives by two bulk copies. Tensor cores truncate as they
// add, so they sum one step only, and the steps are added in float32; one warpgroup does that
// while the other multiplies.
#pragma once

#include "kernels/product_split.cuh"

constexpr int SUMS = LC_SPLIT_COLUMNS / 2; // a thread's share of its warpgroup's 64 rows

LC_INLINE uint32_t shared_address(const void *pointer) { return __cvta_generic_to_shared(pointer); }

struct barrier {
    uint64_t state;

    LC_INLINE void expect_arrivals(int count) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)),
                     "r"(count));
    }
    LC_INLINE void arrive() {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this))
                     : "memory");
    }
    LC_INLINE void arrive_with_bytes(int bytes) {
        asm volatile(
            "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
            "r"(bytes)
            : "memory");
    }
    LC_INLINE void wait(int round) {
        asm volatile(
            "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
            "@!done bra again; }" ::"r"(shared_address(this)),
            "r"(round & 1)
            : "memory");
    }
    LC_INLINE void copy_in(uint32_t to, const char *from, int bytes) {
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], "
                     "[%1], %2, [%3];" ::"r"(to),
                     "l"(from), "r"(bytes), "r"(shared_address(this))
                     : "memory");
    }
};

// Rows of 128 bytes along k, swizzled in groups of eight that lie 1024 bytes apart.
LC_INLINE uint64_t describe(uint32_t address) {
    return (address & 0x3ffff) >> 4 | 1ULL << 16 | (1024ULL >> 4) << 32 | 1ULL << 62;
}

#define LC_FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define LC_SIXTEEN(i) LC_FOUR(i), LC_FOUR(i + 4), LC_FOUR(i + 8), LC_FOUR(i + 12)
#define LC_ALL_SUMS \
    LC_SIXTEEN(0), LC_SIXTEEN(16), LC_SIXTEEN(32), LC_SIXTEEN(48), LC_SIXTEEN(64), LC_SIXTEEN(80)

// Over 16 values of k.
template <bool Add> LC_INLINE void multiply(float (&d)[SUMS], uint32_t a, uint32_t b) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n192k16.f32.f16.f16 {"
        "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
        "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
        "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "
        "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, "
        "%70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, "
        "%87, %88, %89, %90, %91, %92, %93, %94, %95 "
        "}, %96, %97, %98, 1, 1, 0, 0;"
        : LC_ALL_SUMS
        : "l"(describe(a)), "l"(describe(b)), "n"((int)Add));
}

// The small products come first, while the sum that they are truncated to is small too.
LC_INLINE void multiply_step(float (&d)[SUMS], uint32_t a, uint32_t b) {
    constexpr int next = 32;
    constexpr int low = 64; // bytes along a row
    asm volatile("wgmma.fence.sync.aligned;" : LC_ALL_SUMS::"memory");
    multiply<false>(d, a + low, b);
    multiply<true>(d, a + low + next, b + next);
    multiply<true>(d, a, b + low);
    multiply<true>(d, a + next, b + low + next);
    multiply<true>(d, a, b);
    multiply<true>(d, a + next, b + next);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;" : LC_ALL_SUMS::"memory");
}

// Undoes the scaling. A lossy value is off by up to 2^-25, and meets values of up to 2^15: a result
// that such errors could move by more than 2^-22 of itself, or a NaN, is marked to be done again.
LC_INLINE void store_tile(const lc_split_arguments &job, const float (&totals)[SUMS], int64_t top,
                          int64_t left) {
    const int64_t tiles_across = (job.rows[1] + LC_PRODUCT_TILE - 1) / LC_PRODUCT_TILE;
#pragma unroll
    for (int i = 0; i < SUMS; i++) {
        const int64_t row = top + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + i / 2 % 2 * 8;
        const int64_t column = left + i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2;
        if (row >= job.rows[0] || column >= job.rows[1]) continue;
        const uint2 a = __ldg((const uint2 *)job.facts[0] + row);
        const uint2 b = __ldg((const uint2 *)job.facts[1] + column);
        ((float *)job.c.data)[row * job.c.row_stride + column] =
            ldexpf(totals[i], -scaling(a.x) - scaling(b.x));
        if (fabsf(totals[i]) >= 0x1p12F * (float)(a.y + b.y)) continue;
        job.doubtful[row / LC_PRODUCT_TILE * tiles_across + column / LC_PRODUCT_TILE] = 1;
    }
}

LC_KERNEL split_product(LC_ARGUMENTS lc_split_arguments job) {
    constexpr int stages = LC_SPLIT_STAGES;
    constexpr int ahead = stages - 2;
    constexpr int a_bytes = LC_SPLIT_ROWS * 128;
    constexpr int b_bytes = LC_SPLIT_COLUMNS * 128;
    extern __shared__ char space[];
    __shared__ barrier filled[stages], emptied[stages];
    const uint32_t first_stage = (shared_address(space) + 1023) & ~1023U;

    // Blocks that run together cover a near-square patch of c, and so share operands in L2.
    constexpr unsigned band = 14;
    const unsigned down = (job.rows[0] + LC_SPLIT_ROWS - 1) / LC_SPLIT_ROWS;
    const unsigned across = gridDim.x / down;
    const unsigned band_top = blockIdx.x / (band * across) * band;
    const unsigned in_band = blockIdx.x % (band * across);
    const unsigned height = min(band, down - band_top);
    const int64_t tile_row = band_top + in_band % height;
    const int64_t tile_column = in_band / height;
    const char *a = job.halves[0] + tile_row * job.padded_steps * a_bytes;
    const char *b = job.halves[1] + tile_column * job.padded_steps * b_bytes;
    const int steps = (job.depth + LC_SPLIT_STEP - 1) / LC_SPLIT_STEP;

    const auto fetch = [&](int step) {
        const int stage = step % stages;
        const uint32_t to = first_stage + stage * LC_SPLIT_STAGE_BYTES;
        if (step >= stages) emptied[stage].wait(step / stages - 1);
        filled[stage].arrive_with_bytes(LC_SPLIT_STAGE_BYTES);
        filled[stage].copy_in(to, a + (int64_t)step * a_bytes, a_bytes);
        filled[stage].copy_in(to + a_bytes, b + (int64_t)step * b_bytes, b_bytes);
    };
    if (threadIdx.x == 0) {
        for (int stage = 0; stage < stages; stage++) {
            filled[stage].expect_arrivals(1);
            emptied[stage].expect_arrivals(LC_BLOCK / 32);
        }
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        for (int step = 0; step < min(ahead, steps); step++) fetch(step);
    }
    __syncthreads();

    const int group = __shfl_sync(~0U, threadIdx.x / 128, 0); // tells the compiler it is uniform
    float totals[SUMS] = {}, sums[SUMS] = {};
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        if (threadIdx.x == 0 && step + ahead < steps) fetch(step + ahead);
        const int stage = step % stages;
        const uint32_t operands = first_stage + stage * LC_SPLIT_STAGE_BYTES;
        filled[stage].wait(step / stages);
        __syncwarp();
        multiply_step(sums, operands + group * (a_bytes / 2), operands + a_bytes);
        if (threadIdx.x % 32 == 0) emptied[stage].arrive();
#pragma unroll
        for (int i = 0; i < SUMS; i++) totals[i] += sums[i];
    }
    store_tile(job, totals, tile_row * LC_SPLIT_ROWS, tile_column * LC_SPLIT_COLUMNS);
}
