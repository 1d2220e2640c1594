// The reduction driver. Terms are folded in a tree whose shape depends on the job alone, so the
// result is the same at every thread count and its error grows with the logarithm of the length.
//
// Work comes in tiles: one result, or some with few terms, whose terms the loop runs along; or,
// where neighbouring results lie closer in memory than neighbouring terms, a run of results that
// the loop runs across. Reductions that choose a term have a driver of their own: see choice.h.
#include "ops/reduce/choice.h"
#include "ops/reduce/stretch.h"
#include "runtime/parallel.h"

#include <string.h>

enum { LEAF_ALONG = 4 * LC_CHUNK, LEAF_ACROSS = 64, LEAST_SHARE = 32768, MOST_TASKS = 256 };

typedef struct {
    const lc_reduce_job *job;
    const lc_fold_loops *terms;
    lc_dtype x_dtype, y_dtype; // as the loops take them
    int words;                 // of a total
    int64_t chunk_length;
    bool across, needs_firsts;
    int64_t width, tiles_in_row; // results in a full tile; tiles along the first kept axis
    int64_t splits, split_length;
    lc_word *partials; // [tile][split][width][word], if there is more than one split
} plan;

typedef struct {
    int64_t offsets[LC_MAX_OPERANDS];
    int64_t count;
} tile;

static tile find_tile(const plan *self, int64_t index) {
    const int64_t extent = self->job->kept.axes[0].extent;
    tile found = {.count = 1};
    if (self->width > 1) {
        const int64_t start = index % self->tiles_in_row * self->width;
        found.count = lc_min(self->width, extent - start);
        index = index / self->tiles_in_row * extent + start;
    }
    lc_layout_offsets(&self->job->kept, index, found.offsets);
    return found;
}

void lc_clear_totals(const lc_reduce_job *job, lc_word *totals, int64_t count) {
    const lc_total identity = job->identity;
    if (lc_words_in(job->total_dtype) == 1) {
#pragma omp simd
        for (int64_t i = 0; i < count; i++) totals[i].bits = identity.words[0].bits;
        return;
    }
    for (int64_t i = 0; i < count; i++) memcpy(totals + 2 * i, &identity, sizeof identity);
}

void lc_fold_totals(const lc_reduce_job *job, lc_word *totals, const lc_word *more, int64_t count) {
    const lc_fold_loops *joins =
        &lc_reduce_loops()->of[job->total_dtype][lc_reduce_ops[job->op].fold];
    joins->across(job, totals, &(lc_terms){more, NULL, more}, count, 0);
}

// Some of x or y along an axis, as the loops take them; NULL if the job has no y.
static const void *read_input(const plan *self, int operand, int64_t offset, const lc_axis *axis,
                              int64_t count, lc_chunk *chunk) {
    const lc_operand *input = &self->job->operands[operand];
    if (!input->data) return NULL;
    const lc_run run = lc_run_of(input, offset, axis->strides[operand]);
    return lc_read_run(run, count, operand == 1 ? self->x_dtype : self->y_dtype, chunk);
}

// The same for a stretch of the terms of a tile's result `row`.
LC_INLINE const void *read_terms(const plan *self, int operand, const tile *at, int64_t row,
                                 const lc_stretch *stretch, lc_chunk *chunk) {
    const lc_reduce_job *job = self->job;
    const lc_operand *input = &job->operands[operand];
    if (!input->data) return NULL;
    const int64_t start = at->offsets[operand] + row * job->kept.axes[0].strides[operand];
    const lc_run first =
        lc_run_of(input, start + stretch->offsets[operand], job->reduced.axes[0].strides[operand]);
    const lc_dtype dtype = operand == 1 ? self->x_dtype : self->y_dtype;
    if (stretch->runs == 1 && lc_run_is_ready(first, dtype)) return first.data;
    return lc_read_stretch(stretch, operand, first, dtype, chunk);
}

