// What generated kernels call on both devices.
#pragma once

#include "array/portable/convert.h"
#include "ops/jit/portable.h"

#ifdef __CUDACC__
#define LC_RARELY(condition) (condition)
#else
#define LC_RARELY(condition) __builtin_expect(!!(condition), 0)
#endif

// Lua's // and %, by anything but zero.
#define LC_DIVISIONS(type, T, U) \
    LC_INLINE T lc_mod_##type(T a, T b) { \
        const T rest = b == -1 ? 0 : a % b; \
        return rest != 0 && (rest ^ b) < 0 ? rest + b : rest; \
    } \
    LC_INLINE T lc_idiv_##type(T a, T b) { \
        return b == -1 ? (T)(0 - (U)a) : a / b - (a % b != 0 && (a ^ b) < 0); \
    }
LC_DIVISIONS(i32, int32_t, uint32_t)
LC_DIVISIONS(i64, int64_t, uint64_t)

#define LC_CLEAR(T, base, count) \
    for (int element = 0; element < (count); element++) ((T *)(base))[element] = 0

// What has stopped a thread.
typedef struct {
    const char *text;
    int64_t position, extent; // of an index that is out of range; else the extent is negative
} lc_failure;

LC_INLINE lc_failure lc_stray_index(const char *site, int64_t position, int64_t extent) {
    const lc_failure failure = {site, position, extent};
    return failure;
}

LC_INLINE lc_failure lc_problem(const char *text) { return lc_stray_index(text, 0, -1); }

#define LC_CHECK(holds, its_failure) \
    if (LC_RARELY(!(holds))) { \
        failure = its_failure; \
        goto failed; \
    }

LC_INLINE void lc_write_fault(lc_fault *fault, lc_failure failure) {
    fault->has_index = failure.extent >= 0;
    fault->index = (int64_t)((uint64_t)failure.position + 1);
    fault->extent = failure.extent;
    int length = 0;
    for (; failure.text[length] && length < LC_FAULT_TEXT - 1; length++) {
        fault->text[length] = failure.text[length];
    }
    fault->text[length] = 0;
}

// Both pass a NaN on, as cu.minimum and cu.maximum do.
#define LC_IS_LEAST(a, b) ((a) != (a) || (a) < (b))
#define LC_IS_GREATEST(a, b) ((a) != (a) || (a) > (b))

// What an atomic makes of `old`, given `value` and `expected`. `number` reads a 16-bit float's
// bits, and is empty for other dtypes.
#define LC_AFTER_add(DTYPE, number) \
    (LC_IS_FLOAT(number(old)) ? LC_TO_##DTYPE(number(old) + number(value)) \
                              : LC_TO_##DTYPE((uint64_t)old + (uint64_t)value))
#define LC_AFTER_min(DTYPE, number) (LC_IS_LEAST(number(old), number(value)) ? old : value)
#define LC_AFTER_max(DTYPE, number) (LC_IS_GREATEST(number(old), number(value)) ? old : value)
#define LC_AFTER_exchange(DTYPE, number) value
#define LC_AFTER_compare_exchange(DTYPE, number) (number(old) == number(expected) ? value : old)

typedef enum {
    LC_BY_add,
    LC_BY_min,
    LC_BY_max,
    LC_BY_exchange,
    LC_BY_compare_exchange
} lc_atomic_kind;

// A block's reduction is a tree within each run of this many threads, and another over the runs.
// At each level a value takes in the one half the remaining width after it.
enum { LC_WARP = 32 };

#define LC_BLOCK_sum(a, b) \
    (LC_IS_FLOAT(a) ? (a) + (b) : (LC_TYPE_OF(a))(int64_t)((uint64_t)(a) + (uint64_t)(b)))
#define LC_BLOCK_min(a, b) (LC_IS_LEAST(a, b) ? (a) : (b))
#define LC_BLOCK_max(a, b) (LC_IS_GREATEST(a, b) ? (a) : (b))
