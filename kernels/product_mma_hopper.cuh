// Hopper's form of the digits' product. Four warps share each instruction, and it reads b from
// shared memory itself.
#pragma once

#include "kernels/common.cuh"

// Where b is: groups of eight rows of 16 bytes follow each other, and its chunks are that far
// apart.
LC_INLINE uint64_t describe_digits(const char *first, int chunk_bytes) {
    const uint32_t address = __cvta_generic_to_shared(first);
    return (address & 0x3ffff) >> 4 | (uint64_t)(chunk_bytes >> 4) << 16 | (128ULL >> 4) << 32;
}

#define LC_FOUR(x) "+r"(sums[x][0]), "+r"(sums[x][1]), "+r"(sums[x][2]), "+r"(sums[x][3])
#define LC_SIXTEEN(x) LC_FOUR(x), LC_FOUR(x + 1), LC_FOUR(x + 2), LC_FOUR(x + 3)
#define LC_DIGITS "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b)

LC_INLINE void add_group_product(uint32_t (&sums)[4][4], const uint32_t (&a)[4], uint64_t b) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n32k32.s32.u8.u8 {"
                 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
                 "}, {%16, %17, %18, %19}, %20, 1;"
                 : LC_SIXTEEN(0)
                 : LC_DIGITS);
}

LC_INLINE void add_group_product(uint32_t (&sums)[8][4], const uint32_t (&a)[4], uint64_t b) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k32.s32.u8.u8 {"
                 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, "
                 "%18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
                 "}, {%32, %33, %34, %35}, %36, 1;"
                 : LC_SIXTEEN(0), LC_SIXTEEN(4)
                 : LC_DIGITS);
}

// Keeps the compiler's own uses of the sums on their side of this point.
template <int Digits, int Across> LC_INLINE void pin(uint32_t (&weights)[Digits][Across][4]) {
#pragma unroll
    for (int i = 0; i < Digits * Across; i++) {
        auto &sums = weights[i / Across];
        asm volatile("" : LC_FOUR(i % Across)::"memory");
    }
}

template <int Digits, int Across>
LC_INLINE void multiply_as_group(uint32_t (&weights)[Digits][Across][4],
                                 const uint32_t (&a)[Digits][4], const char *b, int chunk_bytes) {
    const uint64_t first = describe_digits(b, chunk_bytes);
    pin(weights);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int i = 0; i < Digits; i++) {
#pragma unroll
        for (int j = 0; i + j < Digits; j++) {
            add_group_product(weights[i + j], a[i], first + (j * 2 * chunk_bytes >> 4));
        }
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    pin(weights);
}

// Follows a thread's writes of digits, before the barrier.
LC_INLINE void show_digits_to_group() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}
