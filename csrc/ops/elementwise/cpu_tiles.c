// Maps whose strips would be short, or would cross an operand's rows. Each input's part of a tile
// is packed, the loop runs once over them, and its result is unpacked.
#include "cpu/box.h"
#include "ops/elementwise/cpu_tiling.h"
#include "runtime/parallel.h"

#include <string.h>

enum { TILE_BYTES = 16384, FEW_STRIPS = 8 };

typedef struct {
    _Alignas(64) char bytes[TILE_BYTES];
} buffer;

// An operand's way between memory and the loop. Rows that lie a power of two apart evict each
// other from the cache, so memory is visited a row at a time, and elements are turned in buffers.
typedef struct {
    bool is_scattered, is_turned; // whether it needs each move
    lc_box_move pack, turn;
    const char *source, *values; // of an input, in the last tile
} route;

// What a thread keeps from tile to tile.
typedef struct {
    lc_tile tile;
    route routes[LC_MAX_OPERANDS];
    buffer values[LC_MAX_OPERANDS], spare;
} scratch;

// The operand's order that leaves the fewest bytes to turn.
static lc_axis_order cheapest_order(const lc_tiling *self) {
    int cheapest = 0;
    int64_t least = INT64_MAX;
    for (int leader = 0; leader <= self->plan->inputs; leader++) {
        int64_t bytes = 0;
        for (int i = 0; i <= self->plan->inputs; i++) {
            if (lc_follows(self->layout, i, &self->own[leader])) continue;
            bytes += lc_dtype_size(self->plan->job->operands[i].dtype);
        }
        if (bytes < least) cheapest = leader;
        least = lc_min(least, bytes);
    }
    return self->own[cheapest];
}

// The strides of a box that lies in that order, with no gaps.
static void pack_strides(const lc_tiling *self, const int64_t *extents, const lc_axis_order *order,
                         int64_t *strides) {
    int64_t stride = 1;
    for (int i = 0; i < self->layout->ndim; i++) {
        strides[order->axes[i]] = stride;
        stride *= extents[order->axes[i]];
    }
}

// Plans a move between a side that is nearer to memory and one that is nearer to the loop. Returns
// whether it is needed.
static bool plan_move(const lc_tiling *self, const int64_t *extents, int operand,
                      const int64_t *outer, const int64_t *inner, lc_box_move *move) {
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

static void plan_route(const lc_tiling *self, const int64_t *extents, int operand, route *way) {
    int64_t packed[LC_MAX_DIMS] = {0};
    pack_strides(self, extents, &self->packed, packed);
    int64_t in_memory[LC_MAX_DIMS] = {0};
    for (int axis = 0; axis < self->layout->ndim; axis++) {
        in_memory[axis] = self->layout->axes[axis].strides[operand];
    }
    const bool crosses = !lc_follows(self->layout, operand, &self->packed);
    int64_t staged[LC_MAX_DIMS] = {0};
    pack_strides(self, extents, crosses ? &self->own[operand] : &self->packed, staged);
    way->is_scattered = plan_move(self, extents, operand, in_memory, staged, &way->pack);
    way->is_turned = crosses && plan_move(self, extents, operand, staged, packed, &way->turn);
    way->source = NULL;
}

// Moves on to a tile, and makes the routes fit its extents.
static void enter_tile(const lc_tiling *self, scratch *space, int64_t number) {
    if (lc_find_tile(self, number, &space->tile)) return;
    for (int i = 0; i <= self->plan->inputs; i++) {
        plan_route(self, space->tile.extents, i, &space->routes[i]);
    }
}

// Steps take turns between two buffers. This gives a step's, so that the last step's is `last`.
static char *buffer_for(int steps_after, char *last, char *other) {
    return steps_after % 2 == 0 ? last : other;
}

// An input's part of the tile, as the loop takes it.
static const char *read_tile(const lc_tiling *self, scratch *space, int input) {
    const lc_operand *operand = &self->plan->job->operands[input];
    const char *from = (const char *)&operand->constant;
    if (operand->data) from = lc_run_of(operand, space->tile.offsets[input], 1).data;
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
        lc_element_loops()->cast[operand->dtype][self->plan->working](own, from, space->tile.size);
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

static void write_tile(const lc_tiling *self, scratch *space, const char *const *inputs) {
    const lc_map_plan *plan = self->plan;
    const lc_run out = lc_run_of(&plan->job->operands[0], space->tile.offsets[0], 1);
    const route *way = &space->routes[0];
    const bool is_moved = way->is_turned || way->is_scattered;
    const bool is_cast = out.dtype != plan->produced || !(plan->loop || is_moved);
    const char *from = inputs[1];
    if (plan->loop) {
        char *to = next_stop(space, from, !is_cast && !is_moved, out.data);
        plan->loop(to, inputs[1], inputs[2], inputs[3], space->tile.size);
        from = to;
    }
    if (is_cast) {
        char *to = next_stop(space, from, !is_moved, out.data);
        lc_element_loops()->cast[plan->produced][out.dtype](to, from, space->tile.size);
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
    const lc_tiling *self = work;
    scratch space;
    space.tile.size = 0;
    for (int64_t tile = begin; tile < end; tile++) {
        enter_tile(self, &space, tile);
        const char *inputs[LC_MAX_OPERANDS] = {NULL};
        for (int i = 1; i <= self->plan->inputs; i++) {
            inputs[i] = read_tile(self, &space, i);
        }
        write_tile(self, &space, inputs);
    }
}

bool lc_map_wants_tiles(const lc_map_plan *plan) {
    const lc_layout *layout = &plan->job->layout;
    const int64_t length = layout->axes[0].extent;
    if (layout->ndim == 1) return false;
    if (length < LC_SHORT_STRIP) return layout->size > FEW_STRIPS * length;
    for (int i = 1; i <= plan->inputs; i++) {
        for (int axis = 1; axis < layout->ndim; axis++) {
            const int64_t pace = lc_pace_of(layout, axis, i);
            if (pace != 0 && pace < lc_pace_of(layout, 0, i)) return true;
        }
    }
    return false;
}

void lc_map_in_tiles(const lc_map_plan *plan, int workers) {
    lc_tiling self;
    lc_start_tiling(&self, plan);
    self.packed = cheapest_order(&self);
    const int64_t tiles = lc_cut_tiles(&self, TILE_BYTES / plan->widest, 1);
    lc_parallel_for(tiles, lc_ceil_div(tiles, workers), workers, run_tiles, &self);
}
