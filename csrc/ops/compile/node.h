// One array operation that has been put off.
#pragma once

#include "array/layout.h"
#include "array/place.h"

typedef enum { LC_NODE_MAP, LC_NODE_REDUCE, LC_NODE_RANDOM, LC_NODE_TAKE } lc_node_kind;

enum { LC_NO_STORAGE = -1 };

// Where an operand starts.
typedef struct {
    int32_t storage; // LC_NO_STORAGE for a Lua value
    int32_t dtype;
    int64_t offset; // in bytes
} lc_reference;

// Some bytes of a storage.
typedef struct {
    int32_t storage;
    lc_access access;
} lc_touch;

// What a node's numbers hold. A map has two for each input that is a Lua value.
enum { LC_NUMBER_P, LC_NUMBER_Q };
enum { LC_NUMBER_SEED, LC_NUMBER_DRAW, LC_NUMBER_LOW, LC_NUMBER_SPAN, LC_NUMBER_REJECT_BELOW };
enum { LC_NUMBER_EXTENT, LC_NUMBER_INNER, LC_NUMBER_COUNT, LC_NUMBER_SOURCE_SIZE };
enum { LC_MOST_NUMBERS = 6 };

// A take's operands. The source's strides leave out the axis that is indexed.
enum { LC_TAKE_SOURCE = 1, LC_TAKE_INDEXES };

typedef struct {
    uint8_t kind;
    uint8_t op;    // an lc_map_op, an lc_reduce_op or an lc_distribution
    uint8_t dtype; // that a map computes in
    uint8_t count; // of operands, with the result
    uint8_t ndim;
    uint8_t reduced; // a bit an axis
    uint8_t finish;
    bool may_need_rescue : 1;
    bool is_write : 1;  // it changes an array, and does not make a whole new one
    bool expands : 1;   // its result is far larger than the arrays that it comes from
    uint8_t unused : 5; // heads are compared as bytes
} lc_node_head;

_Static_assert(sizeof(lc_node_head) == sizeof(uint64_t), "it is one word of a plan's key");

typedef struct lc_node {
    struct lc_node *previous, *next;
    lc_node_head head;
    bool is_first;     // to write its storage, which has no memory yet
    bool is_needed;    // by the run that is being prepared
    bool is_read_anew; // a write whose array was then read through another view
    lc_reference operands[LC_MAX_OPERANDS]; // the result comes first
    uint64_t numbers[LC_MOST_NUMBERS];
    lc_axis axes[LC_MAX_DIMS]; // the last first, without those of extent 1
} lc_node;

static inline bool lc_is_array_operand(const lc_node *node, int operand) {
    return node->operands[operand].storage != LC_NO_STORAGE;
}

static inline bool lc_is_take_source(const lc_node *node, int operand) {
    return node->head.kind == LC_NODE_TAKE && operand == LC_TAKE_SOURCE;
}

static inline bool lc_accesses_overlap(lc_access a, lc_access b) {
    return a.begin < b.end && b.begin < a.end;
}

// The bytes of its storage that lie between an operand's lowest and highest element.
lc_access lc_node_access(const lc_node *node, int operand);
// How many different elements an operand has.
int64_t lc_node_distinct(const lc_node *node, int operand);
// Whether the operand is the same view as the other node's result.
bool lc_reads_as_written(const lc_node *node, int operand, const lc_node *writer);
// A digest of what a node and the few before it do. It recurs at the same place in each turn of a
// loop, so that a long loop can be cut into pieces that are alike.
uint32_t lc_node_signature(const lc_node *node);
const char *lc_node_name(const lc_node *node);
