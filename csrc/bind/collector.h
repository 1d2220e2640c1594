// What the module remembers in order to run Lua's collector at the right times.
#pragma once

#include "runtime/context.h"

#include <lua.h>

// When the collector last ran at our request, and what that cost.
typedef struct {
    double ended, cost;
} lcb_collection;

// How many objects are made between two steps.
typedef struct {
    int64_t length;
    int64_t surviving; // the most arrays that a step has left since the last full collection
    int quiet_steps;   // in a row, that left no more than that
    int failed_tries;  // at a shorter stride
    bool is_trying;
    double changed; // when the length last was
} lcb_stride;

typedef struct {
    int64_t objects, objects_at_step; // how many userdata have been made
    int64_t allocated_at_look, allocated_at_step, missed_at_full;
    int64_t heap, heap_floor; // Lua's own bytes: at the last look, and the least since a full one
    int64_t floors[LC_MAX_DEVICES]; // the same for arrays
    int64_t limits[LC_MAX_DEVICES]; // live bytes past which to collect
    int64_t allocated_at_rating;
    double rated, rate; // when allocation was last measured, and its bytes a second
    bool changed_mode;  // from incremental to generational
    double earlier_step_costs[2];
    bool steps_are_futile;   // the last one freed no new garbage
    int64_t arrays_at_probe; // bytes allocated when steps last worked, or the mode was last tried
    lcb_stride stride;
    lcb_collection step, full;
    void (*after_collection)(lua_State *L, bool was_full); // frees what only garbage held; or NULL
} lcb_collector;

// Comes before each new userdata. Runs the collector if enough has been allocated to call for it.
void lcb_relieve_memory(lua_State *L, lcb_collector *self, lc_context *context);
void lcb_collect_fully(lua_State *L, lcb_collector *self, lc_context *context);
