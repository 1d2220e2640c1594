// The elementwise driver: cuts a job into strips along its fastest axis, and feeds them to a loop.
#include "ops/elementwise/cpu.h"
#include "cpu/chunk.h"
#include "cpu/prefetch.h"
#include "runtime/parallel.h"

#include <string.h>

// Below this many elements a thread, asking for help costs more than it saves.
enum { LEAST_SHARE = 32768 };
// The processor gets up to speed by itself on a strip that is longer than a page.
enum { STRIPS_AHEAD = 4, PAGE_BYTES = 4096 };

typedef struct {
    lc_chunk chunks[LC_MAX_OPERANDS];
    int64_t constants_ready; // elements
} scratch;

// Does `count` elements of the strip at `offsets`, from its element `start` on.
static void run_chunk(const lc_map_plan *self, scratch *space, const int64_t *offsets,
                      int64_t start, int64_t count) {
    const lc_operand *operands = self->job->operands;
    const int64_t *strides = self->job->layout.axes[0].strides;
    const lc_run out = lc_run_of(&operands[0], offsets[0] + start * strides[0], strides[0]);
    if (!self->loop && operands[1].data && operands[1].dtype == out.dtype) {
        const lc_run from = lc_run_of(&operands[1], offsets[1] + start * strides[1], strides[1]);
        lc_moves_of(out.dtype)->line(out.data, out.stride, from.data, from.stride, count);
        return;
    }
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

// Asks for the inputs of a strip that comes soon after the one at `offsets`. Only panels ask: on
// plain slices that are in the cache already, it takes up to 1.7 times as long.
LC_INLINE void prefetch_strip(const lc_map_plan *self, const int64_t *offsets) {
    const lc_axis *along = &self->job->layout.axes[0];
    const lc_axis *across = &self->job->layout.axes[1];
    for (int i = 1; i <= self->inputs; i++) {
        const lc_operand *input = &self->job->operands[i];
        const int64_t pitch = across->strides[i];
        const bool jumps = along->strides[i] == 1 && pitch != 0 && pitch != along->extent;
        const int64_t bytes = along->extent * lc_dtype_size(input->dtype);
        if (!input->data || !jumps || bytes > PAGE_BYTES) continue;
        prefetch_bytes(lc_run_of(input, offsets[i] + STRIPS_AHEAD * pitch, 1).data, bytes);
    }
}

// Does elements [begin, end) of the layout.
static void run_range(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_map_plan *self = work;
    scratch space;
    space.constants_ready = 0;
    const int64_t chunk_length = (int64_t)sizeof(lc_chunk) >> lc_bits_to_cover(self->widest);
    while (begin < end) {
        int64_t offsets[LC_MAX_OPERANDS];
        const int64_t position = lc_layout_offsets(&self->job->layout, begin, offsets);
        const int64_t length = lc_min(self->job->layout.axes[0].extent - position, end - begin);
        if (self->prefetches) prefetch_strip(self, offsets);
        for (int64_t start = 0; start < length; start += chunk_length) {
            run_chunk(self, &space, offsets, start, lc_min(chunk_length, length - start));
        }
        begin += length;
    }
}

void lc_map_in_strips(const lc_map_plan *plan) { run_range(plan, 0, plan->job->layout.size, 0); }

// Of 0 and 1 these give only 0 and 1, which need no conversion to be bools.
static bool is_bitwise(lc_map_op op) {
    return op == LC_MAP_AND || op == LC_MAP_OR || op == LC_MAP_XOR;
}

static lc_map_plan plan_job(const lc_map_job *job) {
    lc_map_plan self = {.job = job,
                        .inputs = lc_map_ops[job->op].inputs,
                        .working = job->dtype,
                        .produced = job->dtype};
    if (job->op != LC_MAP_COPY) {
        const lc_dtype loop_dtype = lc_working_dtype(job->dtype);
        if (job->dtype != LC_BOOL) self.working = loop_dtype; // whose loops read bools as they are
        self.loop = lc_map_loops()->of[loop_dtype][job->op];
        self.produced = lc_map_result_dtype(job->op, loop_dtype);
        if (job->dtype == LC_BOOL && is_bitwise(job->op)) self.produced = LC_BOOL;
    }
    self.widest = lc_max(lc_dtype_size(self.working), lc_dtype_size(self.produced));
    for (int i = 0; i <= self.inputs; i++) {
        self.widest = lc_max(self.widest, lc_dtype_size(job->operands[i].dtype));
    }
    return self;
}

static void run_job(const lc_map_job *job) {
    const lc_map_plan self = plan_job(job);
    const int64_t size = job->layout.size;
    const int workers = (int)lc_max(1, lc_min(lc_threads(), size / LEAST_SHARE));
    if (lc_map_wants_tiles(&self)) {
        if (!lc_map_in_panels(&self, workers)) lc_map_in_tiles(&self, workers);
    } else if (size <= LEAST_SHARE) {
        lc_map_in_strips(&self);
    } else {
        const int64_t share = lc_round_up(lc_ceil_div(size, workers), LC_CHUNK);
        lc_parallel_for(size, lc_min(share, 2 * LC_MIB), workers, run_range, &self);
    }
}

static bool changes_only_signs_of_halves(const lc_map_job *job) {
    if (job->op != LC_MAP_ABS && job->op != LC_MAP_NEG) return false;
    if (!lc_is_half(job->dtype)) return false;
    return job->operands[0].dtype == job->dtype && job->operands[1].dtype == job->dtype;
}

// Masking the sign bit spares the conversions to float32 and back.
static void run_on_sign_bits(const lc_map_job *job) {
    const uint16_t mask = job->op == LC_MAP_ABS ? 0x7fff : 0x8000;
    lc_map_job on_bits = *job;
    on_bits.op = job->op == LC_MAP_ABS ? LC_MAP_AND : LC_MAP_XOR;
    on_bits.dtype = LC_UINT16;
    on_bits.operands[0].dtype = LC_UINT16;
    on_bits.operands[1].dtype = LC_UINT16;
    on_bits.operands[2] = (lc_operand){.dtype = LC_UINT16};
    memcpy(&on_bits.operands[2].constant, &mask, sizeof mask);
    run_job(&on_bits);
}

void lc_map_on_cpu(const lc_map_job *job) {
    if (changes_only_signs_of_halves(job)) {
        run_on_sign_bits(job);
    } else {
        run_job(job);
    }
}
