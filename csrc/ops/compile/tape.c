#include "ops/compile/tape.h"

#include "ops/compile/plan.h"

static void release_tape(lc_holding *holding) {
    lc_tape *tape = LC_HOLDER(lc_tape, holding);
    lc_let_go(holding);
    lc_clear_tape(tape);
    while (tape->spare) {
        lc_node *node = tape->spare;
        tape->spare = node->next;
        free(node);
    }
    free(tape->storages.items);
    lc_free_plans(tape->plans);
    free(tape);
}

lc_status lc_open_tape(lc_context *context) {
    if (context->tape) return LC_OK;
    lc_tape *tape = calloc(1, sizeof *tape);
    if (!tape) return LC_NO_HOST_MEMORY;
    tape->plans = lc_new_plans();
    if (!tape->plans) {
        free(tape);
        return LC_NO_HOST_MEMORY;
    }
    tape->delivered = LC_NO_STORAGE;
    lc_hold(&context->holdings, &tape->holding, release_tape);
    context->tape = tape;
    return LC_OK;
}

static void release_storage(lc_storage *storage) {
    if (storage->buffer) storage->buffer->place_on_tape = 0;
    // If its array has gone, a check may have made a record of it since.
    if (storage->buffer && storage->buffer->references == 1) lc_check_forget(storage->buffer);
    lc_buffer_drop(&storage->buffer);
    storage->is_in_use = false;
    storage->holder = NULL;
}

void lc_clear_tape(lc_tape *tape) {
    if (tape->last) {
        tape->last->next = tape->spare;
        tape->spare = tape->first;
    }
    for (int64_t i = 0; i < tape->storages.count; i++) {
        if (tape->storages.items[i].buffer) release_storage(&tape->storages.items[i]);
    }
    tape->first = NULL;
    tape->last = NULL;
    tape->node_count = 0;
    tape->fresh_count = 0;
    tape->write_count = 0;
    tape->wanted_count = 0;
    tape->petty_runs = 0;
    tape->single_fills = 0;
    tape->storages.count = 0;
    tape->first_unused = 0;
    tape->deferral.has_borrowed = false;
    tape->has_aliases = false;
    tape->held_blocks = 0;
    tape->held_bytes = 0;
}

void lc_sweep_tape(lc_tape *tape) {
    const uint64_t reached = ++tape->pass;
    for (lc_node *node = tape->last, *earlier = NULL; node; node = earlier) {
        earlier = node->previous;
        const lc_storage *result = lc_storage_of(tape, node, 0);
        const bool is_seen = result->holder || result->pass == reached || result->buffer;
        if (!is_seen) {
            lc_drop_node(tape, node);
            continue;
        }
        for (int i = 0; i < node->head.count; i++) {
            if (lc_is_array_operand(node, i)) lc_storage_of(tape, node, i)->pass = reached;
        }
    }
    for (int64_t i = 0; i < tape->storages.count; i++) {
        lc_storage *storage = &tape->storages.items[i];
        if (!storage->holder && storage->pass != reached) release_storage(storage);
    }
    tape->first_unused = 0;
}

int32_t lc_new_storage(lc_tape *tape, lc_device device, int64_t bytes) {
    int32_t number = tape->first_unused;
    while (number < tape->storages.count && tape->storages.items[number].is_in_use) number++;
    const lc_storage made = {.bytes = bytes, .device = device, .is_in_use = true};
    if (number < tape->storages.count) {
        tape->storages.items[number] = made;
    } else if (LC_APPEND(&tape->storages, made) != LC_OK) {
        return LC_NO_STORAGE;
    }
    tape->first_unused = number + 1;
    return number;
}

void lc_give_memory(lc_tape *tape, int32_t storage, lc_buffer *buffer) {
    tape->storages.items[storage].buffer = buffer;
    tape->deferral.has_borrowed = tape->deferral.has_borrowed || buffer->borrowed;
    buffer->place_on_tape = storage + 1;
}

bool lc_has_alias(const lc_tape *tape, const lc_buffer *buffer) {
    if (!buffer->borrowed && !tape->deferral.has_borrowed) return false;
    const uintptr_t start = (uintptr_t)buffer->data;
    for (int64_t i = 0; i < tape->storages.count; i++) {
        const lc_buffer *other = tape->storages.items[i].buffer;
        if (!other || other == buffer) continue;
        const uintptr_t other_start = (uintptr_t)other->data;
        if (start < other_start + other->bytes && other_start < start + buffer->bytes) return true;
    }
    return false;
}

lc_node *lc_blank_node(lc_tape *tape) {
    if (!tape->spare) tape->spare = calloc(1, sizeof *tape->spare);
    return tape->spare;
}

static void count_as_reader(const lc_tape *tape, const lc_node *node, int change) {
    for (int i = 1; i < node->head.count; i++) {
        if (lc_is_array_operand(node, i)) lc_storage_of(tape, node, i)->readers += change;
    }
}

void lc_link_node(lc_tape *tape, lc_node *earlier) {
    lc_node *node = tape->spare;
    tape->spare = node->next;
    node->previous = earlier;
    node->next = earlier ? earlier->next : tape->first;
    *(earlier ? &earlier->next : &tape->first) = node;
    *(node->next ? &node->next->previous : &tape->last) = node;
    count_as_reader(tape, node, 1);
    tape->node_count++;
    tape->write_count += node->head.is_write;
}

void lc_drop_node(lc_tape *tape, lc_node *node) {
    lc_storage *result = lc_storage_of(tape, node, 0);
    if (result->last_write == node) result->last_write = NULL;
    *(node->previous ? &node->previous->next : &tape->first) = node->next;
    *(node->next ? &node->next->previous : &tape->last) = node->previous;
    node->next = tape->spare;
    tape->spare = node;
    count_as_reader(tape, node, -1);
    tape->node_count--;
    tape->write_count -= node->head.is_write;
}