// Folds terms [begin, end) into each of a tile's totals.
static void fold_across(const plan *self, const tile *at, int64_t begin, int64_t end,
                        const void *firsts, lc_word *totals) {
    const lc_reduce_job *job = self->job;
    const lc_axis *axis = &job->kept.axes[0];
    const lc_axis *down = &job->reduced.axes[0];
    const bool is_scaled = job->op == LC_REDUCE_MEAN && job->q != 1;
    const bool takes_rows = self->terms->across_rows && !is_scaled && axis->strides[1] == 1 &&
                            job->operands[1].dtype == self->x_dtype;
    lc_chunk x_chunk;
    lc_chunk y_chunk;
    for (int64_t term = begin; term < end;) {
        int64_t offsets[LC_MAX_OPERANDS];
        const int64_t position = lc_layout_offsets(&job->reduced, term, offsets);
        const void *x = read_input(self, 1, at->offsets[1] + offsets[1], axis, at->count, &x_chunk);
        const void *y = read_input(self, 2, at->offsets[2] + offsets[2], axis, at->count, &y_chunk);
        const int rows = (int)lc_min(lc_min(down->extent - position, end - term), LC_MOST_ROWS);
        if (takes_rows && rows > 1) {
            self->terms->across_rows(totals, x, rows, down->strides[1], at->count);
            term += rows;
            continue;
        }
        self->terms->across(job, totals, &(lc_terms){x, y, firsts ? firsts : x}, at->count, term++);
    }
}

// The same, a result at a time.
static void fold_along(const plan *self, const tile *at, int64_t begin, int64_t end,
                       const char *firsts, lc_word *totals) {
    const lc_reduce_job *job = self->job;
    const int words = self->words;
    lc_chunk x_chunk;
    lc_chunk y_chunk;
    lc_word later[LC_CHUNK];
    for (int64_t term = begin; term < end;) {
        const lc_stretch stretch =
            lc_stretch_at(&job->reduced, term, lc_min(self->chunk_length, end - term));
        const int64_t count = stretch.length * stretch.runs;
        lc_word *parts = term == begin ? totals : later;
        for (int64_t row = 0; row < at->count; row++) {
            const void *x = read_terms(self, 1, at, row, &stretch, &x_chunk);
            const void *y = read_terms(self, 2, at, row, &stretch, &y_chunk);
            const void *first = firsts ? firsts + row * lc_dtype_size(self->x_dtype) : x;
            const lc_total part = self->terms->along(job, &(lc_terms){x, y, first}, count, term);
            parts[row * words] = part.words[0];
            parts[row * words + words - 1] = part.words[words - 1];
        }
        if (term != begin) lc_fold_totals(job, totals, later, at->count);
        term += count;
    }
}

// Sets a tile's totals to those of terms [begin, end), taken in order.
static void fold_leaf(const plan *self, const tile *at, int64_t begin, int64_t end,
                      lc_word *totals) {
    const lc_reduce_job *job = self->job;
    const lc_axis *axis = &job->kept.axes[0];
    lc_chunk firsts_chunk;
    const void *firsts = self->needs_firsts && begin < end
                             ? read_input(self, 1, at->offsets[1], axis, at->count, &firsts_chunk)
                             : NULL;
    lc_clear_totals(job, totals, at->count);
    if (self->across) {
        fold_across(self, at, begin, end, firsts, totals);
    } else {
        fold_along(self, at, begin, end, firsts, totals);
    }
}

// The same, in a tree.
static void fold(const plan *self, const tile *at, int64_t begin, int64_t end, lc_word *totals) {
    const int64_t leaf = self->across ? LEAF_ACROSS : LEAF_ALONG;
    if (end - begin <= leaf) {
        fold_leaf(self, at, begin, end, totals);
        return;
    }
    const int64_t middle = begin + lc_round_up((end - begin) / 2, leaf);
    lc_word later[at->count * self->words];
    fold(self, at, begin, middle, totals);
    fold(self, at, middle, end, later);
    lc_fold_totals(self->job, totals, later, at->count);
}

// In a rescue, puts back those words of a tile's earlier results that do not need its scale.
static void keep_sound_results(const plan *self, lc_run out, int64_t count, lc_word *totals) {
    const int words = self->words;
    for (int64_t i = 0; i < count; i++) {
        const double *earlier = (const double *)out.data + i * out.stride * words;
        for (int word = 0; word < words; word++) {
            if (lc_rescue_scale(earlier + word, 1, self->job->finish) == self->job->q) continue;
            totals[i * words + word].real = earlier[word];
        }
    }
}

