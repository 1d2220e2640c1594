// Which nodes share a kernel.
//
// A group is a space of kept and reduced axes, with the nodes that are computed over it. A node is
// either inlined, and then computed wherever it is used, or has one group as its home, which stores
// it if anything else needs it.
#pragma once

#include "ops/compile/plan.h"
#include "ops/compile/walk.h"

enum { LC_NONE = -1 };
// An axis this short can be written out, element by element.
enum { LC_TINY = 4 };
// What computing an element costs, in simple operations.
enum { LC_LOAD_WEIGHT = 2, LC_LIGHT_WEIGHT = 6 };

// What is known of one node.
typedef struct {
    lc_outline outline;
    int producers[LC_MAX_OPERANDS]; // the node that wrote all of an operand, or LC_NONE
    int earlier_write;              // to the same storage
    bool must_store;                // something reads it from memory, now or later
    int weight;                     // of an element, with all that would be inlined in it
    int row_reduction;              // one that it comes from, with as many results; or LC_NONE

    int first_use;
    int home; // LC_NONE if it is inlined, or not needed
    bool is_stored;
    lc_walk walk; // through its result, over its home's axes
} lc_node_facts;

typedef struct {
    lc_device device;
    lc_space space;
    unsigned reduced, unrolled; // a bit an axis
    bool is_split;              // its reductions are shared out, so no loop can follow them
    bool writes_in_loop, is_full;
    int size; // how many times it computes some node
    int reductions;
    int root; // its last node
    const char *ending;
} lc_group;

// A group's need of a node's result.
typedef struct {
    int next, group;
    lc_walk walk;
    unsigned feeds; // the axes along which what is made from it varies
} lc_use;

// A group's access to memory.
typedef struct {
    int next, group;
    lc_access access;
    lc_walk walk;
    int producer; // of what is read, or LC_NONE
} lc_visit;

typedef struct {
    int size;
    uint32_t unfused; // a bit a device
} lc_group_limits;

typedef struct {
    const lc_batch *batch;
    lc_group_limits limits;
    lc_node_facts *facts;
    int *last_writes, *first_visits; // [storage]
    LC_LIST(lc_group) groups;        // the last to run comes first
    LC_LIST(lc_use) uses;
    LC_LIST(lc_visit) visits;
} lc_grouping;

// Sets the first five of each node's facts.
lc_status lc_find_edges(lc_grouping *self);
lc_status lc_form_groups(lc_grouping *self);
void lc_free_grouping(lc_grouping *self);

// A reduction of so few terms that it is done as elementwise work.
bool lc_is_tiny_reduction(const lc_node *node);
bool lc_is_loop_reduction(const lc_node *node);
// Whether a reduction has too few results to keep the device busy with one worker for each.
bool lc_needs_split(const lc_node *node, lc_device device);
// What one node alone costs an element.
int lc_node_weight(const lc_node *node);
