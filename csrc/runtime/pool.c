// A pool holds, live and cached together, half as much again as was lately live at once. A loop
// that takes turns between many sizes needs more, and shows it by asking again for what was just
// evicted.
#include "runtime/pool.h"

#include "base/util.h"

#define PERIOD_SECONDS 10
#define ALWAYS_ALLOWED (64 * LC_MIB)
enum { SMALLEST_BLOCK = 256, SEARCH_DEPTH = 16 };

void lc_pool_start(lc_pool *pool) {
    for (int i = 0; i < LC_POOL_BUCKETS; i++) lc_start_ring(&pool->buckets[i]);
    lc_start_ring(&pool->by_age);
}

static int step_shift(int64_t bytes) {
    return 63 - __builtin_clzll((uint64_t)bytes) - LC_POOL_STEP_BITS;
}

int64_t lc_pool_capacity(int64_t bytes) {
    if (bytes <= SMALLEST_BLOCK) return SMALLEST_BLOCK;
    const int64_t step = lc_min((int64_t)1 << step_shift(bytes), 2 * LC_MIB);
    return (bytes + step - 1) & -step;
}

void lc_pool_count_live(lc_pool *pool, int change, int64_t bytes) {
    lc_memory *memory = &pool->memory;
    memory->blocks += change;
    memory->live += change * bytes;
    memory->peak = lc_max(memory->peak, memory->live);
    memory->recent_peak = lc_max(memory->recent_peak, memory->live);
    pool->now.peak = lc_max(pool->now.peak, memory->live);
}

static lc_holding *bucket_for(lc_pool *pool, int64_t capacity) {
    const int shift = step_shift(capacity);
    const int64_t step = (capacity >> shift) % (1 << LC_POOL_STEP_BITS);
    return &pool->buckets[(shift << LC_POOL_STEP_BITS) + step];
}

static void remove_block(lc_pool *pool, lc_buffer *buffer) {
    lc_let_go(&buffer->holding);
    lc_let_go(&buffer->age);
    pool->memory.cached -= buffer->capacity;
}

static bool suits(const lc_buffer *buffer, const lc_buffer_request *request, int64_t capacity) {
    if (buffer->capacity < capacity) return false;
    if (buffer->pinned_for && request->pinning == LC_PIN_NEVER) return false;
    // Reusing it would chain two streams that are meant to overlap.
    return !lc_uses_busy_elsewhere(&buffer->uses, request->stream);
}

lc_buffer *lc_pool_take(lc_pool *pool, const lc_buffer_request *request, int64_t capacity) {
    const lc_holding *bucket = bucket_for(pool, capacity);
    lc_holding *link = bucket->next;
    for (int depth = 0; link != bucket && depth < SEARCH_DEPTH; depth++, link = link->next) {
        lc_buffer *buffer = LC_HOLDER(lc_buffer, link);
        if (!suits(buffer, request, capacity)) continue;
        remove_block(pool, buffer);
        return buffer;
    }
    return NULL;
}

void lc_pool_put(lc_pool *pool, lc_buffer *buffer) {
    lc_hold(bucket_for(pool, buffer->capacity), &buffer->holding, NULL);
    lc_hold(&pool->by_age, &buffer->age, NULL);
    buffer->pooled_in = pool->period;
    pool->memory.cached += buffer->capacity;
}

// The pool must not be empty.
static lc_buffer *oldest(const lc_pool *pool) {
    return (lc_buffer *)((char *)pool->by_age.previous - offsetof(lc_buffer, age));
}

static void evict_oldest(lc_pool *pool, lc_buffer **evicted) {
    lc_buffer *buffer = oldest(pool);
    remove_block(pool, buffer);
    buffer->next = *evicted;
    *evicted = buffer;
}

void lc_pool_evict(lc_pool *pool, int64_t keep, lc_buffer **evicted) {
    while (pool->memory.cached > lc_max(keep, 0)) evict_oldest(pool, evicted);
}

// Time counts only while the program allocates: after a pause at a prompt or one long product, the
// blocks that it used last are still the ones that it will use next.
void lc_pool_evict_stale(lc_pool *pool, lc_buffer **evicted) {
    const double now = lc_read_clock(CLOCK_MONOTONIC_COARSE);
    if (now < pool->period_ends) return;
    while (pool->memory.cached > 0 && oldest(pool)->pooled_in < pool->period) {
        evict_oldest(pool, evicted);
    }
    pool->period++;
    pool->period_ends = now + PERIOD_SECONDS;
    pool->before = pool->now;
    pool->now = (lc_pool_period){pool->memory.live, pool->before.regretted / 2};
}

static void note_regret(lc_pool *pool, int64_t capacity) {
    for (int i = 0; i < LC_POOL_GHOSTS; i++) {
        if (pool->ghosts[i] != capacity) continue;
        pool->ghosts[i] = 0;
        pool->now.regretted += capacity;
        return;
    }
}

void lc_pool_evict_for(lc_pool *pool, int64_t capacity, lc_buffer **evicted) {
    note_regret(pool, capacity);
    const int64_t needed = pool->memory.live + capacity;
    const int64_t peak = lc_max(needed, lc_max(pool->now.peak, pool->before.peak));
    const int64_t regretted = lc_max(pool->now.regretted, pool->before.regretted);
    const int64_t allowed = peak + peak / 2 + regretted + ALWAYS_ALLOWED;
    while (pool->memory.cached > allowed - needed) {
        pool->ghosts[pool->next_ghost++ % LC_POOL_GHOSTS] = oldest(pool)->capacity;
        evict_oldest(pool, evicted);
    }
}
