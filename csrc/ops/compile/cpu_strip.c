#include "cpu/chunk.h"
#include "ops/compile/cpu.h"
#include "ops/compile/record.h"

#include <string.h>

#define EACH_STEP(step, strip, range) \
    for (const lc_tile_step *step = tiling_of(strip)->steps.items + tiling_of(strip)->range.first, \
                            *end_ = tiling_of(strip)->steps.items + tiling_of(strip)->range.end; \
         step < end_; step++)

static const lc_tiling *tiling_of(const lc_strip *strip) {
    return strip->run->job->program->tiling;
}

static const lc_form *form_of(const lc_strip *strip) { return &strip->run->job->program->form; }

static const lc_instruction *instruction_of(const lc_strip *strip, const lc_tile_step *step) {
    return &strip->run->job->program->instructions[step->instruction];
}

static bool is_fold(const lc_strip *strip, const lc_tile_step *step) {
    return !step->segment && instruction_of(strip, step)->kind == LC_DO_REDUCE;
}

static char *slot_at(const lc_strip *strip, int slot, bool in_loop) {
    const lc_tile *tile = &strip->tile;
    if (slot == LC_NO_SLOT) return NULL;
    if (in_loop) return tile->loop_slots + slot * tile->loop_slot_bytes;
    return tile->row_slots + slot * tile->row_slot_bytes;
}

static lc_word *totals_at(const lc_strip *strip, int slot) {
    return (lc_word *)slot_at(strip, slot, false);
}

static int64_t stride_of(const lc_strip *strip, int pattern, int axis) {
    return (int64_t)strip->tile.words[form_of(strip)->patterns[pattern].word + axis];
}

void lc_start_strips(lc_strip *strip, const lc_fused_run *run, char *scratch) {
    strip->run = run;
    strip->tile =
        (lc_tile){.words = run->job->words,
                  .corners = strip->corners,
                  .row_slots = scratch,
                  .loop_slots = scratch + tiling_of(strip)->row_slots * run->row_slot_bytes,
                  .row_slot_bytes = run->row_slot_bytes,
                  .loop_slot_bytes = run->loop_slot_bytes};
}

// Adds each pattern's offset at a position among some axes. Returns that along the first of them.
static int64_t add_offsets(const lc_strip *strip, int axis, int64_t index, int64_t *offsets) {
    const int64_t *extents = strip->run->job->extents;
    const int64_t first = index < extents[axis] ? index : index % extents[axis];
    for (; index > 0; axis++) {
        const int64_t outer = index < extents[axis] ? 0 : index / extents[axis];
        const int64_t position = index - outer * extents[axis];
        for (int i = 0; i < form_of(strip)->pattern_count; i++) {
            offsets[i] += position * stride_of(strip, i, axis);
        }
        index = outer;
    }
    return first;
}

void lc_move_strip(lc_strip *strip, int64_t number) {
    const lc_fused_run *run = strip->run;
    const lc_form *form = form_of(strip);
    for (int i = 0; i < form->pattern_count; i++) strip->starts[i] = 0;
    strip->tile.rows = run->rows;
    if (number == 0) return;
    const int64_t height = run->job->extents[form->loop_rank];
    const int64_t outer = number < run->strips_in_height ? 0 : number / run->strips_in_height;
    const int64_t top = (number - outer * run->strips_in_height) * run->rows;
    add_offsets(strip, form->loop_rank, outer * height + top, strip->starts);
    strip->tile.rows = lc_min(run->rows, height - top);
}

// Makes `count` random values, `stride` apart among their array's, from `first` on.
static void draw_run(const lc_random_job *job, int64_t first, int64_t stride, int64_t count,
                     char *out) {
    const int64_t size = lc_dtype_size(job->dtype);
    const int64_t in_block = (int64_t)sizeof(lc_philox_block) / size;
    while (count > 0) {
        const int64_t skipped = first % in_block;
        const int64_t length = stride == 1 ? lc_min(count, LC_CHUNK - skipped) : 1;
        lc_chunk values;
        lc_random_loops()->draw(job, &values, first / in_block,
                                lc_ceil_div(skipped + length, in_block));
        memcpy(out, (const char *)&values + skipped * size, (size_t)(length * size));
        out += length * size;
        first += length * stride;
        count -= length;
    }
}

