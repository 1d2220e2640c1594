// The reduction driver. Terms are folded in a tree whose shape depends on the job alone, so the
// result is the same at every thread count and its error grows with the logarithm of the length.
//
// Work comes in tiles: one result whose terms the loop runs along, or, where neighbouring results
// lie closer in memory than neighbouring terms, a run of results that the loop runs across.
#include "cpu/cpu.h"

#include <string.h>

enum { LEAF_ALONG = 4 * LC_CHUNK, LEAF_ACROSS = 64, LEAST_SHARE = 32768, MOST_TASKS = 256 };

typedef struct {
    const lc_reduce_job *job;
    const lc_reduce_loops *terms, *joins;
    lc_dtype x_dtype, y_dtype; // as the loops take them
    bool across, needs_firsts;
    int64_t width, tiles_in_row; // results in a full tile; tiles along the first kept axis
    int64_t splits, split_length;
    lc_total *partials; // [tile][split][width], if there is more than one split
} plan;

typedef struct {
    int64_t offsets[LC_MAX_OPERANDS];
    int64_t count;
} tile;

static tile find_tile(const plan *self, int64_t index) {
    const int64_t extent = self->job->kept.axes[0].extent;
    tile found = {.count = 1};
    if (self->across) {
        const int64_t start = index % self->tiles_in_row * self->width;
        found.count = lc_min(self->width, extent - start);
        index = index / self->tiles_in_row * extent + start;
    }
    lc_layout_offsets(&self->job->kept, index, found.offsets);
    return found;
}

static void join(const plan *self, lc_total *totals, const lc_total *more, int64_t count) {
    self->joins->across(self->job, totals, &(lc_terms){more, NULL, more}, count, 0);
}

static const void *read_input(const plan *self, int operand, int64_t offset, const lc_axis *axis,
                              int64_t count, lc_chunk *chunk) {
    const lc_operand *input = &self->job->operands[operand];
    if (!input->data) return NULL;
    const lc_run run = lc_run_of(input, offset, axis->strides[operand]);
    return lc_cpu_gather(run, count, operand == 1 ? self->x_dtype : self->y_dtype, chunk);
}

static void fold_leaf(const plan *self, const tile *at, int64_t begin, int64_t end,
                      lc_total *totals) {
    const lc_reduce_job *job = self->job;
    const lc_axis *axis = self->across ? &job->kept.axes[0] : &job->reduced.axes[0];
    lc_chunk x_chunk, y_chunk, firsts_chunk;
    const void *firsts = self->needs_firsts && begin < end
                             ? read_input(self, 1, at->offsets[1], axis, at->count, &firsts_chunk)
                             : NULL;
    for (int64_t i = 0; i < at->count; i++) totals[i] = job->identity;
    for (int64_t term = begin; term < end;) {
        int64_t offsets[LC_MAX_OPERANDS];
        const int64_t position = lc_layout_offsets(&job->reduced, term, offsets);
        const int64_t count = self->across
                                  ? at->count
                                  : lc_min(LC_CHUNK, lc_min(axis->extent - position, end - term));
        const void *x = read_input(self, 1, at->offsets[1] + offsets[1], axis, count, &x_chunk);
        const void *y = read_input(self, 2, at->offsets[2] + offsets[2], axis, count, &y_chunk);
        const lc_terms terms = {x, y, firsts ? firsts : x};
        if (self->across) {
            self->terms->across(job, totals, &terms, count, term++);
            continue;
        }
        const lc_total part = self->terms->along(job, &terms, count, term);
        if (term == begin) {
            totals[0] = part;
        } else {
            join(self, totals, &part, 1);
        }
        term += count;
    }
}

static void fold(const plan *self, const tile *at, int64_t begin, int64_t end, lc_total *totals) {
    const int64_t leaf = self->across ? LEAF_ACROSS : LEAF_ALONG;
    if (end - begin <= leaf) {
        fold_leaf(self, at, begin, end, totals);
        return;
    }
    const int64_t middle = begin + lc_round_up((end - begin) / 2, leaf);
    lc_total later[at->count];
    fold(self, at, begin, middle, totals);
    fold(self, at, middle, end, later);
    join(self, totals, later, at->count);
}

static void store(const plan *self, const tile *at, lc_total *totals) {
    const lc_reduce_job *job = self->job;
    if (job->finish != LC_FINISH_KEEP) {
        for (int64_t i = 0; i < at->count; i++)
            totals[i] = lc_finish_total(totals[i], job->finish, job->p, job->q);
    }
    const lc_run out = lc_run_of(&job->operands[0], at->offsets[0], job->kept.axes[0].strides[0]);
    for (int64_t i = 0; job->rescue && i < at->count; i++) {
        const double earlier = ((const double *)out.data)[i * out.stride];
        if (lc_rescue_scale(earlier, job->finish) != job->q) totals[i].real = earlier;
    }
    lc_cpu_scatter(out, at->count, job->total_dtype, totals);
}

static void fold_whole_tiles(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const plan *self = work;
    lc_total totals[LC_CHUNK];
    for (int64_t index = begin; index < end; index++) {
        const tile at = find_tile(self, index);
        fold(self, &at, 0, self->job->reduced.size, totals);
        store(self, &at, totals);
    }
}

static void fold_splits(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const plan *self = work;
    lc_total totals[LC_CHUNK]; // neighbouring partials share cache lines between threads
    for (int64_t task = begin; task < end; task++) {
        const tile at = find_tile(self, task / self->splits);
        const int64_t first = task % self->splits * self->split_length;
        fold(self, &at, first, lc_min(first + self->split_length, self->job->reduced.size), totals);
        memcpy(self->partials + task * self->width, totals, (size_t)at.count * sizeof *totals);
    }
}

