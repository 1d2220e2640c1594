// How an index is read, and what kernels/take.cuh is given.
#pragma once

#include "array/portable/fault.h"
#include "kernels/arguments.h"

// From 0. It is outside [0, extent) if the index is out of range.
LC_INLINE int64_t lc_position_of(int64_t index, int64_t extent) {
    return index < 0 ? index + extent : index - 1;
}

enum { LC_TAKEN_BY_THREAD = 4 };

typedef struct {
    void *out;
    const void *from;
    const int64_t *indexes;
    int64_t extent, stride;
    lc_gpu_layout layout;
} lc_take_arguments;

typedef struct {
    char text[LC_FAULT_TEXT];
} lc_alarm_text;