static void draw(const lc_strip *strip, const lc_instruction *own, char *out) {
    const lc_form *form = form_of(strip);
    const lc_tile *tile = &strip->tile;
    const uint64_t *words = &tile->words[own->word];
    const lc_random_job job = {.dtype = own->dtype,
                               .distribution = own->op,
                               .draw = {words[LC_WORD_SEED], words[LC_WORD_DRAW]},
                               .digits = (int)words[LC_WORD_DIGITS],
                               .low = words[LC_WORD_LOW],
                               .span = words[LC_WORD_SPAN],
                               .reject_below = words[LC_WORD_REJECT]};
    const int64_t first = (int64_t)words[0] + tile->corners[own->pattern];
    const int64_t down = form->row_rank ? stride_of(strip, own->pattern, form->loop_rank) : 0;
    const int64_t right = stride_of(strip, own->pattern, 0);
    const int64_t columns = own->in_loop ? tile->columns : 1;
    const bool is_across = form->is_across || !own->in_loop;
    const int64_t length = is_across ? tile->rows : columns;
    for (int64_t line = 0; line < (is_across ? columns : tile->rows); line++) {
        char *values = out + line * length * lc_dtype_size(own->dtype);
        draw_run(&job, first + line * (is_across ? right : down), is_across ? down : right, length,
                 values);
    }
}

static void start_fold(const lc_strip *strip, const lc_tile_step *step, double scale,
                       lc_reduce_job *job) {
    const lc_instruction *own = instruction_of(strip, step);
    lc_start_reduce_job(job, own->op, own->works_in);
    memcpy(&job->p, &strip->tile.words[own->word + LC_NUMBER_P], sizeof job->p);
    job->q = own->may_need_rescue ? scale : 1;
}

static void fold_across(const lc_strip *strip, const lc_tile_step *step, const lc_reduce_job *job,
                        lc_terms terms) {
    const lc_instruction *own = instruction_of(strip, step);
    const lc_instruction *all = strip->run->job->program->instructions;
    const lc_fold_loops *loops = &lc_reduce_loops()->of[own->works_in][own->op];
    const int64_t rows = strip->tile.rows;
    lc_word *recent = totals_at(strip, step->result + LC_SLOT_RECENT);
    for (int64_t at = strip->position; at < strip->position + strip->tile.columns; at++) {
        loops->across(job, recent, &terms, rows, at);
        terms.x = (const char *)terms.x + rows * lc_dtype_size(own->works_in);
        if (terms.y) {
            terms.y = (const char *)terms.y + rows * lc_dtype_size(all[own->inputs[1]].dtype);
        }
        if ((at + 1) % LC_RECENT_TERMS != 0) continue;
        lc_fold_totals(job, totals_at(strip, step->result), recent, rows);
        lc_clear_totals(job, recent, rows);
    }
}

static void fold_along(const lc_strip *strip, const lc_tile_step *step, const lc_reduce_job *job,
                       lc_terms terms) {
    const lc_instruction *own = instruction_of(strip, step);
    const lc_instruction *all = strip->run->job->program->instructions;
    const lc_fold_loops *loops = &lc_reduce_loops()->of[own->works_in][own->op];
    const int64_t columns = strip->tile.columns;
    const int64_t size = lc_dtype_size(own->works_in);
    const int words = lc_words_in(own->dtype);
    lc_word *recent = totals_at(strip, step->result + LC_SLOT_RECENT);
    for (int64_t row = 0; row < strip->tile.rows; row++) {
        const lc_total total = loops->along(job, &terms, columns, strip->position);
        recent[row * words] = total.words[0];
        recent[row * words + words - 1] = total.words[words - 1];
        terms.x = (const char *)terms.x + columns * size;
        terms.firsts = (const char *)terms.firsts + size;
        if (terms.y) {
            terms.y = (const char *)terms.y + columns * lc_dtype_size(all[own->inputs[1]].dtype);
        }
    }
    lc_fold_totals(job, totals_at(strip, step->result), recent, strip->tile.rows);
}

