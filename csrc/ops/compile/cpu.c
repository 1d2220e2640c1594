// Runs a fused job: shares out its tiles, and takes each through the program's steps.
//
// Threads take strips: as many rows as a tile has, with all of their loop or, in a map or a split
// reduction, with one share of it. No result depends on how many threads there are.
#include "ops/compile/cpu.h"
#include "runtime/parallel.h"

enum { LINE = 64, ON_STACK = 64 << 10 };

static void run_stage(lc_strip *strip, int stage) {
    lc_run_before_pass(strip, stage);
    if (!lc_run_pass(strip, stage, 0, strip->run->job->length, 1)) return;
    lc_finish_totals(strip, stage, 1);
    lc_rescue_totals(strip, stage);
}

static int64_t end_of_share(const lc_fused_run *run, int64_t share) {
    return lc_min((share + 1) * run->share_length, run->job->length);
}

static char *partials_of(const lc_fused_run *run, int64_t strip, int64_t share) {
    return run->partials + (strip * run->shares + share) * run->partial_bytes;
}

// Does items [begin, end), each a share of a strip.
static void run_shares(const void *work, int64_t begin, int64_t end, int worker) {
    const lc_fused_run *run = work;
    const lc_form *form = &run->job->program->form;
    _Alignas(LINE) char on_stack[ON_STACK];
    lc_strip strip;
    lc_start_strips(&strip, run,
                    run->scratch ? run->scratch + worker * run->scratch_bytes : on_stack);
    for (int64_t item = begin; item < end; item++) {
        const int64_t number = run->shares > 1 ? item / run->shares : item;
        const int64_t share = item - number * run->shares;
        lc_move_strip(&strip, number);
        if (!form->is_map && !run->partials) {
            for (int stage = 0; stage < form->stages; stage++) run_stage(&strip, stage);
            continue;
        }
        lc_run_before_pass(&strip, 0);
        lc_run_pass(&strip, 0, share * run->share_length, end_of_share(run, share), 1);
        if (run->partials) lc_save_totals(&strip, partials_of(run, number, share));
    }
}

// Finishes strips [begin, end) of a split reduction.
static void join_shares(const void *work, int64_t begin, int64_t end, int worker) {
    const lc_fused_run *run = work;
    _Alignas(LINE) char on_stack[ON_STACK];
    lc_strip strip;
    lc_start_strips(&strip, run,
                    run->scratch ? run->scratch + worker * run->scratch_bytes : on_stack);
    for (int64_t number = begin; number < end; number++) {
        lc_move_strip(&strip, number);
        lc_run_before_pass(&strip, 0);
        lc_join_totals(&strip, partials_of(run, number, 0), run->shares);
        lc_finish_totals(&strip, 0, 1);
        lc_rescue_totals(&strip, 0);
        run_stage(&strip, 1);
    }
}

// The elements of a tile whose slots stay in the first cache.
static int64_t tile_elements(const lc_tiling *tiling) {
    enum { CACHED_BYTES = 24 << 10, FEWEST = 512, MOST = 2048 };
    int64_t elements = MOST;
    while (elements > FEWEST && elements * tiling->loop_slots * tiling->loop_width > CACHED_BYTES) {
        elements /= 2;
    }
    return elements;
}

static void choose_tile(lc_fused_run *run, int workers) {
    enum { FEWEST_ACROSS = 64, MOST_ACROSS = 1024, CROSSING_ROWS = 16 };
    const lc_fused_job *job = run->job;
    const lc_form *form = &job->program->form;
    const int64_t elements = tile_elements(job->program->tiling);
    const int64_t width = job->extents[0];
    const int64_t height = form->row_rank ? job->extents[form->loop_rank] : 1;
    if (height == 1 || height * width <= elements) {
        run->rows = height;
        run->columns = form->keeps ? width : lc_min(width, elements);
    } else if (form->is_across) {
        const bool takes_width = form->keeps || width <= FEWEST_ACROSS;
        int64_t rows = takes_width ? elements / width : lc_min(elements, MOST_ACROSS);
        if (!form->is_split) rows = lc_min(rows, lc_ceil_div(job->rows, workers));
        run->rows = lc_min(height, lc_round_up(lc_max(rows, 1), FEWEST_ACROSS));
        run->columns = form->keeps ? width : lc_min(width, lc_ceil_div(elements, run->rows));
    } else {
        const bool crosses = job->is_crossing && form->is_map;
        run->columns =
            form->keeps ? width : lc_min(width, elements / (crosses ? CROSSING_ROWS : 1));
        run->rows = lc_min(height, lc_max(elements / run->columns, 1));
    }
    run->strips_in_height = run->rows == height ? 1 : lc_ceil_div(height, run->rows);
    run->strips =
        job->rows == height ? run->strips_in_height : job->rows / height * run->strips_in_height;
}

