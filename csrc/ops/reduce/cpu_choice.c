// The driver of choice.h's reductions. No order of the work changes their results, so it needs no
// tree, and stops as soon as a tile's results are settled.
#include "ops/reduce/choice.h"
#include "ops/reduce/stretch.h"
#include "runtime/parallel.h"

enum { LEAST_SHARE_BYTES = 128 * 1024, LEAST_ACROSS = 32, FEW_TERMS = 16, GLANCE = 1024 };

typedef struct {
    const lc_reduce_job *job;
    const lc_choice_loops *loops;
    lc_key_rule rule;
    lc_dtype dtype;        // of x
    lc_dtype chosen_dtype; // of what the keys turn back into
    bool across;
    int64_t width, tiles_in_row; // results in a full tile; tiles along the first kept axis
    int64_t splits, split_length;
    struct choices *partials; // [tile][split], if there is more than one split
} plan;

typedef struct {
    int64_t offsets[LC_MAX_OPERANDS];
    int64_t count;
} tile;

// Room for a tile's.
typedef struct choices {
    lc_chunk keys;
    int64_t positions[LC_CHUNK];
} choices;

static bool is_extreme(lc_reduce_op op) { return op == LC_REDUCE_MIN || op == LC_REDUCE_MAX; }

bool lc_is_choice(const lc_reduce_job *job) {
    if (is_extreme(job->op)) return true;
    if (job->operands[0].dtype != LC_BOOL || job->operands[1].dtype == LC_COMPLEX128) return false;
    return job->op == LC_REDUCE_NONZERO || job->op == LC_REDUCE_ZERO;
}

// The greatest signed integer of a dtype's size. Its complement is the least.
static int64_t greatest_key(lc_dtype dtype) { return INT64_MAX >> (64 - 8 * lc_dtype_size(dtype)); }

// any is the greatest magnitude, and all is the least, as a bool.
static lc_key_rule truth_rule(lc_dtype dtype, bool wants_least) {
    const int64_t top = greatest_key(dtype);
    lc_key_rule rule = {.mask = -1, .flip = ~top, .enough = ~top + 1};
    if (lc_is_float(dtype)) rule.mask = top;
    if (lc_is_complex(dtype)) rule.mask = top ^ (int64_t)1 << 31;
    if (wants_least) {
        rule.flip = top;
        rule.enough = top;
    }
    return rule;
}

static lc_key_rule integer_rule(lc_dtype dtype, bool wants_least) {
    const int64_t top = greatest_key(dtype);
    const int64_t flip = lc_dtype_kind(dtype) == LC_SIGNED ? 0 : ~top;
    return (lc_key_rule){.mask = -1, .flip = wants_least ? ~flip : flip, .enough = top};
}

// The offset puts the worse infinity at the very bottom, and so every NaN above the better one.
static lc_key_rule float_rule(lc_dtype dtype, bool wants_least) {
    const int64_t fraction = ((int64_t)1 << (lc_dtypes[dtype].digits - 1)) - 1;
    const int64_t infinity = greatest_key(dtype) - fraction;
    return (lc_key_rule){.flip = wants_least ? -1 : 0,
                         .offset = fraction,
                         .enough = infinity - fraction + 1,
                         .low_zero = -1 - fraction};
}

static void pick_keys(plan *self) {
    const lc_reduce_op op = self->job->op;
    const lc_dtype dtype = self->dtype;
    const bool wants_least = op == LC_REDUCE_MIN || op == LC_REDUCE_ZERO;
    const int size_bits = __builtin_ctzll((uint64_t)lc_dtype_size(dtype));
    self->loops = lc_choice_loop_table()->integers[size_bits];
    self->chosen_dtype = dtype;
    if (!is_extreme(op) || dtype == LC_BOOL) {
        self->rule = truth_rule(dtype, wants_least);
        self->chosen_dtype = lc_bits_dtype(dtype);
    } else if (lc_is_float(dtype)) {
        self->rule = float_rule(dtype, wants_least);
        self->loops = lc_choice_loop_table()->floats[size_bits];
    } else {
        self->rule = integer_rule(dtype, wants_least);
    }
}

static tile find_tile(const plan *self, int64_t index) {
    const int64_t extent = self->job->kept.axes[0].extent;
    const int64_t row = index < self->tiles_in_row ? 0 : index / self->tiles_in_row;
    const int64_t start = (index - row * self->tiles_in_row) * self->width;
    tile found = {.count = lc_min(self->width, extent - start)};
    lc_layout_offsets(&self->job->kept, row * extent + start, found.offsets);
    return found;
}