static void fold(const lc_strip *strip, const lc_tile_step *step, double scale) {
    lc_reduce_job job;
    start_fold(strip, step, scale, &job);
    const char *x = slot_at(strip, step->inputs[0], true);
    const char *firsts = slot_at(strip, step->inputs[2], false);
    const lc_terms terms = {x, slot_at(strip, step->inputs[1], true), firsts ? firsts : x};
    (form_of(strip)->is_across ? fold_across : fold_along)(strip, step, &job, terms);
}

static void run_step(const lc_strip *strip, const lc_tile_step *step, double scale) {
    if (step->segment) {
        step->segment(&strip->tile, tiling_of(strip)->bound.items + step->first_bound);
        return;
    }
    const lc_instruction *own = instruction_of(strip, step);
    if (own->kind == LC_DO_REDUCE) {
        fold(strip, step, scale);
        return;
    }
    char *out = slot_at(strip, step->result, own->in_loop);
    if (own->kind == LC_DO_DRAW) {
        draw(strip, own, out);
        return;
    }
    const void *inputs[3];
    for (int i = 0; i < 3; i++) inputs[i] = slot_at(strip, step->inputs[i], own->in_loop);
    const int64_t count = strip->tile.rows * (own->in_loop ? strip->tile.columns : 1);
    lc_map_loops()->of[own->works_in][own->op](out, inputs[0], inputs[1], inputs[2], count);
}

// Moves the tile to a position in the loop. Returns how much of the fastest axis is left.
static int64_t move_tile(lc_strip *strip, int64_t position) {
    strip->position = position;
    for (int i = 0; i < form_of(strip)->pattern_count; i++) strip->corners[i] = strip->starts[i];
    return strip->run->job->extents[0] - add_offsets(strip, 0, position, strip->corners);
}

void lc_run_before_pass(lc_strip *strip, int stage) {
    if (tiling_of(strip)->before[stage].first == tiling_of(strip)->before[stage].end) return;
    move_tile(strip, 0);
    EACH_STEP(step, strip, before[stage]) { run_step(strip, step, 1); }
}

bool lc_run_pass(lc_strip *strip, int stage, int64_t begin, int64_t end, double scale) {
    const lc_form *form = form_of(strip);
    lc_reduce_job job;
    bool folds = false;
    if (tiling_of(strip)->passes[stage].first == tiling_of(strip)->passes[stage].end) return false;
    EACH_STEP(step, strip, passes[stage]) {
        if (!is_fold(strip, step)) continue;
        folds = true;
        start_fold(strip, step, scale, &job);
        lc_clear_totals(&job, totals_at(strip, step->result), strip->tile.rows);
        if (form->is_across) {
            lc_clear_totals(&job, totals_at(strip, step->result + LC_SLOT_RECENT),
                            strip->tile.rows);
        }
    }
    for (int64_t position = begin; position < end; position += strip->tile.columns) {
        const int64_t left = lc_min(move_tile(strip, position), end - position);
        strip->tile.columns = lc_min(strip->run->columns, left);
        EACH_STEP(step, strip, passes[stage]) { run_step(strip, step, scale); }
    }
    if (!folds || !form->is_across) return folds;
    EACH_STEP(step, strip, passes[stage]) {
        if (!is_fold(strip, step)) continue;
        start_fold(strip, step, scale, &job);
        lc_fold_totals(&job, totals_at(strip, step->result),
                       totals_at(strip, step->result + LC_SLOT_RECENT), strip->tile.rows);
    }
    return true;
}

