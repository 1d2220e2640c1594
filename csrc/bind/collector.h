// What the module remembers in order to run Lua's collector at the right times.
#pragma once

#include "core/context.h"

#include <lua.h>

// When the collector last ran at our request, and what that cost.
typedef struct {
    double ended, cost;
} lcb_collection;

// How much is allocated between two steps.
typedef struct {
    int64_t bytes;
    int64_t surviving; // the most array memory that a step has left since the last full collection
    int quiet_steps;   // in a row, that left no more than that
    int patience;      // how many of those come before a shorter stride is tried
} lcb_stride;

typedef struct {
    int64_t object_bytes, object_bytes_at_step; // of all the userdata made so far
    int64_t allocated_at_look, allocated_at_step, missed_at_full;
    int64_t heap, heap_floor; // Lua's own bytes: at the last look, and the least since a full one
    int64_t floors[LC_MAX_DEVICES]; // the same for arrays
    int64_t limits[LC_MAX_DEVICES]; // live bytes past which to collect
    int64_t allocated_at_rating;
    double rated, rate; // when allocation was last measured, and its bytes a second
    bool changed_mode;  // from incremental to generational
    int64_t dear_steps; // in a row
    lcb_stride stride;
    lcb_collection step, full;
} lcb_collector;

// Comes before each new userdata. Runs the collector if enough has been allocated to call for it.
void lcb_relieve_memory(lua_State *L, lcb_collector *self, lc_context *context);
void lcb_collect_fully(lua_State *L, lcb_collector *self, lc_context *context);
