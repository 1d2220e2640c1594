// Views as index arithmetic. A walk is how some axes step through a storage. Following one into the
// node that wrote those elements gives the walks through that node's operands.
#pragma once

#include "ops/compile/node.h"

// Some axes, the fastest first.
typedef struct {
    int ndim;
    int64_t extents[LC_MAX_DIMS];
} lc_space;

typedef struct {
    int64_t offset;               // in bytes
    int64_t strides[LC_MAX_DIMS]; // in bytes; 0 beyond the space's axes
    int64_t dtype;
} lc_walk;

bool lc_walks_equal(const lc_walk *a, const lc_walk *b);
// A bit for each axis along which the walk moves.
unsigned lc_moving_axes(const lc_walk *walk);
// The product of the extents of some axes, a bit each.
int64_t lc_space_size(const lc_space *space, unsigned axes);

lc_space lc_node_space(const lc_node *node);
// An operand's walk over the node's own axes.
lc_walk lc_operand_walk(const lc_node *node, int operand);

// A node's kept axes in the order of its result's strides, which are positive, and joined where
// they can be. Strides are in bytes.
typedef struct {
    lc_layout layout;
    int64_t offsets[LC_MAX_OPERANDS];
} lc_outline;

void lc_outline_node(const lc_node *node, lc_outline *outline);

// Sets a walk for each operand, at the first of any reduced elements. False unless the node writes
// every element of `walk`, in steps along its own axes. A walk through the real or imaginary parts
// of a complex result is followed too, and `walks[0]` is then through the whole numbers.
bool lc_follow(const lc_node *node, const lc_outline *outline, const lc_space *space,
               const lc_walk *walk, lc_walk walks[LC_MAX_OPERANDS]);

// Moves a reduction's operand to its reduced element `term`.
lc_walk lc_walk_of_term(const lc_node *node, int operand, const lc_walk *first, int64_t term);
// Makes a reduction's operand step through the reduced elements along `axes`, a bit each.
lc_walk lc_walk_of_terms(const lc_node *node, int operand, const lc_walk *first, unsigned axes);
int64_t lc_count_terms(const lc_node *node);
