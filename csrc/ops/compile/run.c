#include "ops/compile/run.h"

#include "ops/compile/plan.h"

typedef struct {
    lc_node *limit; // the first node that is left for later; NULL for none
    bool is_final;  // nothing will be asked of the tape afterwards
    bool is_unfused;
    const lc_touch *coming; // see lc_take_snapshots
    const char *why;
} request;

static lc_node *last_before(const lc_tape *tape, const lc_node *limit) {
    return limit ? limit->previous : tape->last;
}

static bool is_marked(const lc_tape *tape, const lc_storage *storage) {
    return storage->pass == tape->pass;
}

// Returns 1 if the storage has no memory, and was neither marked nor wanted before.
static int mark(const lc_tape *tape, lc_storage *storage) {
    if (storage->buffer || is_marked(tape, storage)) return 0;
    storage->pass = tape->pass;
    storage->is_needed_again = false;
    return !storage->is_wanted;
}

// Marks what a needed node reads and writes. Returns how many storages that adds.
static int mark_operands(const lc_tape *tape, const lc_node *node) {
    const bool is_new = !lc_storage_of(tape, node, 0)->was_computed;
    int added = 0;
    for (int i = 0; i < node->head.count; i++) {
        if (!lc_is_array_operand(node, i)) continue;
        lc_storage *storage = lc_storage_of(tape, node, i);
        added += mark(tape, storage);
        if (is_new && storage->was_computed) storage->is_needed_again = true;
    }
    return added;
}

// Whether a run that is not the last should keep a needed node's result. One that new work needs a
// second time is kept, or a loop would compute its whole past at each turn.
static bool is_worth_keeping(const lc_node *node, const lc_storage *result) {
    if (node->head.is_write) return true;
    const bool shrinks = node->head.kind == LC_NODE_REDUCE;
    return !node->head.expands && (result->is_needed_again || shrinks);
}

// Marks the nodes that the writes and the wanted storages need. Returns the first, or NULL.
static lc_node *select_nodes(lc_tape *tape, const request *how) {
    // The writes, and the storages whose first node has not been reached.
    int64_t unseen = tape->write_count + tape->wanted_count;
    tape->pass++;
    for (const lc_node *node = how->limit; node; node = node->next) unseen -= node->head.is_write;
    lc_node *first = NULL;
    for (lc_node *node = last_before(tape, how->limit); node && unseen > 0; node = node->previous) {
        lc_storage *result = lc_storage_of(tape, node, 0);
        const bool is_seen = result->buffer || !how->is_final;
        unseen -= node->head.is_write;
        node->is_needed =
            is_marked(tape, result) || result->is_wanted || (node->head.is_write && is_seen);
        if (!node->is_needed) continue;
        unseen += mark_operands(tape, node) - node->is_first;
        if (!how->is_final && is_worth_keeping(node, result)) lc_want_storage(tape, result);
        first = node;
    }
    return first;
}

static bool is_petty(const lc_tape *tape, const lc_node *node) {
    const lc_storage *result = lc_storage_of(tape, node, 0);
    int64_t bytes = lc_dtype_size(node->operands[0].dtype);
    for (int i = 0; i < node->head.ndim && bytes <= LC_PETTY_BYTES; i++) {
        bytes *= lc_min(node->axes[i].extent, LC_PETTY_BYTES);
    }
    return result->device == LC_CPU && bytes <= LC_PETTY_BYTES;
}

// Takes the nodes whose results are now in memory off the tape. Returns whether they were so few
// and so small that each would have been quicker alone.
static bool retire(lc_tape *tape, lc_node *first, const lc_node *limit) {
    enum { FEW = 12 };
    int count = 0;
    bool are_petty = true;
    for (lc_node *node = first, *later = NULL; node != limit; node = later) {
        later = node->next;
        if (!node->is_needed) continue;
        lc_storage *result = lc_storage_of(tape, node, 0);
        are_petty = are_petty && ++count <= FEW && is_petty(tape, node);
        node->is_needed = false;
        result->was_computed = !result->buffer;
        if (result->buffer || result->is_wanted) lc_drop_node(tape, node);
        tape->wanted_count -= result->is_wanted;
        result->is_wanted = false;
    }
    return are_petty;
}

// After a run that stopped part of the way: no deferred array can be trusted.
static void abandon(lc_tape *tape) {
    while (tape->last) lc_drop_node(tape, tape->last);
    for (int64_t i = 0; i < tape->storages.count; i++) {
        tape->storages.items[i].holder = NULL;
        tape->storages.items[i].is_wanted = false;
    }
}

static lc_status run_selected(lc_context *context, const request *how) {
    enum { MOST_PETTY_RUNS = 6 };
    lc_tape *tape = context->tape;
    if (!how->is_final && !how->is_unfused && (tape->write_count > 0 || how->coming)) {
        LC_TRY(lc_take_snapshots(tape, how->limit, how->coming));
    }
    lc_node *first = select_nodes(tape, how);
    if (!first) return LC_OK;
    const lc_selection nodes = {first, how->limit, how->is_unfused, how->why};
    bool has_started = false;
    const lc_status status = lc_run_planned(context, &nodes, &has_started);
    if (status != LC_OK && has_started) abandon(tape);
    if (status != LC_OK || how->is_final) return status;
    tape->petty_runs = retire(tape, first, how->limit) ? tape->petty_runs + 1 : 0;
    if (tape->petty_runs >= MOST_PETTY_RUNS) context->is_paused = true;
    return LC_OK;
}