static int64_t count_words(const lc_strip *strip, const lc_tile_step *step) {
    return strip->tile.rows * lc_words_in(instruction_of(strip, step)->dtype);
}

void lc_finish_totals(const lc_strip *strip, int stage, double scale) {
    EACH_STEP(step, strip, passes[stage]) {
        if (!is_fold(strip, step) || instruction_of(strip, step)->finish == LC_FINISH_KEEP) {
            continue;
        }
        lc_reduce_job job;
        start_fold(strip, step, scale, &job);
        const lc_finish finish = instruction_of(strip, step)->finish;
        lc_word *totals = totals_at(strip, step->result);
        const int64_t count = count_words(strip, step);
        for (int64_t i = 0; i < count; i++) {
            totals[i] = lc_finish_word(totals[i], finish, job.p, job.q);
        }
    }
}

// The scale that one word of a fold's finished totals is to be computed again with; 0 if none.
static double scale_for(const lc_strip *strip, const lc_tile_step *step, const lc_word *word) {
    const lc_instruction *own = instruction_of(strip, step);
    return own->may_need_rescue ? lc_rescue_scale(&word->real, 1, own->finish) : 0;
}

static bool wants_scale(const lc_strip *strip, int stage, double scale) {
    EACH_STEP(step, strip, passes[stage]) {
        if (!is_fold(strip, step) || !instruction_of(strip, step)->may_need_rescue) continue;
        const lc_word *totals = totals_at(strip, step->result);
        for (int64_t i = count_words(strip, step) - 1; i >= 0; i--) {
            if (scale_for(strip, step, &totals[i]) == scale) return true;
        }
    }
    return false;
}

static void rescue_with(lc_strip *strip, int stage, double scale) {
    EACH_STEP(step, strip, passes[stage]) {
        if (!is_fold(strip, step)) continue;
        memcpy(totals_at(strip, step->result + LC_SLOT_EARLIER), totals_at(strip, step->result),
               (size_t)count_words(strip, step) * sizeof(lc_word));
    }
    lc_run_pass(strip, stage, 0, strip->run->job->length, scale);
    lc_finish_totals(strip, stage, scale);
    EACH_STEP(step, strip, passes[stage]) {
        if (!is_fold(strip, step)) continue;
        const lc_word *earlier = totals_at(strip, step->result + LC_SLOT_EARLIER);
        lc_word *totals = totals_at(strip, step->result);
        for (int64_t i = 0; i < count_words(strip, step); i++) {
            if (scale_for(strip, step, &earlier[i]) != scale) totals[i] = earlier[i];
        }
    }
}

void lc_rescue_totals(lc_strip *strip, int stage) {
    if (wants_scale(strip, stage, LC_SCALE_UP)) rescue_with(strip, stage, LC_SCALE_UP);
    if (wants_scale(strip, stage, LC_SCALE_DOWN)) rescue_with(strip, stage, LC_SCALE_DOWN);
}

void lc_save_totals(const lc_strip *strip, char *partials) {
    EACH_STEP(step, strip, passes[0]) {
        if (!is_fold(strip, step)) continue;
        memcpy(partials, totals_at(strip, step->result),
               (size_t)count_words(strip, step) * sizeof(lc_word));
        partials += strip->tile.row_slot_bytes;
    }
}

void lc_join_totals(const lc_strip *strip, const char *partials, int64_t shares) {
    EACH_STEP(step, strip, passes[0]) {
        if (!is_fold(strip, step)) continue;
        lc_reduce_job job;
        start_fold(strip, step, 1, &job);
        lc_word *totals = totals_at(strip, step->result);
        lc_clear_totals(&job, totals, strip->tile.rows);
        for (int64_t share = 0; share < shares; share++) {
            const char *own = partials + share * strip->run->partial_bytes;
            lc_fold_totals(&job, totals, (const lc_word *)own, strip->tile.rows);
        }
        partials += strip->tile.row_slot_bytes;
    }
}
