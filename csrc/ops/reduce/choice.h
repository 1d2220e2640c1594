// Reductions that choose one of their terms: min, max, their positions, any and all. On the CPU
// each is a search for the greatest key, a signed integer as wide as an element, so none widens its
// terms and all of one width share their loops.
#pragma once

#include "ops/reduce/reduce.h"

// How elements' bits become keys. Each field is cut to the keys' width.
typedef struct {
    int64_t mask, flip; // an integer's key is (bits & mask) ^ flip
    int64_t offset;     // a float's is its place in order less this, which wraps -NaN to the top
    int64_t enough;     // once a key has reached this, no later term matters
    int64_t low_zero;   // the lesser of the keys of a float's two zeros
} lc_key_rule;

// The best so far of some neighbouring results.
typedef struct {
    void *keys;
    int64_t *positions; // from 1; NULL if they are not wanted
} lc_choices;

// `across` takes at most this many rows, and for positions at most LC_CHUNK columns.
enum { LC_MOST_ROWS_ACROSS = 64 };

// Rows of contiguous elements.
typedef struct {
    const void *data;
    int64_t rows, columns, row_stride;
    int64_t position; // of the first term, from 1
} lc_term_block;

// It returns whether all of the choices are settled.
typedef bool lc_choice_loop(const lc_key_rule *rule, lc_choices best, const lc_term_block *block);

typedef struct {
    // Sets `count` choices to that of no terms, of which the first would be at `position`.
    void (*start)(lc_choices best, int64_t count, int64_t position);
    lc_choice_loop *along;  // a row has terms of one result
    lc_choice_loop *across; // a row has one term of each
    // Takes the choices among later terms where they are better.
    void (*join)(lc_choices best, lc_choices later, int64_t count);
    // Turns keys back into elements, in place.
    void (*finish)(const lc_key_rule *rule, void *keys, int64_t count);
} lc_choice_loops;

typedef struct {
    const lc_choice_loops *integers[4], *floats[4]; // [log2 of the element's size]
} lc_choice_table;

LC_DECLARE_LOOPS(lc_choice_table, lc_choice_loop_table)

bool lc_is_choice(const lc_reduce_job *job);
lc_status lc_cpu_choose(lc_context *context, const lc_reduce_job *job);
// The same for one result from one contiguous run.
void lc_choose_at_once(const lc_reduce_job *job);
