// Tells Lua's collector about array memory, which it cannot see: to it an array is 200 bytes.
//
// Steps come early and often, so that a loop's temporaries are reused while they are still in
// cache. What steps miss waits for a full collection, whose cost grows with Lua's heap. Under a
// small heap those are frequent. Under a large one they must be rare, so the steps have to free
// nearly all: they must be generational, and so far apart that no temporary lives through two and
// grows old.
#include "bind/collector.h"

#include "base/util.h"
#include "runtime/exchange.h"
#include "runtime/trace.h"

#include <lauxlib.h>
#include <math.h>

#define BYTES_BETWEEN_LOOKS (128 * LC_KIB)
#define BYTES_BETWEEN_RATINGS (64 * LC_MIB)
#define MISSED_BEFORE_FULL (4 * LC_MIB)
#define LEAST_LIMIT (256 * LC_MIB)
#define LARGE_HEAP (2 * LC_MIB)
#define HEAP_BYTES_A_SECOND 2e9   // about what a full collection gets through
#define FINALIZING_SECONDS 0.5e-6 // for one object, whenever it is done
#define BAIT_TABLE "luacuda.collector.bait"
enum { OBJECT_BYTES = 256, PAUSE_PER_COST = 8, SLACK_PER_HEAP = 8, MOST_FAILED_TRIES = 7 };

// One look at one state's memory.
typedef struct {
    lua_State *L;
    lcb_collector *self;
    lc_context *context;
} look;

static int64_t allocated_bytes(const look *at) {
    return at->context->counters.allocated + OBJECT_BYTES * at->self->objects;
}

static int64_t heap_bytes(lua_State *L) {
    return LC_KIB * lua_gc(L, LUA_GCCOUNT) + lua_gc(L, LUA_GCCOUNTB);
}

static bool is_in_use(const look *at, lc_device device) {
    return at->context->allocated_on >> device & 1;
}

static int64_t live_bytes(lc_device device) {
    return lc_pool_memory(device).live + lc_borrowed_bytes(device);
}

static int64_t count_live_arrays(const look *at) {
    int64_t count = 0;
    for (lc_device device = 0; device < LC_MAX_DEVICES; device++) {
        if (is_in_use(at, device)) count += lc_pool_memory(device).blocks;
    }
    return count;
}

// lua_gc with Lua's default sizes, whose types and number depend on its version.
static int control_collector(lua_State *L, int what) {
#if LUA_VERSION_NUM >= 505
    // Once its heap has grown, a generational collector takes incremental steps, even after a full
    // collection. Entering the mode afresh is a full collection too, and ends that.
    if (what == LUA_GCCOLLECT && lua_gc(L, LUA_GCINC) == LUA_GCGEN) return lua_gc(L, LUA_GCGEN);
    return lua_gc(L, what, (size_t)0);
#else
    return lua_gc(L, what, 0, 0, 0);
#endif
}

// Runs the collector, and returns what lua_gc does.
static int run_timed(const look *at, int what, lcb_collection *record) {
    LC_SPAN(span, at->context, LC_PHASE_ALLOCATION, LC_CPU, .cost.name = "collect garbage");
    const double start = lc_now();
    const int answer = control_collector(at->L, what);
    if (at->self->after_collection) at->self->after_collection(at->L, what != LUA_GCSTEP);
    record->ended = lc_now();
    record->cost = record->ended - start;
    return answer;
}

static bool is_affordable(const lcb_collection *last) {
    return lc_now() - last->ended >= PAUSE_PER_COST * last->cost;
}

static double full_collection_seconds(const lcb_collector *self) {
    return (double)self->heap / HEAP_BYTES_A_SECOND;
}

// A shorter stride that proves wrong costs a full collection at most. Each one that does makes us
// more patient, but only until that cost is small beside the time that has passed.
static bool is_time_to_shorten(const lcb_collector *self) {
    const lcb_stride *stride = &self->stride;
    const double waited = self->step.ended - stride->changed;
    const bool is_cheap = waited >= 2 * PAUSE_PER_COST * full_collection_seconds(self);
    return stride->quiet_steps >= 2 << (is_cheap ? 0 : 2 * stride->failed_tries);
}

// Lengthens the stride by what a step has newly failed to free, and shortens it again while steps
// free everything.
static void adapt_stride(lcb_collector *self, int64_t surviving) {
    lcb_stride *stride = &self->stride;
    stride->quiet_steps++;
    if (surviving > stride->surviving) {
        stride->failed_tries += stride->is_trying && stride->failed_tries < MOST_FAILED_TRIES;
        stride->is_trying = false;
        stride->length += surviving - stride->surviving;
        stride->surviving = surviving;
    } else if (is_time_to_shorten(self)) {
        stride->is_trying = true;
        stride->length = lc_min(stride->length, self->objects - self->objects_at_step) / 2;
    } else {
        return;
    }
    stride->quiet_steps = 0;
    stride->changed = self->step.ended;
}