// Those from a tile's result `first` on.
static lc_choices choices_from(const plan *self, choices *room, int64_t first) {
    return (lc_choices){(char *)&room->keys + first * lc_dtype_size(self->dtype),
                        self->job->gives_position ? room->positions + first : NULL};
}

// These two take some of the next `most` terms, from `*term` on, and move that past them. They
// return whether the tile is settled.

static bool step_across(const plan *self, const tile *at, int64_t *term, int64_t most,
                        choices *best) {
    const lc_reduce_job *job = self->job;
    const lc_axis *axis = &job->reduced.axes[0];
    int64_t offsets[LC_MAX_OPERANDS];
    const int64_t left =
        lc_min(most, axis->extent - lc_layout_offsets(&job->reduced, *term, offsets));
    const lc_run row =
        lc_run_of(&job->operands[1], at->offsets[1] + offsets[1], job->kept.axes[0].strides[1]);
    lc_chunk chunk;
    const lc_term_block block = {.data = lc_read_run(row, at->count, self->dtype, &chunk),
                                 .rows = row.stride == 1 ? lc_min(left, LC_MOST_ROWS_ACROSS) : 1,
                                 .columns = at->count,
                                 .row_stride = axis->strides[1],
                                 .position = *term + 1};
    *term += block.rows;
    return self->loops->across(&self->rule, choices_from(self, best, 0), &block);
}

static bool step_along(const plan *self, const tile *at, int64_t *term, int64_t most,
                       choices *best) {
    const lc_reduce_job *job = self->job;
    const int64_t stride = job->reduced.axes[0].strides[1];
    const bool is_in_place = stride == 1 && !lc_has_short_runs(&job->reduced);
    const lc_stretch stretch =
        lc_stretch_at(&job->reduced, *term, is_in_place ? most : lc_min(most, LC_CHUNK));
    lc_term_block block = {.rows = is_in_place ? at->count : 1,
                           .columns = stretch.length * stretch.runs,
                           .row_stride = job->kept.axes[0].strides[1],
                           .position = *term + 1};
    *term += block.columns;
    bool is_settled = true;
    for (int64_t row = 0; row < at->count; row += block.rows) {
        const int64_t offset = at->offsets[1] + stretch.offsets[1] + row * block.row_stride;
        const lc_run first = lc_run_of(&job->operands[1], offset, stride);
        lc_chunk chunk;
        block.data = lc_read_stretch(&stretch, 1, first, self->dtype, &chunk);
        is_settled &= self->loops->along(&self->rule, choices_from(self, best, row), &block);
    }
    return is_settled;
}

// Chooses among a tile's terms [begin, end). Returns whether later ones cannot matter.
static bool choose(const plan *self, const tile *at, int64_t begin, int64_t end, choices *best) {
    self->loops->start(choices_from(self, best, 0), at->count, begin + 1);
    for (int64_t term = begin; term < end;) {
        const bool is_settled = self->across ? step_across(self, at, &term, end - term, best)
                                             : step_along(self, at, &term, end - term, best);
        if (is_settled) return true;
    }
    return false;
}

static void store(const plan *self, const tile *at, choices *best) {
    const lc_reduce_job *job = self->job;
    const lc_run out = lc_run_of(&job->operands[0], at->offsets[0], job->kept.axes[0].strides[0]);
    if (job->gives_position) {
        lc_write_run(out, at->count, LC_INT64, best->positions);
        return;
    }
    self->loops->finish(&self->rule, &best->keys, at->count);
    lc_write_run(out, at->count, self->chosen_dtype, &best->keys);
}

// Computes the results of tiles [begin, end).
static void choose_in_tiles(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const plan *self = work;
    choices best;
    for (int64_t index = begin; index < end; index++) {
        const tile at = find_tile(self, index);
        choose(self, &at, 0, self->job->reduced.size, &best);
        store(self, &at, &best);
    }
}

// Computes the partial choices of splits [begin, end).
static void choose_in_splits(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const plan *self = work;
    for (int64_t task = begin; task < end; task++) {
        const tile at = find_tile(self, task / self->splits);
        const int64_t first = task % self->splits * self->split_length;
        const int64_t last = lc_min(first + self->split_length, self->job->reduced.size);
        choose(self, &at, first, last, &self->partials[task]);
    }
}

