// The elementwise driver: cuts a job into strips along its fastest axis, and feeds them to a loop.
#include "cpu/chunk.h"
#include "ops/elementwise/map.h"
#include "runtime/parallel.h"

// Below this many elements a thread, asking for help costs more than it saves.
enum { LEAST_SHARE = 32768, SHORT_AXIS = 16, TILE_LENGTH = 256, TILE_STRIPS = 32 };

typedef struct {
    const lc_map_job *job;
    const lc_layout *layout;
    lc_map_loop loop; // NULL for a copy, which gathering and scattering already do
    int inputs;
    lc_dtype working, produced;
    int64_t chunk_length;
    lc_axis across; // in a tiled job, the axis from strip to strip; the layout lacks it
} plan;

typedef struct {
    lc_chunk chunks[LC_MAX_OPERANDS];
    int64_t constants_ready; // elements
} scratch;

// Does `count` elements of the strip at `offsets`, from its element `start` on.
static void run_chunk(const plan *self, scratch *space, const int64_t *offsets, int64_t start,
                      int64_t count) {
    const lc_operand *operands = self->job->operands;
    const int64_t *strides = self->layout->axes[0].strides;
    const lc_run out = lc_run_of(&operands[0], offsets[0] + start * strides[0], strides[0]);
    const void *inputs[LC_MAX_OPERANDS] = {NULL};
    for (int i = 1; i <= self->inputs; i++) {
        if (operands[i].data) {
            const lc_run run = lc_run_of(&operands[i], offsets[i] + start * strides[i], strides[i]);
            inputs[i] = lc_read_run(run, count, self->working, &space->chunks[i]);
            continue;
        }
        inputs[i] = &space->chunks[i];
        if (space->constants_ready >= count) continue;
        const lc_run constant = {(char *)&operands[i].constant, 0, operands[i].dtype};
        lc_read_run(constant, count, self->working, &space->chunks[i]);
    }
    space->constants_ready = lc_max(space->constants_ready, count);
    if (!self->loop) {
        lc_write_run(out, count, self->working, inputs[1]);
    } else if (lc_run_is_ready(out, self->produced)) {
        self->loop(out.data, inputs[1], inputs[2], inputs[3], count);
    } else {
        self->loop(&space->chunks[0], inputs[1], inputs[2], inputs[3], count);
        lc_write_run(out, count, self->produced, &space->chunks[0]);
    }
}

// Does elements [begin, end) of the layout.
static void run_range(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const plan *self = work;
    scratch space;
    space.constants_ready = 0;
    while (begin < end) {
        int64_t offsets[LC_MAX_OPERANDS];
        const int64_t position = lc_layout_offsets(self->layout, begin, offsets);
        const int64_t length = lc_min(self->layout->axes[0].extent - position, end - begin);
        for (int64_t start = 0; start < length; start += self->chunk_length) {
            run_chunk(self, &space, offsets, start, lc_min(self->chunk_length, length - start));
        }
        begin += length;
    }
}

// Does tiles [begin, end), each some neighbouring pieces of strips.
static void run_tiles(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const plan *self = work;
    scratch space;
    space.constants_ready = 0;
    const int64_t length = self->layout->axes[0].extent;
    const int64_t along = lc_ceil_div(length, TILE_LENGTH);
    const int64_t across = lc_ceil_div(self->across.extent, TILE_STRIPS);
    for (int64_t tile = begin; tile < end; tile++) {
        const int64_t start = tile % along * TILE_LENGTH;
        const int64_t first = tile / along % across * TILE_STRIPS;
        int64_t corner[LC_MAX_OPERANDS];
        int64_t offsets[LC_MAX_OPERANDS];
        lc_layout_offsets(self->layout, tile / along / across * length, corner);
        for (int64_t strip = first; strip < lc_min(first + TILE_STRIPS, self->across.extent);
             strip++) {
            for (int i = 0; i < LC_MAX_OPERANDS; i++) {
                offsets[i] = corner[i] + strip * self->across.strides[i];
            }
            run_chunk(self, &space, offsets, start, lc_min(TILE_LENGTH, length - start));
        }
    }
}

static bool has_short_strips(const lc_layout *layout) {
    return layout->ndim > 1 && layout->axes[0].extent < SHORT_AXIS &&
           layout->axes[1].extent > layout->axes[0].extent;
}

// Tiles keep in cache what one strip reads and the next ones need. Returns 0 if none are needed.
static int tiling_axis(const lc_layout *layout, int inputs) {
    int axis = has_short_strips(layout);
    for (int i = 1; i <= inputs && !axis; i++) axis = lc_layout_crossing_axis(layout, i);
    return axis;
}

// Runs the job with `axis` as the one from strip to strip.
static void map_in_tiles(plan *self, int axis, int workers) {
    lc_layout layout = *self->layout;
    if (has_short_strips(&layout)) {
        layout.axes[0] = self->layout->axes[1];
        layout.axes[1] = self->layout->axes[0];
    }
    self->across = layout.axes[axis];
    lc_layout_remove(&layout, axis);
    self->layout = &layout;
    const int64_t length = layout.axes[0].extent;
    const int64_t tiles = layout.size / length * lc_ceil_div(length, TILE_LENGTH) *
                          lc_ceil_div(self->across.extent, TILE_STRIPS);
    lc_parallel_for(tiles, lc_ceil_div(tiles, workers), workers, run_tiles, self);
    self->layout = NULL;
}

static plan plan_job(const lc_map_job *job) {
    plan self = {.job = job,
                 .layout = &job->layout,
                 .inputs = lc_map_ops[job->op].inputs,
                 .working = job->dtype,
                 .produced = job->dtype};
    if (job->op != LC_MAP_COPY) {
        const lc_dtype loop_dtype = lc_working_dtype(job->dtype);
        if (job->dtype != LC_BOOL) self.working = loop_dtype; // whose loops read bools as they are
        self.loop = lc_map_loops()->of[loop_dtype][job->op];
        self.produced = lc_map_result_dtype(job->op, loop_dtype);
    }
    // An input that would shorten the chunks has made the working dtype as wide.
    self.chunk_length = lc_min(lc_chunk_length(self.working), lc_chunk_length(self.produced));
    self.chunk_length = lc_min(self.chunk_length, lc_chunk_length(job->operands[0].dtype));
    return self;
}

void lc_map_on_cpu(const lc_map_job *job) {
    plan self = plan_job(job);
    const int64_t size = job->layout.size;
    const int workers = (int)lc_max(1, lc_min(lc_threads(), size / LEAST_SHARE));
    const int axis = tiling_axis(&job->layout, self.inputs);
    if (axis) {
        map_in_tiles(&self, axis, workers);
    } else if (size <= LEAST_SHARE) {
        run_range(&self, 0, size, 0);
    } else {
        const int64_t share = lc_round_up(lc_ceil_div(size, workers), LC_CHUNK);
        lc_parallel_for(size, lc_min(share, 2 * LC_MIB), workers, run_range, &self);
    }
}
