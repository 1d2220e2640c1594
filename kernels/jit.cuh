// What the CUDA that lua/luacuda/jit writes calls.
#pragma once

#include "kernels/arguments.h"
#include "ops/jit/portable_scalar.h"

template <int Words> struct lc_parameters {
    lc_launch_head launch;
    uint64_t words[Words];
};

// Both set `at` to a place's position along each axis.
template <int Rank>
LC_INLINE void lc_locate(uint32_t (&at)[Rank], const lc_launch_head &launch, uint32_t place) {
    for (int axis = Rank - 1; axis > 0; axis--) {
        const uint32_t outer = (__umulhi(place, launch.magic[axis]) + place) >> launch.shift[axis];
        at[axis] = place - outer * (uint32_t)launch.extents[axis];
        place = outer;
    }
    at[0] = place;
}

template <int Rank>
LC_INLINE void lc_locate(int64_t (&at)[Rank], const lc_launch_head &launch, int64_t place) {
    for (int axis = Rank - 1; axis > 0; axis--) {
        at[axis] = place % launch.extents[axis];
        place /= launch.extents[axis];
    }
    at[0] = place;
}

// Of a thread among all of the grid's, with x changing fastest.
LC_INLINE uint64_t lc_place_in_grid() {
    const uint64_t z = (uint64_t)blockIdx.z * blockDim.z + threadIdx.z;
    const uint64_t y = (z * gridDim.y + blockIdx.y) * blockDim.y + threadIdx.y;
    return (y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
}

// The record is in host memory, so most threads that fail only read it.
__device__ __noinline__ void lc_raise(lc_fault *fault, const char *text, int64_t position,
                                      int64_t extent) {
    if (*(volatile int *)&fault->raised || atomicExch(&fault->raised, 1)) return;
    lc_write_fault(fault, {text, position, extent});
}

template <int Bytes> struct lc_word_of { using type = uint32_t; };
template <> struct lc_word_of<8> { using type = uint64_t; };

template <class To, class From> LC_INLINE To lc_same_bits(From value) {
    union {
        To to;
        From from;
    } both = {};
    both.from = value;
    return both.to;
}

// Swaps the word that holds the element, until no other thread has come between.
template <class T, class After> LC_INLINE T lc_swap_until_done(T *place, After after) {
    using Word = typename lc_word_of<sizeof(T)>::type;
    Word *word = (Word *)((char *)place - (uintptr_t)place % sizeof(Word));
    const int shift = (uintptr_t)place % sizeof(Word) * 8;
    const Word own = (Word)-1 >> 8 * (sizeof(Word) - sizeof(T)) << shift;
    Word seen = *(volatile Word *)word;
    for (;;) {
        const Word before = seen;
        const T old = lc_same_bits<T>(before >> shift);
        const Word next = (before & ~own) | (lc_same_bits<Word>(after(old)) << shift & own);
        if (next == before) return old;
        seen = atomicCAS(word, before, next);
        if (seen == before) return old;
    }
}

template <lc_atomic_kind How, class T, class After>
LC_INLINE T lc_atomic(T *place, T value, T expected, After after) {
    using Word = typename lc_word_of<sizeof(T)>::type;
    constexpr bool is_float = (T)0.5 > 0;
    constexpr bool has_add = How == LC_BY_add && (sizeof(T) == 4 || __CUDA_ARCH__ >= 600);
    if constexpr (sizeof(T) < 4 || (is_float && !has_add && How != LC_BY_exchange)) {
        return lc_swap_until_done(place, after);
    } else if constexpr (How == LC_BY_add && is_float) {
        return atomicAdd(place, value);
    } else if constexpr (How == LC_BY_add) {
        return (T)atomicAdd((Word *)place, (Word)value);
    } else if constexpr (How == LC_BY_min) {
        return atomicMin(place, value);
    } else if constexpr (How == LC_BY_max) {
        return atomicMax(place, value);
    } else if constexpr (How == LC_BY_exchange) {
        return lc_same_bits<T>(atomicExch((Word *)place, lc_same_bits<Word>(value)));
    } else {
        return (T)atomicCAS((Word *)place, (Word)expected, (Word)value);
    }
}

// Defines lc_atomic_<how>_<DTYPE>, which gives the old element. A thread's own memory takes no
// atomic instruction.
#define LC_ATOMIC(how, DTYPE, T, number) \
    LC_INLINE T lc_atomic_##how##_##DTYPE(T *place, T value, T expected, bool is_own) { \
        const auto after = [=](T old) -> T { return LC_AFTER_##how(DTYPE, number); }; \
        if (!is_own) return lc_atomic<LC_BY_##how>(place, value, expected, after); \
        const T old = *place; \
        *place = after(old); \
        return old; \
    }

#define LC_COMBINER(how) \
    struct lc_block_##how { \
        template <class T> static LC_INLINE T of(T a, T b) { return LC_BLOCK_##how(a, b); } \
    };
LC_COMBINER(sum)
LC_COMBINER(min)
LC_COMBINER(max)

// Lane 0 gets the result, over the first `count` lanes of the `present` ones.
template <class Combine, class T>
LC_INLINE T lc_reduce_warp(T value, int lane, int count, int present) {
    const uint32_t lanes = present >= LC_WARP ? UINT32_MAX : (1U << present) - 1;
#pragma unroll
    for (int apart = LC_WARP / 2; apart > 0; apart /= 2) {
        const T more = __shfl_down_sync(lanes, value, apart);
        if (count >= LC_WARP || lane + apart < count) value = Combine::of(value, more);
    }
    return value;
}

template <int Threads, class Combine, class T> LC_INLINE T lc_block_reduce(T value) {
    constexpr int warps = (Threads + LC_WARP - 1) / LC_WARP;
    __shared__ T partial[warps], total;
    const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    const int lane = thread % LC_WARP;
    const int present = Threads % LC_WARP ? Threads - (thread - lane) : LC_WARP;
    value = lc_reduce_warp<Combine>(value, lane, present, present);
    if (lane == 0) partial[thread / LC_WARP] = value;
    __syncthreads();
    if (thread < LC_WARP) {
        value = lc_reduce_warp<Combine>(partial[lane < warps ? lane : 0], lane, warps, present);
        if (lane == 0) total = value;
    }
    __syncthreads();
    return total;
}