static void join_splits(const plan *self, int64_t index) {
    const tile at = find_tile(self, index);
    choices *partials = &self->partials[index * self->splits];
    for (int64_t split = 1; split < self->splits; split++) {
        self->loops->join(choices_from(self, partials, 0), choices_from(self, &partials[split], 0),
                          at.count);
    }
    store(self, &at, partials);
}

// Stores the results, if their first few terms settle them all. That is over before threads start.
static bool settle_at_a_glance(const plan *self, int64_t tiles) {
    const int64_t glance = self->across ? LC_MOST_ROWS_ACROSS : GLANCE;
    choices best;
    for (int64_t index = 0; index < tiles; index++) {
        const tile at = find_tile(self, index);
        if (!choose(self, &at, 0, lc_min(glance, self->job->reduced.size), &best)) return false;
        store(self, &at, &best);
    }
    return true;
}

static lc_status choose_in_parts(lc_context *context, plan self, int64_t tiles, int64_t splits) {
    if (settle_at_a_glance(&self, tiles)) return LC_OK;
    self.split_length =
        lc_round_up(lc_ceil_div(self.job->reduced.size, splits), LC_MOST_ROWS_ACROSS);
    self.splits = lc_ceil_div(self.job->reduced.size, self.split_length);
    LC_SCOPED_BUFFER *partials = NULL;
    const int64_t bytes = tiles * self.splits * (int64_t)sizeof(choices);
    LC_TRY(lc_context_workspace(context, LC_CPU, bytes, &partials));
    self.partials = (choices *)partials->data;
    lc_parallel_for(tiles * self.splits, 1, lc_threads(), choose_in_splits, &self);
    for (int64_t index = 0; index < tiles; index++) join_splits(&self, index);
    return LC_OK;
}

static void plan_tiles(plan *self) {
    const lc_reduce_job *job = self->job;
    const lc_axis *kept = &job->kept.axes[0];
    const int64_t size = lc_dtype_size(self->dtype);
    const int64_t term_stride = llabs(job->reduced.axes[0].strides[1]);
    const bool interleaves = kept->strides[1] != 0 && llabs(kept->strides[1]) < term_stride;
    const bool has_few_terms = job->reduced.size < FEW_TERMS;
    self->across = kept->extent >= LEAST_ACROSS && (interleaves || has_few_terms);
    int64_t width = LC_CHUNK;
    if (!self->across && !interleaves) {
        width = lc_min(width, lc_ceil_div(LEAST_SHARE_BYTES, lc_max(job->reduced.size * size, 1)));
    } else if (kept->strides[0] == 1 && kept->strides[1] == 1 && !job->gives_position) {
        width = (int64_t)sizeof(lc_chunk) / size; // nothing passes through another chunk
    }
    self->width = lc_min(width, kept->extent);
    self->tiles_in_row = lc_ceil_div(kept->extent, self->width);
}

void lc_choose_at_once(const lc_reduce_job *job) {
    plan self = {.job = job, .dtype = job->operands[1].dtype};
    pick_keys(&self);
    choices room;
    const lc_choices best = choices_from(&self, &room, 0);
    const lc_term_block block = {job->operands[1].data, 1, job->reduced.size, .position = 1};
    self.loops->start(best, 1, 1);
    self.loops->along(&self.rule, best, &block);
    store(&self, &(tile){.count = 1}, &room);
}

lc_status lc_cpu_choose(lc_context *context, const lc_reduce_job *job) {
    plan self = {.job = job, .dtype = job->operands[1].dtype};
    pick_keys(&self);
    plan_tiles(&self);
    const int64_t result_bytes = job->reduced.size * lc_dtype_size(self.dtype);
    const int64_t tiles = job->kept.size / job->kept.axes[0].extent * self.tiles_in_row;
    const int64_t tile_bytes = lc_max(1, result_bytes * self.width);
    const int64_t wanted_tasks = lc_threads() > 1 ? 4 * lc_threads() : 1;
    const int64_t splits = lc_min(wanted_tasks / tiles, tile_bytes / LEAST_SHARE_BYTES);
    if (splits > 1) return choose_in_parts(context, self, tiles, splits);
    lc_parallel_for(tiles, lc_ceil_div(LEAST_SHARE_BYTES, tile_bytes), lc_threads(),
                    choose_in_tiles, &self);
    return LC_OK;
}