static void choose_shares(lc_fused_run *run, int workers) {
    enum { LEAST_ELEMENTS = 1 << 15, SPLIT_PIECES = 128, MAP_PIECES_A_WORKER = 16 };
    const lc_fused_job *job = run->job;
    const lc_form *form = &job->program->form;
    run->shares = 1;
    run->share_length = job->length;
    if (form->is_map ? workers == 1 : !form->is_split) return;
    const int64_t pieces = form->is_map ? MAP_PIECES_A_WORKER * workers : SPLIT_PIECES;
    const int64_t most = form->is_map ? job->length : job->length * run->rows / LEAST_ELEMENTS;
    const int64_t shares = lc_max(lc_min(pieces / run->strips, most), 1);
    const int64_t multiple = form->is_across && !form->is_map ? LC_RECENT_TERMS : LINE;
    run->share_length = lc_round_up(lc_ceil_div(job->length, shares), multiple);
    run->shares = lc_ceil_div(job->length, run->share_length);
}

// A slot is a line longer than it needs, so that no two lie a multiple of 4 KiB apart.
static int64_t slot_bytes(int64_t elements, int width) {
    return (elements * width + 2 * (int64_t)LINE - 1) & -LINE;
}

static int count_workers(const lc_fused_job *job) {
    enum { LEAST_SHARE = 1 << 18, MEMORY_WEIGHT = 4 }; // below it, help costs more than it saves
    const double work =
        (double)job->rows * (double)job->length * (double)(job->weight + MEMORY_WEIGHT);
    if (work < 2 * LEAST_SHARE) return 1;
    return work / LEAST_SHARE < lc_threads() ? (int)(work / LEAST_SHARE) : lc_threads();
}

// Each thread gets one piece of light work, which the next job finds in its cache. Of long work it
// gets several, so that a thread that loses its core delays little.
static int64_t choose_grain(const lc_fused_run *run, int workers) {
    enum { LONGEST_PIECE = 1 << 25, MOST_PIECES = 16 };
    const lc_fused_job *job = run->job;
    const int64_t items = run->strips * run->shares;
    if (workers == 1) return items;
    const double work = (double)job->rows * (double)job->length * (double)(job->weight + 1);
    const double turns = work / workers / LONGEST_PIECE;
    return lc_ceil_div(items, workers * (turns < MOST_PIECES ? (int64_t)turns + 1 : MOST_PIECES));
}

lc_status lc_cpu_fused(lc_context *context, const void *work) {
    const lc_fused_job *job = work;
    const lc_tiling *tiling = job->program->tiling;
    const int workers = count_workers(job);
    lc_fused_run run = {.job = job};
    choose_tile(&run, workers);
    choose_shares(&run, workers);
    run.row_slot_bytes = slot_bytes(run.rows, tiling->row_width);
    run.loop_slot_bytes = slot_bytes(run.rows * run.columns, tiling->loop_width);
    run.scratch_bytes =
        tiling->row_slots * run.row_slot_bytes + tiling->loop_slots * run.loop_slot_bytes;
    LC_SCOPED_BUFFER *scratch = NULL;
    LC_SCOPED_BUFFER *partials = NULL;
    if (run.scratch_bytes > ON_STACK) {
        LC_TRY(lc_context_workspace(context, LC_CPU, workers * run.scratch_bytes, &scratch));
        run.scratch = scratch->data;
    }
    const int64_t items = run.strips * run.shares;
    if (!job->program->form.is_map && run.shares > 1) {
        run.partial_bytes = job->program->form.folds * run.row_slot_bytes;
        LC_TRY(lc_context_workspace(context, LC_CPU, items * run.partial_bytes, &partials));
        run.partials = partials->data;
    }
    lc_parallel_for(items, choose_grain(&run, workers), workers, run_shares, &run);
    if (partials) lc_parallel_for(run.strips, 1, workers, join_shares, &run);
    return LC_OK;
}
