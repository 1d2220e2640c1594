// Plans: the jobs that do some nodes. A plan is found by all that is in those nodes but their
// addresses and numbers, and a run writes those into its jobs.
#pragma once

#include "ops/compile/tape.h"

// The nodes from `first` on that are marked as needed.
typedef struct {
    lc_node *first;
    const lc_node *limit;
    bool is_unfused;
    const char *why; // its wanted storages are
} lc_selection;

// Gives the wanted storages memory. `has_started` is set once a job has been submitted.
lc_status lc_run_planned(lc_context *context, const lc_selection *nodes, bool *has_started);

struct lc_plans *lc_new_plans(void);
void lc_free_plans(struct lc_plans *plans);
// How many plans are kept, and their bytes.
void lc_count_plans(const struct lc_plans *plans, int64_t *count, int64_t *bytes);
// Why the C compiler could not be used, the first time that this is asked after; else NULL.
const char *lc_take_notice(struct lc_plans *plans);

// What a plan is made from. Its nodes' storages are numbered afresh, and their offsets start from
// each one's anchor.
typedef struct {
    lc_device device;
    bool has_memory, is_wanted;
    int64_t bytes;    // if it has none
    int misalignment; // of its anchor
} lc_batch_storage;

typedef struct {
    lc_node *nodes;
    lc_batch_storage *storages;
    int node_count, storage_count;
} lc_batch;

// Eight bytes of a job that each run sets: to an address in a storage, or to a node's number.
typedef struct {
    int32_t at;
    int32_t source; // the storage or the node
    int64_t detail; // the offset, or the number's place
    bool is_address;
} lc_patch;

typedef struct {
    const lc_job_type *type;
    lc_device device;
    void *job;
    LC_LIST(lc_patch) patches;
    LC_LIST(lc_touch) touches;
    int operations;
    const char *ending; // why it takes in no later work; NULL if its result is wanted
} lc_step;

enum { LC_MOST_TOUCHES = 64 };

// Memory that a run takes before its first step, for one storage or for several in turn.
typedef struct {
    lc_device device;
    int64_t bytes;
    int32_t owner; // a wanted storage, or LC_NO_STORAGE
} lc_slot;

typedef struct {
    LC_LIST(lc_step) steps;
    LC_LIST(lc_slot) slots;
    int32_t *slot_of; // [storage]; LC_NO_STORAGE for one that needs none
} lc_plan;

// `unfused` has a bit for each device whose nodes are each to be a job of their own.
lc_status lc_make_plan(lc_context *context, const lc_batch *batch, uint32_t unfused, lc_plan *plan);
void lc_free_plan(lc_plan *plan);
void lc_free_step(const lc_step *step);

// Both add to a step that is being made. `field` is in its job.
lc_status lc_patch_address(lc_step *step, const void *field, int32_t storage, int64_t offset);
lc_status lc_patch_number(lc_step *step, const void *field, int node, int number);
lc_status lc_add_touch(lc_step *step, lc_touch touch);

// Fills in a step with the job that the node's own family would have submitted.
lc_status lc_plan_alone(const lc_batch *batch, int node, bool is_rescue, lc_step *step);