// Finishes a tile's totals, and writes them as its results.
static void store(const plan *self, const tile *at, lc_word *totals) {
    const lc_reduce_job *job = self->job;
    if (job->finish != LC_FINISH_KEEP) {
        for (int64_t i = 0; i < at->count * self->words; i++) {
            totals[i] = lc_finish_word(totals[i], job->finish, job->p, job->q);
        }
    }
    const lc_run out = lc_run_of(&job->operands[0], at->offsets[0], job->kept.axes[0].strides[0]);
    if (job->rescue) keep_sound_results(self, out, at->count, totals);
    lc_write_run(out, at->count, job->total_dtype, totals);
}

// Computes the results of tiles [begin, end).
static void fold_whole_tiles(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const plan *self = work;
    lc_word totals[LC_CHUNK];
    for (int64_t index = begin; index < end; index++) {
        const tile at = find_tile(self, index);
        fold(self, &at, 0, self->job->reduced.size, totals);
        store(self, &at, totals);
    }
}

// The totals of one split of one tile, given its number among all.
static lc_word *partials_of(const plan *self, int64_t task) {
    return self->partials + task * self->width * self->words;
}

// Computes the partial totals of splits [begin, end).
static void fold_splits(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const plan *self = work;
    lc_word totals[LC_CHUNK]; // neighbouring partials share cache lines between threads
    for (int64_t task = begin; task < end; task++) {
        const tile at = find_tile(self, task / self->splits);
        const int64_t first = task % self->splits * self->split_length;
        fold(self, &at, first, lc_min(first + self->split_length, self->job->reduced.size), totals);
        memcpy(partials_of(self, task), totals, (size_t)(at.count * self->words) * sizeof *totals);
    }
}

// Computes a tile's results from its partial totals.
static void join_splits(const plan *self, int64_t index) {
    const tile at = find_tile(self, index);
    const int64_t first = index * self->splits;
    for (int64_t gap = 1; gap < self->splits; gap *= 2) {
        for (int64_t split = 0; split + gap < self->splits; split += 2 * gap) {
            lc_fold_totals(self->job, partials_of(self, first + split),
                           partials_of(self, first + split + gap), at.count);
        }
    }
    store(self, &at, partials_of(self, first));
}

// Whether neighbouring results lie closer in memory than neighbouring terms, or terms are few.
static bool runs_across(const lc_reduce_job *job) {
    const lc_axis *kept = &job->kept.axes[0];
    const lc_axis *reduced = &job->reduced.axes[0];
    if (kept->extent < 8) return false;
    if (reduced->extent < 16) return true;
    return kept->strides[1] != 0 && llabs(kept->strides[1]) < llabs(reduced->strides[1]);
}

// One result from one contiguous chunk, where planning would take longer than the work.
static bool is_one_chunk(const lc_reduce_job *job) {
    const lc_axis *axis = &job->reduced.axes[0];
    if (job->kept.size > 1 || job->reduced.ndim > 1 || axis->extent > LC_CHUNK) return false;
    return axis->strides[1] == 1 && (!job->operands[2].data || axis->strides[2] == 1);
}

// Does such a job, unless its terms must be converted first.
static bool reduce_at_once(const lc_reduce_job *job) {
    if (lc_is_choice(job)) {
        lc_choose_at_once(job);
        return true;
    }
    const lc_operand *operands = job->operands;
    const lc_fold_loops *of_dtype = lc_reduce_loops()->of[operands[1].dtype];
    if (!of_dtype || !of_dtype[job->op].along) return false;
    const lc_terms terms = {operands[1].data, operands[2].data, operands[1].data};
    lc_total total = of_dtype[job->op].along(job, &terms, job->reduced.size, 0);
    for (int i = 0; i < lc_words_in(job->total_dtype); i++) {
        total.words[i] = lc_finish_word(total.words[i], job->finish, job->p, job->q);
    }
    lc_element_loops()->cast[job->total_dtype][operands[0].dtype](operands[0].data, &total, 1);
    return true;
}

// What the loops take an input as.
static lc_dtype loop_dtype(const lc_reduce_job *job, int operand, bool across) {
    const lc_dtype dtype = job->operands[operand].dtype;
    const lc_dtype wide = lc_term_dtype(dtype);
    if (dtype == wide || lc_is_inexact(dtype)) return wide;
    // float64 holds narrow integers exactly, and not every level converts int64 in lanes.
    if (job->total_dtype == LC_FLOAT64) return LC_FLOAT64;
    const lc_fold_loops *own = lc_reduce_loops()->of[dtype];
    return !across && own && own[job->op].along ? dtype : wide;
}