// Leaves in the last step's cost only what fewer steps would save. One that lost its core says
// nothing of the next, nor do the two that Lua makes full collections after its heap has grown.
static void discount_step(lcb_collector *self) {
    const int64_t objects = self->objects - self->objects_at_step;
    const double cost = self->step.cost - FINALIZING_SECONDS * (double)objects;
    self->step.cost = fmin(cost, fmin(self->earlier_step_costs[0], self->earlier_step_costs[1]));
    self->earlier_step_costs[1] = self->earlier_step_costs[0];
    self->earlier_step_costs[0] = cost;
}

// Pushes a weak table whose one value is new garbage.
static void push_bait(lua_State *L) {
    luaL_checkstack(L, 3, NULL);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, BAIT_TABLE);
    lua_pushliteral(L, "v");
    lua_setfield(L, -2, "__mode");
    lua_pushvalue(L, -1);
    lua_setmetatable(L, -2);
    lua_newtable(L);
    lua_rawseti(L, -2, 1);
}

// Lua cannot be asked its mode, but a generational step frees all new garbage. An incremental one
// frees nothing of a large heap. It only starts another cycle, which Lua then pays for.
static bool step_frees_new_garbage(const look *at) {
    push_bait(at->L);
    run_timed(at, LUA_GCSTEP, &at->self->step);
    const bool is_freed = lua_rawgeti(at->L, -1, 1) == LUA_TNIL;
    lua_pop(at->L, 2);
    return is_freed;
}

static void step(const look *at) {
    lcb_collector *self = at->self;
    if (self->heap < LARGE_HEAP) {
        run_timed(at, LUA_GCSTEP, &self->step);
    } else {
        self->steps_are_futile = !step_frees_new_garbage(at);
    }
    if (!self->steps_are_futile) self->arrays_at_probe = at->context->counters.allocated;
    discount_step(self);
    adapt_stride(self, count_live_arrays(at));
    self->allocated_at_step = allocated_bytes(at);
    self->objects_at_step = self->objects;
}

static void note_full_collection(const look *at) {
    lcb_collector *self = at->self;
    self->missed_at_full = at->context->counters.missed;
    self->allocated_at_step = allocated_bytes(at);
    self->objects_at_step = self->objects;
    self->heap = heap_bytes(at->L);
    self->heap_floor = self->heap;
    self->steps_are_futile = false;
    self->stride.surviving = count_live_arrays(at);
    for (lc_device device = 0; device < LC_MAX_DEVICES; device++) {
        if (is_in_use(at, device)) self->floors[device] = live_bytes(device);
    }
}

static void collect_fully(const look *at) {
    run_timed(at, LUA_GCCOLLECT, &at->self->full);
    note_full_collection(at);
}

void lcb_collect_fully(lua_State *L, lcb_collector *self, lc_context *context) {
    collect_fully(&(look){L, self, context});
}

// The share of the time that a full collection for each LEAST_LIMIT of garbage would take.
static double full_collections_share(const lcb_collector *self) {
    return self->rate / LEAST_LIMIT * full_collection_seconds(self);
}

static void restore_mode(const look *at) {
    control_collector(at->L, LUA_GCINC);
    at->self->changed_mode = false;
}

static int64_t all_live_bytes(const look *at) {
    int64_t bytes = 0;
    for (lc_device device = 0; device < LC_MAX_DEVICES; device++) {
        if (is_in_use(at, device)) bytes += live_bytes(device);
    }
    return bytes;
}

static bool may_change_mode(const lcb_collector *self) {
    const bool fulls_are_dear = full_collections_share(self) > 1.0 / PAUSE_PER_COST;
    return self->heap >= LARGE_HEAP && fulls_are_dear && !getenv("LUACUDA_KEEP_GC_MODE");
}

// Makes an incremental collector generational, which takes a full collection, and leaves it so if
// that finds garbage. False if it was generational already.
static bool change_mode(const look *at) {
    lcb_collector *self = at->self;
    const int64_t before = all_live_bytes(at);
    int64_t growth = before;
    for (lc_device device = 0; device < LC_MAX_DEVICES; device++) growth -= self->floors[device];
    self->arrays_at_probe = at->context->counters.allocated;
    self->steps_are_futile = false;
    lcb_collection change;
    if (run_timed(at, LUA_GCGEN, &change) == LUA_GCGEN) return false;
    self->full = change;
    self->changed_mode = true;
    note_full_collection(at);
    if (before - all_live_bytes(at) >= growth / 8) return true;
    restore_mode(at);
    self->arrays_at_probe += before; // the arrays are in use, so let them double first
    return true;
}

