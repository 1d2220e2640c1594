// Running a tape, or the part of it that something waits for.
//
// A run does every write that is on the tape. It leaves there the other nodes whose results it did
// not keep, since the function may yet use them. One that fails before its first job has changed
// nothing, and can be tried again.
#pragma once

#include "ops/compile/tape.h"

// The two ends of a compiled function's call. Only wanted storages outlive the second, and only
// until the tape is cleared.
void lc_start_deferring(lc_context *context);
lc_status lc_run_to_end(lc_context *context);
void lc_stop_deferring(lc_context *context);

// Gives a storage its memory and its values. `why` is for :explain.
lc_status lc_compute_storage(lc_context *context, int32_t storage, const char *why);
// The same for an array that may be deferred, which is then moved to that memory.
lc_status lc_compute_array(lc_context *context, lc_array *array, const char *why);
lc_status lc_finish_tape(lc_context *context, lc_finishing what);

// Whether so much has been put off, in nodes or in the memory that they hold, that some should run.
static inline bool lc_is_tape_full(const lc_tape *tape) {
    enum { MOST_NODES = 2048, FEW_BLOCKS = 8 };
    return tape->fresh_count >= MOST_NODES ||
           (tape->held_blocks >= FEW_BLOCKS && tape->held_bytes >= 256 * LC_MIB);
}

// Runs the older nodes, and keeps of their results those that the newer ones read.
lc_status lc_run_older_half(lc_context *context);

// Makes the nodes before `limit` independent of the writes that follow them there, and of `coming`:
// a write that is about to be made. Either may be NULL.
lc_status lc_take_snapshots(lc_tape *tape, const lc_node *limit, const lc_touch *coming);
