#include "array/layout.h"

#include <stdlib.h>

// An axis that the operand is broadcast along tells nothing about its order, and goes last.
static uint64_t pace(const lc_axis *axis, int operand) {
    return (uint64_t)llabs(axis->strides[operand]) - 1;
}

void lc_layout_sort(lc_layout *layout, int operand) {
    for (int i = 1; i < layout->ndim; i++) {
        const lc_axis axis = layout->axes[i];
        int place = i;
        for (; place > 0 && pace(&layout->axes[place - 1], operand) > pace(&axis, operand);
             place--) {
            layout->axes[place] = layout->axes[place - 1];
        }
        layout->axes[place] = axis;
    }
}

static bool continues(const lc_axis *inner, const lc_axis *outer) {
    for (int operand = 0; operand < LC_MAX_OPERANDS; operand++) {
        if (outer->strides[operand] != inner->strides[operand] * inner->extent) return false;
    }
    return true;
}

void lc_layout_collapse(lc_layout *layout) {
    if (layout->ndim == 0 || layout->size == 0) {
        layout->axes[0] = (lc_axis){.extent = layout->size};
        layout->ndim = 1;
    }
    int last = 0;
    for (int i = 1; i < layout->ndim; i++) {
        if (continues(&layout->axes[last], &layout->axes[i])) {
            layout->axes[last].extent *= layout->axes[i].extent;
        } else {
            layout->axes[++last] = layout->axes[i];
        }
    }
    layout->ndim = last + 1;
}

int lc_layout_crossing_axis(const lc_layout *layout, int operand) {
    if (llabs(layout->axes[0].strides[operand]) <= 1) return 0;
    for (int i = 1; i < layout->ndim; i++) {
        if (layout->axes[i].strides[operand] == 1) return i;
    }
    return 0;
}

void lc_layout_remove(lc_layout *layout, int position) {
    layout->size /= layout->axes[position].extent;
    layout->ndim--;
    for (int i = position; i < layout->ndim; i++) layout->axes[i] = layout->axes[i + 1];
}

double lc_layout_distinct(const lc_layout *layout, int operand) {
    double count = 1;
    for (int i = 0; i < layout->ndim; i++) {
        if (layout->axes[i].strides[operand]) count *= (double)layout->axes[i].extent;
    }
    return count;
}
