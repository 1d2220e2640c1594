// All CPU threading goes through here.
#pragma once

#include "runtime/helpers.h"

int lc_threads(void);
void lc_set_threads(int count);

// Does items [begin, end). No two calls at one time have the same `worker`, which is below the
// `workers` that lc_parallel_for was given. A task is stoppable work: see interrupt.h.
typedef void (*lc_task)(const void *work, int64_t begin, int64_t end, int worker);

// Cuts [0, count) into pieces of `grain` items and runs them on up to `workers` threads. A single
// piece or worker, a nested call and a call after fork run on the caller's thread, in one piece.
// After an interrupt it returns with items left undone.
void lc_parallel_for(int64_t count, int64_t grain, int workers, lc_task task, const void *work);

// A grain that gives each thread about four pieces, and is a multiple of `least`. Large pieces keep
// two threads from faulting in the same huge page.
int64_t lc_coarse_grain(int64_t count, int64_t least);

// For how long this thread's loops have gone without help, as helpers were overdue or losing cores.
double lc_seconds_alone(void);
