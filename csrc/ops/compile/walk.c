#include "ops/compile/walk.h"

#include "base/util.h"

#include <string.h>

bool lc_walks_equal(const lc_walk *a, const lc_walk *b) { return memcmp(a, b, sizeof *a) == 0; }

unsigned lc_moving_axes(const lc_walk *walk) {
    unsigned axes = 0;
    for (int i = 0; i < LC_MAX_DIMS; i++) axes |= (unsigned)(walk->strides[i] != 0) << i;
    return axes;
}

int64_t lc_space_size(const lc_space *space, unsigned axes) {
    int64_t size = 1;
    for (int i = 0; i < space->ndim; i++) {
        if (axes >> i & 1) size *= space->extents[i];
    }
    return size;
}

lc_space lc_node_space(const lc_node *node) {
    lc_space space = {.ndim = node->head.ndim};
    for (int i = 0; i < space.ndim; i++) space.extents[i] = node->axes[i].extent;
    return space;
}

static int64_t byte_stride(const lc_node *node, int axis, int operand) {
    return node->axes[axis].strides[operand] * lc_dtype_size(node->operands[operand].dtype);
}

lc_walk lc_operand_walk(const lc_node *node, int operand) {
    lc_walk walk = {node->operands[operand].offset, .dtype = node->operands[operand].dtype};
    for (int i = 0; i < node->head.ndim; i++) walk.strides[i] = byte_stride(node, i, operand);
    return walk;
}

void lc_outline_node(const lc_node *node, lc_outline *outline) {
    lc_layout_start(&outline->layout);
    for (int i = 0; i < node->head.count; i++) outline->offsets[i] = node->operands[i].offset;
    for (int position = 0; position < node->head.ndim; position++) {
        if (node->head.reduced >> position & 1) continue;
        const bool is_reversed = node->axes[position].strides[0] < 0;
        lc_axis axis = {.extent = node->axes[position].extent};
        for (int i = 0; i < node->head.count; i++) {
            const int64_t stride = byte_stride(node, position, i);
            axis.strides[i] = is_reversed ? -stride : stride;
            if (is_reversed) outline->offsets[i] += (axis.extent - 1) * stride;
        }
        lc_layout_add(&outline->layout, &axis);
    }
    lc_layout_sort(&outline->layout, 0);
    if (outline->layout.ndim > 1) lc_layout_collapse(&outline->layout);
}

// The lowest and highest position that a walk reaches along each of an outline's axes.
typedef struct {
    int64_t low[LC_MAX_DIMS], high[LC_MAX_DIMS];
} reach;

// Follows a walk's start. Returns the bytes that are left over.
static int64_t follow_start(const lc_node *node, const lc_outline *outline, int64_t offset,
                            lc_walk *walks, reach *reached) {
    for (int i = 0; i < node->head.count; i++) {
        walks[i] = (lc_walk){outline->offsets[i], .dtype = node->operands[i].dtype};
    }
    int64_t rest = offset - outline->offsets[0];
    for (int position = outline->layout.ndim - 1; position >= 0; position--) {
        const lc_axis *axis = &outline->layout.axes[position];
        const int64_t index = rest / lc_max(axis->strides[0], 1);
        rest -= index * axis->strides[0];
        reached->low[position] = index;
        reached->high[position] = index;
        for (int i = 0; i < node->head.count; i++) walks[i].offset += index * axis->strides[i];
    }
    return rest;
}

// Follows one of a walk's axes, if it steps along one of the outline's.
static bool follow_axis(const lc_node *node, const lc_outline *outline, int along, int64_t extent,
                        int64_t stride, lc_walk *walks, reach *reached) {
    int position = outline->layout.ndim - 1;
    while (position >= 0 && outline->layout.axes[position].strides[0] > llabs(stride)) position--;
    if (position < 0) return false;
    const lc_axis *axis = &outline->layout.axes[position];
    if (axis->strides[0] == 0 || stride % axis->strides[0] != 0) return false;
    const int64_t step = stride / axis->strides[0];
    (step < 0 ? reached->low : reached->high)[position] += step * (extent - 1);
    for (int i = 0; i < node->head.count; i++) walks[i].strides[along] = step * axis->strides[i];
    return true;
}

bool lc_follow(const lc_node *node, const lc_outline *outline, const lc_space *space,
               const lc_walk *walk, lc_walk walks[LC_MAX_OPERANDS]) {
    const lc_dtype written = node->operands[0].dtype;
    const bool reads_part = walk->dtype != written;
    if (reads_part && walk->dtype != lc_part_dtype(written)) return false;
    reach reached = {0};
    const int64_t rest = follow_start(node, outline, walk->offset, walks, &reached);
    if (rest != 0 && !(reads_part && rest == lc_dtype_size(walk->dtype))) return false;
    for (int i = 0; i < space->ndim; i++) {
        const int64_t stride = walk->strides[i];
        if (stride == 0) continue;
        if (!follow_axis(node, outline, i, space->extents[i], stride, walks, &reached)) {
            return false;
        }
    }
    for (int i = 0; i < outline->layout.ndim; i++) {
        if (reached.low[i] < 0 || reached.high[i] >= outline->layout.axes[i].extent) return false;
    }
    return true;
}

lc_walk lc_walk_of_term(const lc_node *node, int operand, const lc_walk *first, int64_t term) {
    lc_walk walk = *first;
    for (int i = 0; i < node->head.ndim; i++) {
        if (!(node->head.reduced >> i & 1)) continue;
        walk.offset += term % node->axes[i].extent * byte_stride(node, i, operand);
        term /= node->axes[i].extent;
    }
    return walk;
}

lc_walk lc_walk_of_terms(const lc_node *node, int operand, const lc_walk *first, unsigned axes) {
    lc_walk walk = *first;
    for (unsigned own = node->head.reduced; own; own &= own - 1, axes &= axes - 1) {
        walk.strides[__builtin_ctz(axes)] = byte_stride(node, __builtin_ctz(own), operand);
    }
    return walk;
}

int64_t lc_count_terms(const lc_node *node) {
    const lc_space space = lc_node_space(node);
    return lc_space_size(&space, node->head.reduced);
}
