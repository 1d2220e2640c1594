// An index space that several operands share, with as few axes as their strides allow.
#pragma once

#include "array/array.h"

enum { LC_MAX_OPERANDS = 4 };

typedef struct {
    int64_t extent;
    int64_t strides[LC_MAX_OPERANDS]; // in elements
} lc_axis;

// The fastest axis comes first. After lc_layout_collapse there is at least one.
typedef struct {
    int ndim;
    int64_t size;
    lc_axis axes[LC_MAX_DIMS];
} lc_layout;

static inline void lc_layout_start(lc_layout *layout) {
    layout->ndim = 0;
    layout->size = 1;
}

// Adds an axis slower than those so far.
static inline void lc_layout_add(lc_layout *layout, const lc_axis *axis) {
    layout->size *= axis->extent;
    if (axis->extent != 1) layout->axes[layout->ndim++] = *axis;
}

// Orders the axes by one operand's strides, for work whose order does not matter.
void lc_layout_sort(lc_layout *layout, int operand);
// Joins neighbouring axes that every operand steps through evenly.
void lc_layout_collapse(lc_layout *layout);

// The axis, other than the first, along which `operand` is contiguous when it is not along the
// first; 0 if there is none. Such work is a transposition, and is best done in tiles.
int lc_layout_crossing_axis(const lc_layout *layout, int operand);
void lc_layout_remove(lc_layout *layout, int position);
// How many different elements an operand has: those that it repeats count once.
double lc_layout_distinct(const lc_layout *layout, int operand);

// Each operand's offset at position `index`. Returns the position along the first axis.
static inline int64_t lc_layout_offsets(const lc_layout *layout, int64_t index,
                                        int64_t offsets[LC_MAX_OPERANDS]) {
    int64_t first = 0;
    for (int operand = 0; operand < LC_MAX_OPERANDS; operand++) offsets[operand] = 0;
    for (int i = 0; i < layout->ndim && index > 0; i++) {
        const lc_axis *axis = &layout->axes[i];
        const int64_t outer = index < axis->extent ? 0 : index / axis->extent;
        const int64_t position = index - outer * axis->extent;
        for (int operand = 0; operand < LC_MAX_OPERANDS; operand++) {
            offsets[operand] += position * axis->strides[operand];
        }
        if (i == 0) first = position;
        index = outer;
    }
    return first;
}

// The array's stride along the axis `back` from the end of a shape that it broadcasts to.
static inline int64_t lc_broadcast_stride(const lc_array *array, int back) {
    const int axis = array->shape.ndim - back;
    return axis >= 0 && array->shape.extents[axis] != 1 ? array->strides[axis] : 0;
}
