// Maps whose strips would be short, or would cross an operand's rows. A tile is a box of the index
// space. Each input's part is packed, the loop runs once over them, and its result is unpacked.
#include "cpu/box.h"
#include "ops/elementwise/cpu.h"
#include "runtime/parallel.h"

#include <string.h>

enum { TILE_BYTES = 16384, SHORT_STRIP = 128, FEW_STRIPS = 8 };

typedef struct {
    _Alignas(64) char bytes[TILE_BYTES];
} buffer;

// Places among the layout's axes, the fastest first.
typedef struct {
    uint8_t axes[LC_MAX_DIMS];
} axis_order;

typedef struct {
    const lc_map_plan *plan;
    const lc_layout *layout;
    axis_order own[LC_MAX_OPERANDS]; // in which each operand lies in memory
    axis_order packed;               // in which the loop takes them all
    int64_t extents[LC_MAX_DIMS];    // of a whole tile
} tiling;

// An operand's way between memory and the loop. Rows that lie a power of two apart evict each
// other from the cache, so memory is visited a row at a time, and elements are turned in buffers.
typedef struct {
    bool is_scattered, is_turned; // whether it needs each move
    lc_box_move pack, turn;
    const char *source, *values; // of an input, in the last tile
} route;

// What a thread keeps from tile to tile.
typedef struct {
    int64_t extents[LC_MAX_DIMS], size;
    route routes[LC_MAX_OPERANDS];
    buffer values[LC_MAX_OPERANDS], spare;
} scratch;

static int64_t pace_of(const lc_layout *layout, int axis, int operand) {
    return llabs(layout->axes[axis].strides[operand]);
}

// The axes that the operand is broadcast along keep their places.
static axis_order order_of(const lc_layout *layout, int operand) {
    axis_order order = {0};
    for (int i = 0; i < layout->ndim; i++) order.axes[i] = (uint8_t)i;
    for (int i = 0; i < layout->ndim; i++) {
        for (int later = i + 1; later < layout->ndim; later++) {
            const uint8_t axis = order.axes[later];
            const int64_t pace = pace_of(layout, axis, operand);
            if (pace == 0 || pace >= pace_of(layout, order.axes[i], operand)) continue;
            order.axes[later] = order.axes[i];
            order.axes[i] = axis;
        }
    }
    return order;
}

// Whether the operand's strides never shrink along those axes.
static bool follows(const lc_layout *layout, int operand, const axis_order *order) {
    int64_t last = 0;
    for (int i = 0; i < layout->ndim; i++) {
        const int64_t pace = pace_of(layout, order->axes[i], operand);
        if (pace != 0 && pace < last) return false;
        last = lc_max(last, pace);
    }
    return true;
}

// The operand's order that leaves the fewest bytes to turn.
static axis_order cheapest_order(const tiling *self) {
    int cheapest = 0;
    int64_t least = INT64_MAX;
    for (int leader = 0; leader <= self->plan->inputs; leader++) {
        int64_t bytes = 0;
        for (int i = 0; i <= self->plan->inputs; i++) {
            if (follows(self->layout, i, &self->own[leader])) continue;
            bytes += lc_dtype_size(self->plan->job->operands[i].dtype);
        }
        if (bytes < least) cheapest = leader;
        least = lc_min(least, bytes);
    }
    return self->own[cheapest];
}

