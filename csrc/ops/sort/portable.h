// The order of elements, as unsigned keys, and what the sorting kernels are given.
#pragma once

#include "array/portable/convert.h"

// Both zeros have one key, and every NaN the greatest.
typedef struct {
    uint64_t sign;     // of a float; 0 for an integer
    uint64_t infinity; // its bits
    uint64_t flip;     // turns over a signed integer's sign bit, and all bits of a descending order
} lc_order;

#define LC_DEFINE_KEY(name, T) \
    LC_INLINE T name(T bits, lc_order order) { \
        const T sign = (T)order.sign; \
        const T magnitude = bits & (sign - 1); \
        const T of_number = bits & sign ? sign - magnitude : sign + magnitude; \
        const T of_float = magnitude > (T)order.infinity ? 2 * sign - 1 : of_number; \
        return (sign ? of_float : bits) ^ (T)order.flip; \
    }
LC_DEFINE_KEY(lc_narrow_key, uint32_t)
LC_DEFINE_KEY(lc_wide_key, uint64_t)

// One of the elements that have this key.
LC_INLINE uint64_t lc_element_of_key(uint64_t key, lc_order order) {
    const uint64_t rising = key ^ order.flip;
    return rising >= order.sign ? rising - order.sign : 2 * order.sign - rising;
}

// Puts each row in order, and keeps ranks [first, first + count) of it. All is contiguous. Where
// only the values of some ranks are kept, a zero may have either sign.
typedef struct {
    char *values;       // or NULL
    int64_t *positions; // from 1; or NULL
    const char *from;
    int64_t rows, length, first, count;
    lc_order order;
    int size; // of an element
} lc_sort_job;

// On a GPU, a block sorts this many elements alone. Longer rows are sorted a byte at a time.
enum { LC_SHORT_TILE = 2048, LC_DIGITS = 256, LC_MOST_SELECTED = 2 };
// How many elements a thread takes in one pass, given the bytes of one and of its position.
#define LC_RADIX_ITEMS(size, position_size) ((size) <= 4 && (position_size) == 0 ? 20 : 16)

typedef struct {
    lc_sort_job job;
    int pass;
    int64_t share, shares; // a block's elements, and a row's blocks
    uint64_t *totals;      // [row][pass][digit], or when selecting [row][pass][rank][digit]
    uint64_t *progress;    // [block][digit]
    unsigned *started;     // [pass]: how many blocks have
    const char *from[2];   // the elements, and their positions, before this pass
    char *to[2];
} lc_radix_arguments;

// Finds where each value belongs among sorted elements.
typedef struct {
    int64_t *out;
    const char *sorted, *values;
    int64_t length, stride, count;
    lc_dtype sorted_dtype, values_dtype;
    lc_kind kind; // that they are compared as
    bool is_right;
} lc_search_job;

LC_INLINE uint64_t lc_key_of_real(double value) {
    const lc_order order = {(uint64_t)1 << 63, (uint64_t)0x7ff << 52, 0};
    const union {
        double value;
        uint64_t bits;
    } both = {value};
    return lc_wide_key(both.bits, order);
}

LC_INLINE uint64_t lc_key_of_integer(int64_t value, lc_kind kind) {
    if (kind == LC_FLOAT) return lc_key_of_real((double)value);
    return (uint64_t)value ^ (uint64_t)(kind == LC_SIGNED) << 63;
}

// An element's key among numbers of 64 bits, so that no operand need be converted whole.
LC_INLINE uint64_t lc_key_at(const char *data, int64_t i, lc_dtype dtype, lc_kind kind) {
    switch (dtype) {
    case LC_INT8: return lc_key_of_integer(((const int8_t *)data)[i], kind);
    case LC_INT16: return lc_key_of_integer(((const int16_t *)data)[i], kind);
    case LC_INT32: return lc_key_of_integer(((const int32_t *)data)[i], kind);
    case LC_INT64: return lc_key_of_integer(((const int64_t *)data)[i], kind);
    case LC_UINT16: return lc_key_of_integer(((const uint16_t *)data)[i], kind);
    case LC_UINT32: return lc_key_of_integer(((const uint32_t *)data)[i], kind);
    case LC_UINT64: {
        const uint64_t value = ((const uint64_t *)data)[i];
        return kind == LC_FLOAT ? lc_key_of_real((double)value) : value;
    }
    case LC_FLOAT16: return lc_key_of_real(lc_float16_to_float(((const uint16_t *)data)[i]));
    case LC_BFLOAT16: return lc_key_of_real(lc_bfloat16_to_float(((const uint16_t *)data)[i]));
    case LC_FLOAT32: return lc_key_of_real(((const float *)data)[i]);
    case LC_FLOAT64: return lc_key_of_real(((const double *)data)[i]);
    default: return lc_key_of_integer(((const uint8_t *)data)[i], kind);
    }
}

// Searches for `count` values at once, whose loads then overlap. Positions are left in `found`.
LC_INLINE void lc_search(const lc_search_job *job, const uint64_t *keys, int count,
                         int64_t *found) {
    for (int i = 0; i < count; i++) found[i] = 1;
    for (int64_t left = job->length; left > 0; left /= 2) {
        const int64_t step = left - left / 2;
        for (int i = 0; i < count; i++) {
            const int64_t probe = (found[i] + step - 2) * job->stride;
            const uint64_t key = lc_key_at(job->sorted, probe, job->sorted_dtype, job->kind);
            const bool is_before = (key < keys[i]) | (job->is_right & (key == keys[i]));
            found[i] += step & -(int64_t)is_before;
        }
    }
}