static lc_status run(lc_context *context, const request *how) {
    const lc_deferral *deferral = context->deferral;
    const bool defers = context->defers;
    context->deferral = NULL; // its own jobs wait for nothing on the tape
    context->defers = false;
    const lc_status status = run_selected(context, how);
    context->deferral = deferral;
    context->defers = defers;
    return status;
}

lc_status lc_compute_storage(lc_context *context, int32_t storage, const char *why) {
    if (context->tape->storages.items[storage].buffer) return LC_OK;
    lc_want_storage(context->tape, &context->tape->storages.items[storage]);
    const lc_status status = run(context, &(request){.why = why});
    context->tape->storages.items[storage].is_wanted = false;
    return status;
}

lc_status lc_compute_array(lc_context *context, lc_array *array, const char *why) {
    if (!lc_is_deferred(array)) return LC_OK;
    const int32_t storage = lc_deferred_storage(array);
    LC_TRY(lc_compute_storage(context, storage, why));
    lc_rebase(array, context->tape->storages.items[storage].buffer);
    return LC_OK;
}

lc_status lc_finish_tape(lc_context *context, lc_finishing what) {
    lc_tape *tape = context->tape;
    for (lc_node *node = tape->first; node && what != LC_FINISH_WRITES; node = node->next) {
        lc_storage *result = lc_storage_of(tape, node, 0);
        const bool is_loose_end = result->holder && result->readers == 0 && !result->was_computed;
        if (what == LC_FINISH_ALL || is_loose_end) lc_want_storage(tape, result);
    }
    const char *why = "the function waits for its work, or changes where that goes";
    return run(context, &(request){.is_unfused = what == LC_FINISH_ALL, .why = why});
}

static lc_status before_use(lc_context *context, lc_buffer *buffer, lc_access access) {
    const lc_tape *tape = context->tape;
    if (buffer == &lc_placeholder) return LC_FAIL(LC_FAILED, "a job was given a deferred array");
    if (lc_has_alias(tape, buffer)) return lc_finish_tape(context, LC_FINISH_ALL);
    const lc_touch touch = {lc_find_storage(buffer), access};
    if (touch.storage == LC_NO_STORAGE) return LC_OK;
    const lc_storage *storage = &tape->storages.items[touch.storage];
    const bool endangers = access.writes && storage->readers > 0;
    if (!storage->last_write && !endangers) return LC_OK;
    const char *why = "an operation that is not fused uses the same array";
    return run(context, &(request){.coming = endangers ? &touch : NULL, .why = why});
}

// A node near the middle of the fresh ones, at a place that recurs if they come from a loop.
static lc_node *choose_limit(const lc_tape *tape) {
    enum { MOST_CHOICES = 256 };
    const int64_t fresh = lc_min(tape->fresh_count, tape->node_count);
    lc_node *node = tape->last;
    for (int64_t i = 1; i < fresh / 4; i++) node = node->previous;
    lc_node *best = node;
    for (int64_t i = 0; i < lc_min(fresh / 2, MOST_CHOICES); i++, node = node->previous) {
        if (lc_node_signature(node) < lc_node_signature(best)) best = node;
    }
    return best;
}

// Wants the results of the nodes before `limit` that the rest use. In place of one that is too
// large, it wants what that is made from.
static void want_crossing(lc_tape *tape, const lc_node *limit) {
    bool is_older = false;
    tape->pass++;
    for (const lc_node *node = tape->last; node; node = node->previous) {
        lc_storage *result = lc_storage_of(tape, node, 0);
        const bool crosses = is_older && is_marked(tape, result);
        if (crosses && !node->head.expands) lc_want_storage(tape, result);
        if (!is_older || (crosses && node->head.expands)) mark_operands(tape, node);
        is_older = is_older || node == limit;
    }
}

lc_status lc_run_older_half(lc_context *context) {
    lc_tape *tape = context->tape;
    lc_node *limit = tape->last ? choose_limit(tape) : NULL;
    want_crossing(tape, limit);
    LC_TRY(run(context, &(request){.limit = limit, .why = "too much work has been put off"}));
    tape->fresh_count = 0;
    for (const lc_node *node = limit; node; node = node->next) tape->fresh_count++;
    tape->held_blocks = 0;
    tape->held_bytes = 0;
    return LC_OK;
}

void lc_start_deferring(lc_context *context) {
    context->tape->deferral = (lc_deferral){before_use, lc_finish_tape, false};
    context->deferral = &context->tape->deferral;
    context->is_paused = false;
    context->tape->opened_at = context->counters.allocated;
}

lc_status lc_run_to_end(lc_context *context) {
    return run(context, &(request){.is_final = true, .why = "its result is returned"});
}

void lc_stop_deferring(lc_context *context) {
    context->deferral = NULL;
    lc_clear_tape(context->tape);
}
