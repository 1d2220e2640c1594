// The operations that a compiled function has made and that have not run, in their order.
//
// An array that one of them makes is deferred: it has a shape and no memory. Its buffer is
// lc_placeholder, and its address, which nothing may follow, holds the number of its storage and
// an offset. Views and tests for overlap therefore work on it as on any array.
#pragma once

#include "base/list.h"
#include "ops/compile/node.h"
#include "runtime/context.h"

// A block of memory that nodes read or write, or that they will if it is ever allocated.
typedef struct {
    lc_buffer *buffer;  // a reference; NULL until there is memory
    const void *holder; // the Lua object of a deferred array, for as long as it may live
    lc_node *last_write;
    int64_t bytes;
    int64_t source_size; // of a deferred one: the elements of the largest array that it comes from
    lc_device device;
    int32_t readers; // how many operands of nodes it is, results apart
    bool is_in_use, is_written;
    bool is_wanted;    // the next run must leave it in memory
    bool was_computed; // by a run that did not keep it

    // Each holds for the pass over the tape whose number is in `pass`.
    uint64_t pass;
    bool is_needed_again;
    int32_t place;         // among a run's storages
    int64_t anchor;        // the offset that a run's key measures the others from
    lc_access overwritten; // by later nodes
} lc_storage;

typedef struct lc_tape {
    lc_node *first, *last, *spare;
    int64_t node_count;
    int64_t fresh_count;               // nodes since the last run
    int64_t write_count, wanted_count; // the second may be too high
    LC_LIST(lc_storage) storages;
    int32_t first_unused; // no storage before it is free
    uint64_t pass;
    lc_deferral deferral;
    bool has_aliases;

    // Work that is too small to gain from being put off; see `is_paused` in the context.
    int petty_runs; // in a row
    int single_fills;

    // The memory that only a run can let go, in blocks and in bytes.
    int64_t held_blocks, held_bytes;
    int64_t opened_at; // the context's count of allocated bytes

    // A reduction whose value Lua is waiting for goes straight to this address.
    int32_t delivered;
    char *destination;

    bool rehearses_for_gpu; // new plans are compiled for one too, which specs can do with none
    struct lc_plans *plans;
    lc_holding holding;
} lc_tape;

enum { LC_OFFSET_BITS = 44, LC_STORAGE_BITS = 17 };
#define LC_DEFERRED_BASE ((uintptr_t)1 << 62)

static inline bool lc_is_deferred(const lc_array *array) {
    return array->buffer == &lc_placeholder;
}

// A view that is empty may point a little outside its storage, so addresses start in the middle.
static inline char *lc_deferred_address(int32_t storage) {
    const uintptr_t middle = (uintptr_t)1 << (LC_OFFSET_BITS - 1);
    return (char *)(LC_DEFERRED_BASE + ((uintptr_t)storage << LC_OFFSET_BITS) + middle);
}

static inline int32_t lc_deferred_storage(const lc_array *array) {
    return (int32_t)(((uintptr_t)array->data - LC_DEFERRED_BASE) >> LC_OFFSET_BITS);
}

// Moves a deferred array to the memory that its storage has been given.
static inline void lc_rebase(lc_array *array, lc_buffer *buffer) {
    const char *start = lc_deferred_address(lc_deferred_storage(array));
    array->data = buffer->data + ((intptr_t)array->data - (intptr_t)start);
    array->buffer = buffer;
}

// Makes the context's tape, if it has none. It lasts as long as the context.
lc_status lc_open_tape(lc_context *context);
// Forgets all nodes and storages.
void lc_clear_tape(lc_tape *tape);
// Drops the nodes and the memory that no write needs, and no array with a holder.
void lc_sweep_tape(lc_tape *tape);

// Gives a storage with no memory, or LC_NO_STORAGE if there can be no more.
int32_t lc_new_storage(lc_tape *tape, lc_device device, int64_t bytes);
// LC_NO_STORAGE if the tape does not know the buffer.
static inline int32_t lc_find_storage(const lc_buffer *buffer) { return buffer->place_on_tape - 1; }
// Takes over a reference to the buffer.
void lc_give_memory(lc_tape *tape, int32_t storage, lc_buffer *buffer);
// Whether the tape has another buffer for some of the same memory, as a host program may lend.
bool lc_has_alias(const lc_tape *tape, const lc_buffer *buffer);

// A node that is in no list yet; NULL if there is no memory. Only linking it keeps it.
lc_node *lc_blank_node(lc_tape *tape);
// Puts the last blank node after `earlier`, or for NULL first.
void lc_link_node(lc_tape *tape, lc_node *earlier);
void lc_drop_node(lc_tape *tape, lc_node *node);

static inline void lc_want_storage(lc_tape *tape, lc_storage *storage) {
    if (storage->buffer || storage->is_wanted) return;
    storage->is_wanted = true;
    tape->wanted_count++;
}

static inline lc_storage *lc_storage_of(const lc_tape *tape, const lc_node *node, int operand) {
    return &tape->storages.items[node->operands[operand].storage];
}
