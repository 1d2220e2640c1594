// What every generated kernel has on the CPU. The build embeds this folder's headers, and
// lua/luacuda/jit writes them into a kernel's source.
#pragma once

#include "ops/jit/portable_scalar.h"

lc_generated_entry lc_run;

// Sets `at` to a place's position along each axis.
LC_INLINE void lc_locate(int64_t *at, const int64_t *extents, int rank, int64_t place) {
    for (int axis = rank - 1; axis > 0; axis--) {
        at[axis] = place % extents[axis];
        place /= extents[axis];
    }
    at[0] = place;
}

// The place after the last of this row's, or `end` if that comes first.
LC_INLINE int64_t lc_row_end(const int64_t *at, const int64_t *extents, int rank, int64_t place,
                             int64_t end) {
    const int64_t left = extents[rank - 1] - at[rank - 1];
    return left < end - place ? place + left : end;
}

// Moves `at` from `place` to the start of the next row, and gives the place of that.
LC_INLINE int64_t lc_next_row(int64_t *at, const int64_t *extents, int rank, int64_t place) {
    const int64_t next = place + (extents[rank - 1] - at[rank - 1]);
    at[rank - 1] = 0;
    for (int axis = rank - 2; axis >= 0 && ++at[axis] == extents[axis]; axis--) at[axis] = 0;
    return next;
}

static __attribute__((cold, noinline, unused)) void lc_raise(lc_fault *fault, lc_failure failure) {
    fault->raised = 1;
    lc_write_fault(fault, failure);
}

#define LC_FETCH_ADD(U, place, value) __atomic_fetch_add((U *)(place), (U)(value), __ATOMIC_RELAXED)

// Defines lc_atomic_<how>_<DTYPE>, which gives the old element. What would change nothing is not
// written, so that a least or a greatest soon stops taking the cache line from other threads.
#define LC_ATOMIC(how, DTYPE, T, number) \
    LC_INLINE T lc_atomic_##how##_##DTYPE(T *place, T value, T expected, bool is_own) { \
        T old; \
        if (is_own) { \
            old = *place; \
            *place = LC_AFTER_##how(DTYPE, number); \
            return old; \
        } \
        if (LC_BY_##how == LC_BY_add && sizeof(T) >= 4 && !LC_IS_FLOAT(value)) { \
            return sizeof(T) == 4 ? (T)LC_FETCH_ADD(uint32_t, place, value) \
                                  : (T)LC_FETCH_ADD(uint64_t, place, value); \
        } \
        __atomic_load(place, &old, __ATOMIC_ACQUIRE); \
        for (;;) { \
            T next = LC_AFTER_##how(DTYPE, number); \
            if (__builtin_memcmp(&next, &old, sizeof(T)) == 0) return old; \
            if (__atomic_compare_exchange(place, &old, &next, true, __ATOMIC_ACQ_REL, \
                                          __ATOMIC_ACQUIRE)) { \
                return old; \
            } \
        } \
    }
