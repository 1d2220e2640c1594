// What both devices are given to work through a mask, and what kernels/put.cuh is.
#pragma once

#include "kernels/arguments.h"

// A block takes this much of a mask at a time. A segment's length is a multiple of it.
enum { LC_MASK_TILE = 16 * LC_BLOCK };

// A contiguous mask, cut into segments, and how many each selects.
typedef struct {
    const uint8_t *flags;
    int64_t *counts;
    int64_t size, segment_length;
} lc_counted_mask;

// Packs what the mask selects into `out`: elements of `from`, or if that is NULL, their int64
// positions along one axis.
typedef struct {
    lc_counted_mask mask;
    char *out;
    const char *from;
    lc_dtype dtype;
    int64_t count;
    int64_t extent, inner; // that axis's, and the size of the later ones
} lc_compact_job;

// A long run of equal indexes is added up in a tree, each level of which has 2^this times fewer
// totals.
enum { LC_PUT_FAN_BITS = 5, LC_PUT_MOST_LEVELS = 12 };

// Finds the last of the indexes that name one position, without sorting them.
typedef struct {
    uint32_t *has_repeats; // it and the marks start as zeros
    uint32_t *marks;       // two bits a position: it was named; it was named again
    uint32_t *winners;     // set only where a position was named again
} lc_put_contest;

typedef struct {
    void *to;
    const void *values;
    const int64_t *indexes, *order, *outside; // as in lc_put_job
    int64_t count, extent, stride, value_stride;
    lc_put_contest contest; // all NULL if there is none
    lc_divisor by_rest;
    lc_gpu_layout rest;
    void *totals[LC_PUT_MOST_LEVELS + 1]; // [level, from 1][group of indexes][rest]
    int levels;
    int level; // the one that this launch adds up, or 0 to write `to`
} lc_put_arguments;
