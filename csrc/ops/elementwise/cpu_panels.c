// Maps whose inputs lie in one order and whose result in another, such as a.T + b.T. Strips read
// the inputs where they are and fill a panel, which is then transposed into the result.
#include "cpu/box.h"
#include "ops/elementwise/cpu_tiling.h"
#include "runtime/parallel.h"

// A larger panel is a little faster, but it is on the stack, and hosts may give only 256 KiB.
enum { PANEL_BYTES = 64 * 1024, LEAST_PANELLED = 16384 };
// Rows of a panel that lie a multiple of CROWDED_PITCH apart would evict each other, and get a gap.
enum { CROWDED_PITCH = 512, GAP_BYTES = LC_CACHE_LINE };
// A short run of the inputs costs a strip, and one of the result only its cache lines.
enum { STRETCH = 8 };

// The panel's strides, in the inputs' order.
static void lay_out_panel(const lc_tiling *self, const int64_t *extents, int64_t *strides) {
    const int64_t element_size = lc_dtype_size(self->plan->job->operands[0].dtype);
    int64_t stride = 1;
    for (int i = 0; i < self->layout->ndim; i++) {
        const int axis = self->packed.axes[i];
        const bool is_crowded = axis == 0 && stride * element_size % CROWDED_PITCH == 0;
        if (is_crowded) stride += GAP_BYTES / element_size;
        strides[axis] = stride;
        stride *= extents[axis];
    }
}

// Plans the strips that fill a panel of those extents, and the move that empties it.
static void plan_panel(const lc_tiling *self, const int64_t *extents, lc_layout *strips,
                       lc_box_move *move) {
    int64_t in_panel[LC_MAX_DIMS];
    lay_out_panel(self, extents, in_panel);
    lc_layout box;
    lc_layout_start(&box);
    lc_layout_start(strips);
    for (int i = 0; i < self->layout->ndim; i++) {
        const int place = self->packed.axes[i];
        lc_axis axis = self->layout->axes[place];
        axis.extent = extents[place];
        const lc_axis moved = {axis.extent,
                               {[LC_TO] = axis.strides[0], [LC_FROM] = in_panel[place]}};
        lc_layout_add(&box, &moved);
        axis.strides[0] = in_panel[place];
        lc_layout_add(strips, &axis);
    }
    lc_layout_collapse(strips);
    lc_plan_box_move(move, &box, self->plan->job->operands[0].dtype);
}

static void run_panels(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_tiling *self = work;
    const lc_operand *whole = self->plan->job->operands;
    _Alignas(64) char panel[PANEL_BYTES + PANEL_BYTES / CROWDED_PITCH * GAP_BYTES];
    lc_map_job part = *self->plan->job;
    part.operands[0].data = panel;
    lc_map_plan filling = *self->plan;
    filling.job = &part;
    lc_box_move emptying;
    lc_tile tile = {.size = 0};
    for (int64_t number = begin; number < end; number++) {
        if (!lc_find_tile(self, number, &tile)) {
            plan_panel(self, tile.extents, &part.layout, &emptying);
            filling.prefetches = part.layout.ndim > 1;
        }
        for (int i = 1; i <= self->plan->inputs; i++) {
            if (!whole[i].data) continue;
            part.operands[i].data = lc_run_of(&whole[i], tile.offsets[i], 1).data;
        }
        lc_map_in_strips(&filling);
        lc_move_box(&emptying, lc_run_of(&whole[0], tile.offsets[0], 1).data, panel);
    }
}

// Sets the packed order to one that every input follows and the result does not, if there is one.
static bool find_inputs_order(lc_tiling *self) {
    for (int leader = 1; leader <= self->plan->inputs; leader++) {
        self->packed = self->own[leader];
        bool suits = !lc_follows(self->layout, 0, &self->packed);
        for (int i = 1; i <= self->plan->inputs; i++) {
            suits = suits && lc_follows(self->layout, i, &self->packed);
        }
        if (suits) return true;
    }
    return false;
}

bool lc_map_in_panels(const lc_map_plan *plan, int workers) {
    // Tiles pass over a copy's elements no more often, and read a small job's inputs in place.
    if (!plan->loop || plan->job->layout.size < LEAST_PANELLED) return false;
    lc_tiling self;
    lc_start_tiling(&self, plan);
    if (!find_inputs_order(&self)) return false;
    const int64_t room = PANEL_BYTES / lc_dtype_size(plan->job->operands[0].dtype);
    const int64_t share = lc_ceil_div(self.layout->size, workers);
    const int64_t panels = lc_cut_tiles(&self, lc_min(room, share), STRETCH);
    lc_layout strips;
    lc_box_move move;
    plan_panel(&self, self.extents, &strips, &move);
    if (strips.axes[0].extent < LC_SHORT_STRIP || !move.transposes) return false;
    lc_parallel_for(panels, lc_ceil_div(panels, workers), workers, run_panels, &self);
    return true;
}