static void measure_rate(const look *at) {
    lcb_collector *self = at->self;
    const int64_t bytes = allocated_bytes(at) - self->allocated_at_rating;
    const double seconds = lc_now() - self->rated;
    if (bytes < BYTES_BETWEEN_RATINGS && seconds < 1) return;
    self->rate = (double)bytes / seconds;
    self->rated += seconds;
    self->allocated_at_rating += bytes;
}

// Whether Lua's own heap has grown by half while we were looking. Lua lets objects with finalizers
// pile up, and in generational mode our steps keep it from starting a major collection.
static bool has_heap_grown(lcb_collector *self, int64_t heap) {
    const bool grew_unseen = heap - self->heap > self->heap_floor / 2;
    if (grew_unseen || heap < self->heap_floor) self->heap_floor = heap;
    self->heap = heap;
    return heap - self->heap_floor > lc_max(self->heap_floor / 2, 4 * LARGE_HEAP);
}

// The garbage that costs about as much, in fresh memory, as the full collection that frees it.
static int64_t slack_bytes(const lcb_collector *self) { return SLACK_PER_HEAP * self->heap; }

static bool pools_keep_missing(const look *at) {
    const int64_t missed = at->context->counters.missed - at->self->missed_at_full;
    return missed >= lc_max(MISSED_BEFORE_FULL, slack_bytes(at->self));
}

// What more the device can hold.
static int64_t room_on(const lcb_collector *self, lc_device device) {
    const int64_t taken = lc_pool_memory(device).live + (device == LC_CPU ? self->heap : 0);
    return lc_pool_limit(device) - taken;
}

static int64_t slack_on(const lcb_collector *self, lc_device device) {
    return lc_min(slack_bytes(self), room_on(self, device) / 4);
}

// For live memory that is over its limit, and that a step has not brought down.
static void free_old_garbage(const look *at, lc_device device) {
    const lcb_collector *self = at->self;
    if (may_change_mode(self) && change_mode(at)) return;
    const int64_t growth = live_bytes(device) - self->floors[device];
    if (growth > slack_on(self, device)) collect_fully(at);
}

static void keep_under_limit(const look *at, lc_device device) {
    lcb_collector *self = at->self;
    const int64_t limit = lc_max(self->limits[device], LEAST_LIMIT);
    int64_t live = live_bytes(device);
    if (live > limit) {
        step(at);
        if (live_bytes(device) > limit / 4 * 3) free_old_garbage(at, device);
        live = live_bytes(device);
        self->limits[device] = live + lc_max(live, slack_on(self, device));
    }
    self->floors[device] = lc_min(self->floors[device], live);
    const int64_t after_a_fall = 4 * live + slack_bytes(self);
    self->limits[device] = lc_min(self->limits[device], after_a_fall);
}

static void collect_without_steps(const look *at) {
    const int64_t waiting = at->context->counters.allocated - at->self->arrays_at_probe;
    if (waiting >= BYTES_BETWEEN_RATINGS && may_change_mode(at->self)) change_mode(at);
}

static bool is_step_due(const look *at) {
    const lcb_collector *self = at->self;
    if (!is_affordable(&self->step)) return false;
    if (self->objects - self->objects_at_step >= self->stride.length) return true;
    // Under a small heap, a full collection costs less than holding large temporaries would.
    const int64_t allocated = allocated_bytes(at) - self->allocated_at_step;
    return self->heap < LARGE_HEAP && allocated >= LEAST_LIMIT / 8;
}

void lcb_relieve_memory(lua_State *L, lcb_collector *self, lc_context *context) {
    const look at = {L, self, context};
    self->objects++;
    if (allocated_bytes(&at) - self->allocated_at_look < BYTES_BETWEEN_LOOKS) return;
    self->allocated_at_look = allocated_bytes(&at);
    if (lua_gc(L, LUA_GCISRUNNING) != 1) return; // stopped by the script, or inside a finalizer
    measure_rate(&at);
    const bool has_calmed = full_collections_share(self) < 0.25 / PAUSE_PER_COST;
    if (self->changed_mode && has_calmed) restore_mode(&at);
    if (has_heap_grown(self, heap_bytes(L)) ||
        (pools_keep_missing(&at) && is_affordable(&self->full))) {
        collect_fully(&at);
    } else if (self->steps_are_futile && self->heap >= LARGE_HEAP) {
        collect_without_steps(&at);
    } else if (is_step_due(&at)) {
        step(&at);
    }
    for (lc_device device = 0; context->allocated_on >> device; device++) {
        if (is_in_use(&at, device)) keep_under_limit(&at, device);
    }
}