// Whether the loop can take a whole leaf at once, as it lies, with the same result.
static bool takes_whole_leaves(const plan *self) {
    const lc_reduce_job *job = self->job;
    const int64_t *strides = job->reduced.axes[0].strides;
    if (self->across || !lc_is_order_free(job) || lc_has_short_runs(&job->reduced)) return false;
    if (job->operands[1].dtype != self->x_dtype || strides[1] != 1) return false;
    return !job->operands[2].data || strides[2] == 1;
}

static lc_status reduce_in_tree(lc_context *context, const lc_reduce_job *job) {
    const lc_reduce_table *loops = lc_reduce_loops();
    const bool across = runs_across(job);
    plan self = {.job = job,
                 .x_dtype = loop_dtype(job, 1, across),
                 .y_dtype = loop_dtype(job, 2, across),
                 .words = lc_words_in(job->total_dtype),
                 .across = across,
                 .needs_firsts = lc_needs_firsts(job->op)};
    self.terms = &loops->of[self.x_dtype][job->op];
    self.chunk_length = lc_min(lc_chunk_length(self.x_dtype), lc_chunk_length(self.y_dtype));
    self.chunk_length = lc_min(self.chunk_length, lc_chunk_length(job->total_dtype));
    const int64_t length = job->reduced.size;
    const int64_t extent = job->kept.axes[0].extent;
    const int64_t short_rows = lc_max(1, LEAF_ALONG / lc_max(length, 1));
    self.width = lc_min(lc_min(extent, self.chunk_length), across ? extent : short_rows);
    self.tiles_in_row = lc_ceil_div(extent, self.width);
    const int64_t tiles = job->kept.size / extent * self.tiles_in_row;
    if (takes_whole_leaves(&self)) self.chunk_length = LEAF_ALONG;
    const int64_t tile_terms = lc_max(1, length * self.width);
    if (tile_terms < 2 * (int64_t)LEAST_SHARE || tiles > MOST_TASKS / 2) {
        const int64_t grain = tiles == 1 ? 1 : lc_ceil_div(LEAST_SHARE, tile_terms);
        lc_parallel_for(tiles, grain, lc_threads(), fold_whole_tiles, &self);
        return LC_OK;
    }
    const int64_t most_splits = lc_min(MOST_TASKS / tiles, tile_terms / LEAST_SHARE);
    self.split_length = lc_round_up(lc_ceil_div(length, most_splits), LEAF_ACROSS);
    self.splits = lc_ceil_div(length, self.split_length);
    LC_SCOPED_BUFFER *partials = NULL;
    const int64_t bytes = tiles * self.splits * self.width * lc_dtype_size(job->total_dtype);
    LC_TRY(lc_context_workspace(context, LC_CPU, bytes, &partials));
    self.partials = (lc_word *)partials->data;
    lc_parallel_for(tiles * self.splits, 1, lc_threads(), fold_splits, &self);
    for (int64_t index = 0; index < tiles; index++) join_splits(&self, index);
    return LC_OK;
}

static lc_status reduce(lc_context *context, const lc_reduce_job *job) {
    if (is_one_chunk(job) && reduce_at_once(job)) return LC_OK;
    lc_reduce_job arranged = *job;
    if (lc_is_order_free(job)) lc_face_forwards(&arranged);
    lc_lengthen_rows(&arranged);
    if (!lc_is_choice(job)) return reduce_in_tree(context, &arranged);
    lc_drop_repeats(&arranged);
    return lc_cpu_choose(context, &arranged);
}

// Whether any result is to be computed again with this scale.
static bool wants_scale(const lc_reduce_job *job, double scale) {
    const lc_axis *row = &job->kept.axes[0];
    const double *results = (const double *)job->operands[0].data;
    const int words = lc_words_in(job->total_dtype);
    for (int64_t start = 0; start < job->kept.size; start += row->extent) {
        int64_t offsets[LC_MAX_OPERANDS];
        lc_layout_offsets(&job->kept, start, offsets);
        for (int64_t i = 0; i < row->extent; i++) {
            const double *result = results + (offsets[0] + i * row->strides[0]) * words;
            if (lc_rescue_scale(result, words, job->finish) == scale) return true;
        }
    }
    return false;
}

lc_status lc_cpu_reduce(lc_context *context, const void *work) {
    const lc_reduce_job *job = work;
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