static void join_splits(const plan *self, int64_t index) {
    const tile at = find_tile(self, index);
    lc_total *partials = self->partials + index * self->splits * self->width;
    for (int64_t gap = 1; gap < self->splits; gap *= 2) {
        for (int64_t split = 0; split + gap < self->splits; split += 2 * gap) {
            join(self, partials + split * self->width, partials + (split + gap) * self->width,
                 at.count);
        }
    }
    store(self, &at, partials);
}

static lc_dtype loop_dtype(lc_dtype dtype) {
    if (lc_is_float(dtype)) return dtype == LC_FLOAT64 ? dtype : LC_FLOAT32;
    return dtype == LC_UINT64 ? dtype : LC_INT64;
}

static bool runs_across(const lc_reduce_job *job) {
    const lc_axis *kept = &job->kept.axes[0], *reduced = &job->reduced.axes[0];
    if (kept->extent < 8) return false;
    return reduced->extent < 16 || llabs(kept->strides[1]) < llabs(reduced->strides[1]);
}

// One result from one contiguous chunk, where planning would take longer than the work.
static bool reduce_at_once(const lc_loops *loops, const lc_reduce_job *job) {
    const lc_operand *operands = job->operands;
    const lc_axis *axis = &job->reduced.axes[0];
    const lc_reduce_loops *of_dtype = loops->reduce[operands[1].dtype];
    if (!of_dtype || job->kept.size > 1 || job->reduced.ndim > 1 || axis->extent > LC_CHUNK ||
        axis->strides[1] != 1 || (operands[2].data && axis->strides[2] != 1)) {
        return false;
    }
    const lc_terms terms = {operands[1].data, operands[2].data, operands[1].data};
    lc_total total = of_dtype[job->op].along(job, &terms, axis->extent, 0);
    total = lc_finish_total(total, job->finish, job->p, job->q);
    loops->cast[job->total_dtype][operands[0].dtype](operands[0].data, &total, 1);
    return true;
}

static lc_status reduce(lc_context *context, const lc_reduce_job *job) {
    const lc_loops *loops = lc_cpu_loops();
    if (reduce_at_once(loops, job)) return LC_OK;
    plan self = {.job = job,
                 .x_dtype = loop_dtype(job->operands[1].dtype),
                 .y_dtype = loop_dtype(job->operands[2].dtype),
                 .across = runs_across(job),
                 .needs_firsts = job->op == LC_REDUCE_GAPS || job->op == LC_REDUCE_DEVIATION,
                 .width = 1};
    self.terms = &loops->reduce[self.x_dtype][job->op];
    self.joins = &loops->reduce[job->total_dtype][lc_reduce_ops[job->op].fold];
    int64_t tiles = job->kept.size;
    if (self.across) {
        const int64_t extent = job->kept.axes[0].extent;
        self.width = lc_min(extent, LC_CHUNK);
        self.tiles_in_row = lc_ceil_div(extent, LC_CHUNK);
        tiles = tiles / extent * self.tiles_in_row;
    }
    const int64_t length = job->reduced.size, tile_terms = lc_max(1, length * self.width);
    if (tile_terms < 2 * (int64_t)LEAST_SHARE || tiles > MOST_TASKS / 2) {
        const int64_t grain = tiles == 1 ? 1 : lc_ceil_div(LEAST_SHARE, tile_terms);
        lc_parallel_for(tiles, grain, lc_threads(), fold_whole_tiles, &self);
        return LC_OK;
    }
    const int64_t most_splits = lc_min(MOST_TASKS / tiles, tile_terms / LEAST_SHARE);
    self.split_length = lc_round_up(lc_ceil_div(length, most_splits), LEAF_ACROSS);
    self.splits = lc_ceil_div(length, self.split_length);
    LC_SCOPED_BUFFER *partials = NULL;
    const int64_t bytes = tiles * self.splits * self.width * (int64_t)sizeof(lc_total);
    LC_TRY(lc_context_workspace(context, LC_CPU, bytes, &partials));
    self.partials = (lc_total *)partials->data;
    lc_parallel_for(tiles * self.splits, 1, lc_threads(), fold_splits, &self);
    for (int64_t index = 0; index < tiles; index++) join_splits(&self, index);
    return LC_OK;
}

// Whether any result is to be computed again with this scale.
static bool wants_scale(const lc_reduce_job *job, double scale) {
    const lc_axis *row = &job->kept.axes[0];
    for (int64_t start = 0; start < job->kept.size; start += row->extent) {
        int64_t offsets[LC_MAX_OPERANDS];
        lc_layout_offsets(&job->kept, start, offsets);
        const double *results = (const double *)job->operands[0].data + offsets[0];
        for (int64_t i = 0; i < row->extent; i++) {
            if (lc_rescue_scale(results[i * row->strides[0]], job->finish) == scale) return true;
        }
    }
    return false;
}

lc_status lc_cpu_reduce(lc_context *context, const lc_reduce_job *job) {
    static const double scales[] = {LC_SCALE_UP, LC_SCALE_DOWN};
    if (!job->rescue) return reduce(context, job);
    for (int i = 0; i < LC_COUNT(scales); i++) {
        if (!wants_scale(job, scales[i])) continue;
        lc_reduce_job scaled = *job;
        scaled.q = scales[i];
        LC_TRY(reduce(context, &scaled));
    }
    return LC_OK;
}
