// The blocks that one device has released and not yet given back. The caller holds the pool's lock.
#pragma once

#include "runtime/memory.h"

enum {
    LC_POOL_STEP_BITS = 3, // eight sizes to each doubling, so at most an eighth is wasted
    LC_POOL_BUCKETS = 64 << LC_POOL_STEP_BITS,
    LC_POOL_GHOSTS = 32,
};

// What a stretch of time has shown of the program's needs.
typedef struct {
    int64_t peak;      // the most bytes that were live
    int64_t regretted; // bytes that were asked for again just after they were evicted
} lc_pool_period;

typedef struct {
    lc_memory memory;
    lc_holding buckets[LC_POOL_BUCKETS]; // by size, the latest first, since that one is in cache
    lc_holding by_age;                   // all of them, the latest first
    lc_pool_period now, before;
    int64_t period; // `now`'s number
    double period_ends;
    int64_t ghosts[LC_POOL_GHOSTS]; // the capacities that were evicted last
    unsigned next_ghost;
} lc_pool;

void lc_pool_start(lc_pool *pool);
// The size of the block that serves a request.
int64_t lc_pool_capacity(int64_t bytes);
// Counts one block more as live, or with a `change` of -1 one less.
void lc_pool_count_live(lc_pool *pool, int change, int64_t bytes);

// A block that suits the request; NULL if there is none.
lc_buffer *lc_pool_take(lc_pool *pool, const lc_buffer_request *request, int64_t capacity);
void lc_pool_put(lc_pool *pool, lc_buffer *buffer);

// These three move blocks to the front of `evicted`, a list through their `next`.

// The longest unused, until at most `keep` bytes are left.
void lc_pool_evict(lc_pool *pool, int64_t keep, lc_buffer **evicted);
// Those that have gone unused for ten seconds or more.
void lc_pool_evict_stale(lc_pool *pool, lc_buffer **evicted);
// Before a new block is made: what recent use does not justify holding beside it.
void lc_pool_evict_for(lc_pool *pool, int64_t capacity, lc_buffer **evicted);
