#include "ops/elementwise/cpu_tiling.h"

// The axes that the operand is broadcast along keep their places.
static lc_axis_order order_of(const lc_layout *layout, int operand) {
    lc_axis_order order = {0};
    for (int i = 0; i < layout->ndim; i++) order.axes[i] = (uint8_t)i;
    for (int i = 0; i < layout->ndim; i++) {
        for (int later = i + 1; later < layout->ndim; later++) {
            const uint8_t axis = order.axes[later];
            const int64_t pace = lc_pace_of(layout, axis, operand);
            if (pace == 0 || pace >= lc_pace_of(layout, order.axes[i], operand)) continue;
            order.axes[later] = order.axes[i];
            order.axes[i] = axis;
        }
    }
    return order;
}

bool lc_follows(const lc_layout *layout, int operand, const lc_axis_order *order) {
    int64_t last = 0;
    for (int i = 0; i < layout->ndim; i++) {
        const int64_t pace = lc_pace_of(layout, order->axes[i], operand);
        if (pace != 0 && pace < last) return false;
        last = lc_max(last, pace);
    }
    return true;
}

void lc_start_tiling(lc_tiling *self, const lc_map_plan *plan) {
    *self = (lc_tiling){.plan = plan, .layout = &plan->job->layout};
    for (int i = 0; i <= plan->inputs; i++) self->own[i] = order_of(self->layout, i);
}

// The axis along which a tile must grow to lengthen the operand's runs. Sets their bytes.
static int end_of_run(const lc_tiling *self, int operand, int64_t *bytes) {
    *bytes = lc_dtype_size(self->plan->job->operands[operand].dtype);
    int axis = 0;
    for (int i = 0; i < self->layout->ndim; i++) {
        axis = self->own[operand].axes[i];
        *bytes *= self->extents[axis];
        if (self->extents[axis] < self->layout->axes[axis].extent) break;
    }
    return axis;
}

// Doubles the shortest runs, of the result or of an input that crosses it, until a tile is full.
static void choose_extents(lc_tiling *self, int64_t room, int64_t stretch) {
    const lc_layout *layout = self->layout;
    if (layout->size <= room) {
        for (int i = 0; i < layout->ndim; i++) self->extents[i] = layout->axes[i].extent;
        return;
    }
    for (int i = 0; i < LC_MAX_DIMS; i++) self->extents[i] = 1;
    for (int64_t size = 1;;) {
        int64_t shortest = 0;
        int axis = end_of_run(self, 0, &shortest);
        shortest *= stretch;
        for (int i = 1; i <= self->plan->inputs; i++) {
            if (lc_follows(layout, i, &self->own[0])) continue;
            int64_t bytes = 0;
            const int end = end_of_run(self, i, &bytes);
            if (bytes < shortest) axis = end;
            shortest = lc_min(shortest, bytes);
        }
        const int64_t others = size / self->extents[axis];
        const int64_t wanted = lc_min(2 * self->extents[axis], layout->axes[axis].extent);
        self->extents[axis] = lc_min(wanted, room / others);
        size = others * self->extents[axis];
        if (self->extents[axis] < wanted) return;
    }
}

int64_t lc_cut_tiles(lc_tiling *self, int64_t room, int64_t stretch) {
    choose_extents(self, room, stretch);
    int64_t tiles = 1;
    for (int i = 0; i < self->layout->ndim; i++) {
        tiles *= lc_ceil_div(self->layout->axes[i].extent, self->extents[i]);
    }
    return tiles;
}

bool lc_find_tile(const lc_tiling *self, int64_t number, lc_tile *tile) {
    bool is_as_before = tile->size > 0;
    tile->size = 1;
    for (int j = 0; j < LC_MAX_OPERANDS; j++) tile->offsets[j] = 0;
    for (int i = 0; i < self->layout->ndim; i++) {
        const int place = self->packed.axes[i];
        const lc_axis *axis = &self->layout->axes[place];
        const int64_t tiles = lc_ceil_div(axis->extent, self->extents[place]);
        const int64_t start = number % tiles * self->extents[place];
        const int64_t extent = lc_min(self->extents[place], axis->extent - start);
        number /= tiles;
        for (int j = 0; j < LC_MAX_OPERANDS; j++) tile->offsets[j] += start * axis->strides[j];
        is_as_before = is_as_before && tile->extents[place] == extent;
        tile->extents[place] = extent;
        tile->size *= extent;
    }
    return is_as_before;
}