// The axis along which a tile must grow to lengthen the operand's runs. Sets their bytes.
static int end_of_run(const tiling *self, int operand, int64_t *bytes) {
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
static void choose_extents(tiling *self) {
    const lc_layout *layout = self->layout;
    const int64_t room = TILE_BYTES / self->plan->widest;
    if (layout->size <= room) {
        for (int i = 0; i < layout->ndim; i++) self->extents[i] = layout->axes[i].extent;
        return;
    }
    for (int i = 0; i < LC_MAX_DIMS; i++) self->extents[i] = 1;
    for (int64_t size = 1;;) {
        int64_t shortest = 0;
        int axis = end_of_run(self, 0, &shortest);
        for (int i = 1; i <= self->plan->inputs; i++) {
            if (follows(layout, i, &self->own[0])) continue;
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

static void pack_strides(const tiling *self, const int64_t *extents, const axis_order *order,
                         int64_t *strides) {
    int64_t stride = 1;
    for (int i = 0; i < self->layout->ndim; i++) {
        strides[order->axes[i]] = stride;
        stride *= extents[order->axes[i]];
    }
}

// Plans a move between a side that is nearer to memory and one that is nearer to the loop. Returns
// whether it is needed.
static bool plan_move(const tiling *self, const int64_t *extents, int operand, const int64_t *outer,
                      const int64_t *inner, lc_box_move *move) {
    const int64_t *to = operand == 0 ? outer : inner;
    const int64_t *from = operand == 0 ? inner : outer;
    bool differs = false;
    lc_layout box;
    lc_layout_start(&box);
    for (int i = 0; i < self->layout->ndim; i++) {
        lc_layout_add(&box, &(lc_axis){extents[i], {[LC_TO] = to[i], [LC_FROM] = from[i]}});
        differs = differs || (extents[i] > 1 && to[i] != from[i]);
    }
    if (differs) lc_plan_box_move(move, &box, self->plan->job->operands[operand].dtype);
    return differs;
}

static void plan_route(const tiling *self, const int64_t *extents, int operand, route *way) {
    int64_t packed[LC_MAX_DIMS] = {0};
    pack_strides(self, extents, &self->packed, packed);
    int64_t in_memory[LC_MAX_DIMS] = {0};
    for (int axis = 0; axis < self->layout->ndim; axis++) {
        in_memory[axis] = self->layout->axes[axis].strides[operand];
    }
    const bool crosses = !follows(self->layout, operand, &self->packed);
    int64_t staged[LC_MAX_DIMS] = {0};
    pack_strides(self, extents, crosses ? &self->own[operand] : &self->packed, staged);
    way->is_scattered = plan_move(self, extents, operand, in_memory, staged, &way->pack);
    way->is_turned = crosses && plan_move(self, extents, operand, staged, packed, &way->turn);
    way->source = NULL;
}

// Finds where a tile starts in each operand, and makes the routes fit its extents.
static void enter_tile(const tiling *self, scratch *space, int64_t tile, int64_t *offsets) {
    bool is_as_before = space->size > 0;
    space->size = 1;
    for (int i = 0; i < self->layout->ndim; i++) {
        const int place = self->packed.axes[i];
        const lc_axis *axis = &self->layout->axes[place];
        const int64_t tiles = lc_ceil_div(axis->extent, self->extents[place]);
        const int64_t start = tile % tiles * self->extents[place];
        const int64_t extent = lc_min(self->extents[place], axis->extent - start);
        tile /= tiles;
        for (int j = 0; j < LC_MAX_OPERANDS; j++) offsets[j] += start * axis->strides[j];
        is_as_before = is_as_before && space->extents[place] == extent;
        space->extents[place] = extent;
        space->size *= extent;
    }
    if (is_as_before) return;
    plan_route(self, space->extents, 0, &space->routes[0]);
    for (int i = 1; i <= self->plan->inputs; i++) {
        plan_route(self, space->extents, i, &space->routes[i]);
    }
}

// Steps take turns between two buffers. This gives a step's, so that the last step's is `last`.
static char *buffer_for(int steps_after, char *last, char *other) {
    return steps_after % 2 == 0 ? last : other;
}

// An input's part of the tile, as the loop takes it.
static const char *read_tile(const tiling *self, scratch *space, int input, int64_t offset) {
    const lc_operand *operand = &self->plan->job->operands[input];
    const char *from = (const char *)&operand->constant;
    if (operand->data) from = lc_run_of(operand, offset, 1).data;
    route *way = &space->routes[input];
    if (way->source == from) return way->values; // it is broadcast from tile to tile
    way->source = from;

    const bool is_cast = operand->dtype != self->plan->working;
    char *own = space->values[input].bytes;
    if (way->is_scattered) {
        char *to = buffer_for(way->is_turned + is_cast, own, space->spare.bytes);
        lc_move_box(&way->pack, to, from);
        from = to;
    }
    if (way->is_turned) {
        char *to = buffer_for(is_cast, own, space->spare.bytes);
        lc_move_box(&way->turn, to, from);
        from = to;
    }
    if (is_cast) {
        lc_element_loops()->cast[operand->dtype][self->plan->working](own, from, space->size);
        from = own;
    }
    way->values = from;
    return from;
}

// Where a step towards the result writes, given what it reads.
static char *next_stop(scratch *space, const char *from, bool is_last, char *result) {
    if (is_last) return result;
    return from == space->spare.bytes ? space->values[0].bytes : space->spare.bytes;
}

static void write_tile(const tiling *self, scratch *space, const char *const *inputs,
                       int64_t offset) {
    const lc_map_plan *plan = self->plan;
    const lc_run out = lc_run_of(&plan->job->operands[0], offset, 1);
    const route *way = &space->routes[0];
    const bool is_moved = way->is_turned || way->is_scattered;
    const bool is_cast = out.dtype != plan->produced || !(plan->loop || is_moved);
    const char *from = inputs[1];
    if (plan->loop) {
        char *to = next_stop(space, from, !is_cast && !is_moved, out.data);
        plan->loop(to, inputs[1], inputs[2], inputs[3], space->size);
        from = to;
    }
    if (is_cast) {
        char *to = next_stop(space, from, !is_moved, out.data);
        lc_element_loops()->cast[plan->produced][out.dtype](to, from, space->size);
        from = to;
    }
    if (way->is_turned) {
        char *to = next_stop(space, from, !way->is_scattered, out.data);
        lc_move_box(&way->turn, to, from);
        from = to;
    }
    if (way->is_scattered) lc_move_box(&way->pack, out.data, from);
}

static void run_tiles(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const tiling *self = work;
    scratch space;
    space.size = 0;
    for (int64_t tile = begin; tile < end; tile++) {
        int64_t offsets[LC_MAX_OPERANDS] = {0};
        enter_tile(self, &space, tile, offsets);
        const char *inputs[LC_MAX_OPERANDS] = {NULL};
        for (int i = 1; i <= self->plan->inputs; i++) {
            inputs[i] = read_tile(self, &space, i, offsets[i]);
        }
        write_tile(self, &space, inputs, offsets[0]);
    }
}

bool lc_map_wants_tiles(const lc_map_plan *plan) {
    const lc_layout *layout = &plan->job->layout;
    const int64_t length = layout->axes[0].extent;
    if (layout->ndim == 1) return false;
    if (length < SHORT_STRIP) return layout->size > FEW_STRIPS * length;
    for (int i = 1; i <= plan->inputs; i++) {
        for (int axis = 1; axis < layout->ndim; axis++) {
            const int64_t pace = pace_of(layout, axis, i);
            if (pace != 0 && pace < pace_of(layout, 0, i)) return true;
        }
    }
    return false;
}

void lc_map_in_tiles(const lc_map_plan *plan, int workers) {
    tiling self = {.plan = plan, .layout = &plan->job->layout};
    for (int i = 0; i <= plan->inputs; i++) self.own[i] = order_of(self.layout, i);
    self.packed = cheapest_order(&self);
    choose_extents(&self);
    int64_t tiles = 1;
    for (int i = 0; i < self.layout->ndim; i++) {
        tiles *= lc_ceil_div(self.layout->axes[i].extent, self.extents[i]);
    }
    lc_parallel_for(tiles, lc_ceil_div(tiles, workers), workers, run_tiles, &self);
}
