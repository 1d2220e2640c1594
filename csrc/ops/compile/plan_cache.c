// Finds the plan for some nodes, and runs it. Every call of a compiled function comes through here.
#include "ops/compile/plan.h"
#include "runtime/graph.h"

#include <stdio.h>
#include <string.h>

enum { MOST_PLANS = 256, MOST_BYTES = 32 << 20, WORDS_A_NODE = 64, ALIGNMENT = 16 };

typedef struct entry {
    struct entry *next; // used less recently
    uint64_t digest;
    int64_t length, bytes;
    lc_plan plan;
    uint64_t key[];
} entry;

// One of a run's storages.
typedef struct {
    int32_t on_tape;
    lc_buffer *buffer;
    char *anchor;
} place;

typedef struct lc_plans {
    entry *entries;
    int64_t count, bytes;
    bool lacks_compiler, has_notice;
    char notice[256];

    // The run in progress. Each has room for the longest so far.
    int64_t room; // in nodes
    uint64_t *key;
    const lc_node **nodes;
    place *places;
    lc_buffer **slots;
    int64_t length;
    int node_count, place_count;
} lc_plans;

lc_plans *lc_new_plans(void) { return calloc(1, sizeof(lc_plans)); }

static void free_room(lc_plans *self) {
    free(self->key);
    free(self->nodes);
    free(self->places);
    free(self->slots);
    self->room = 0;
}

static void evict(lc_plans *self, entry **link) {
    entry *old = *link;
    *link = old->next;
    self->count--;
    self->bytes -= old->bytes;
    lc_free_plan(&old->plan);
    free(old);
}

void lc_free_plans(lc_plans *plans) {
    while (plans->entries) evict(plans, &plans->entries);
    free_room(plans);
    free(plans);
}

void lc_count_plans(const lc_plans *plans, int64_t *count, int64_t *bytes) {
    *count = plans->count;
    *bytes = plans->bytes;
}

const char *lc_take_notice(lc_plans *plans) {
    if (!plans->has_notice) return NULL;
    plans->has_notice = false;
    return plans->notice;
}

static lc_status make_room(lc_plans *self, int64_t nodes) {
    if (nodes <= self->room) return LC_OK;
    free_room(self);
    const size_t room = 2 * (size_t)nodes;
    self->key = malloc(room * WORDS_A_NODE * sizeof *self->key);
    self->nodes = malloc(room * sizeof *self->nodes);
    self->places = calloc(room * LC_MAX_OPERANDS, sizeof *self->places);
    self->slots = malloc(room * sizeof *self->slots);
    if (!self->key || !self->nodes || !self->places || !self->slots) return LC_NO_HOST_MEMORY;
    self->room = (int64_t)room;
    return LC_OK;
}

static lc_batch_storage describe(const lc_storage *storage) {
    if (!storage->buffer) {
        return (lc_batch_storage){storage->device, false, storage->is_wanted, storage->bytes, 0};
    }
    const uintptr_t anchor = (uintptr_t)storage->buffer->data + (uintptr_t)storage->anchor;
    return (lc_batch_storage){storage->device, true, .misalignment = (int)(anchor % ALIGNMENT)};
}

// Numbers a storage at its first mention, and gives its word of the key.
static uint64_t introduce(lc_tape *tape, const lc_reference *first) {
    lc_plans *self = tape->plans;
    lc_storage *storage = &tape->storages.items[first->storage];
    storage->pass = tape->pass;
    storage->place = self->place_count;
    storage->anchor = storage->buffer ? first->offset : 0;
    char *anchor = storage->buffer ? storage->buffer->data + first->offset : NULL;
    self->places[self->place_count++] = (place){first->storage, storage->buffer, anchor};
    const lc_batch_storage facts = describe(storage);
    const uint64_t flags = facts.has_memory | facts.is_wanted << 1 | facts.misalignment << 2;
    return (uint64_t)facts.bytes << 16 | (uint64_t)facts.device << 8 | flags;
}

// Writes a node's words of the key, and returns where they end.
static uint64_t *write_key(lc_tape *tape, const lc_node *node, uint64_t *key) {
    const int count = node->head.count;
    memcpy(key++, &node->head, sizeof node->head);
    for (int i = 0; i < count; i++) {
        const lc_reference *operand = &node->operands[i];
        if (operand->storage == LC_NO_STORAGE) {
            *key++ = ~(uint64_t)operand->dtype;
            continue;
        }
        const lc_storage *storage = lc_storage_of(tape, node, i);
        if (storage->pass != tape->pass) *key++ = introduce(tape, operand);
        *key++ = (uint64_t)storage->place << 8 | (uint64_t)operand->dtype;
        *key++ = (uint64_t)(operand->offset - storage->anchor);
    }
    for (const lc_axis *axis = node->axes; axis < node->axes + node->head.ndim; axis++) {
        *key++ = (uint64_t)axis->extent;
        for (int i = 0; i < count; i++) *key++ = (uint64_t)axis->strides[i];
    }
    if (node->head.kind != LC_NODE_TAKE) return key;
    for (int i = 0; i <= LC_NUMBER_SOURCE_SIZE; i++) *key++ = node->numbers[i];
    return key;
}

static void gather(lc_tape *tape, const lc_selection *nodes) {
    lc_plans *self = tape->plans;
    uint64_t *key = self->key;
    self->node_count = 0;
    self->place_count = 0;
    tape->pass++;
    *key++ = nodes->is_unfused;
    for (const lc_node *node = nodes->first; node != nodes->limit; node = node->next) {
        if (!node->is_needed) continue;
        self->nodes[self->node_count++] = node;
        key = write_key(tape, node, key);
    }
    self->length = key - self->key;
}

// It only spares most comparisons of whole keys, so it is made cheap.
static uint64_t digest_key(const lc_plans *self) {
    uint64_t digest = 0;
    for (int64_t i = 0; i < self->length; i++) digest += self->key[i] * (uint64_t)(2 * i + 1);
    return digest;
}

static entry *look_up(lc_plans *self, uint64_t digest) {
    for (entry **link = &self->entries; *link; link = &(*link)->next) {
        entry *known = *link;
        if (known->digest != digest || known->length != self->length) continue;
        if (memcmp(known->key, self->key, (size_t)self->length * sizeof *self->key) != 0) continue;
        *link = known->next;
        known->next = self->entries;
        self->entries = known;
        return known;
    }
    return NULL;
}

static lc_status make_batch(const lc_tape *tape, lc_batch *batch) {
    const lc_plans *self = tape->plans;
    batch->node_count = self->node_count;
    batch->storage_count = self->place_count;
    batch->nodes = malloc((size_t)lc_max(self->node_count, 1) * sizeof *batch->nodes);
    batch->storages = malloc((size_t)lc_max(self->place_count, 1) * sizeof *batch->storages);
    if (!batch->nodes || !batch->storages) return LC_NO_HOST_MEMORY;
    for (int i = 0; i < self->place_count; i++) {
        batch->storages[i] = describe(&tape->storages.items[self->places[i].on_tape]);
    }
    for (int i = 0; i < self->node_count; i++) {
        lc_node *node = &batch->nodes[i];
        *node = *self->nodes[i];
        node->previous = i > 0 ? node - 1 : NULL;
        for (int operand = 0; operand < node->head.count; operand++) {
            if (!lc_is_array_operand(node, operand)) continue;
            const lc_storage *storage = lc_storage_of(tape, node, operand);
            node->operands[operand].storage = storage->place;
            node->operands[operand].offset -= storage->anchor;
        }
    }
    return LC_OK;
}

static lc_status plan_gathered(lc_context *context, bool is_unfused, lc_plan *plan) {
    lc_plans *self = context->tape->plans;
    const uint32_t unfused = is_unfused ? UINT32_MAX : (uint32_t)self->lacks_compiler << LC_CPU;
    lc_batch batch = {0};
    lc_status status = make_batch(context->tape, &batch);
    if (status == LC_OK) status = lc_make_plan(context, &batch, unfused, plan);
    free(batch.nodes);
    free(batch.storages);
    if (status != LC_UNAVAILABLE || self->lacks_compiler) return status;
    self->lacks_compiler = true;
    self->has_notice = true;
    snprintf(self->notice, sizeof self->notice, "%.255s", lc_message());
    return plan_gathered(context, is_unfused, plan);
}

static int64_t plan_bytes(const lc_plan *plan) {
    int64_t bytes = 0;
    for (const lc_step *step = plan->steps.items; step < plan->steps.items + plan->steps.count;
         step++) {
        bytes += (int64_t)(sizeof *step + step->type->size);
        bytes += step->patches.capacity * (int64_t)sizeof(lc_patch);
        bytes += step->touches.capacity * (int64_t)sizeof(lc_touch);
    }
    return bytes;
}

static lc_status add_entry(lc_context *context, bool is_unfused, uint64_t digest, entry **added) {
    lc_plans *self = context->tape->plans;
    const size_t key_bytes = (size_t)self->length * sizeof *self->key;
    entry *made = malloc(sizeof *made + key_bytes);
    if (!made) return LC_NO_HOST_MEMORY;
    *made = (entry){self->entries, digest, .length = self->length};
    memcpy(made->key, self->key, key_bytes);
    const lc_status status = plan_gathered(context, is_unfused, &made->plan);
    if (status != LC_OK) {
        free(made);
        return status;
    }
    made->bytes = (int64_t)key_bytes + plan_bytes(&made->plan);
    self->entries = made;
    self->count++;
    self->bytes += made->bytes;
    while (made->next && (self->count > MOST_PLANS || self->bytes > MOST_BYTES)) {
        entry **oldest = &made->next;
        while ((*oldest)->next) oldest = &(*oldest)->next;
        evict(self, oldest);
    }
    *added = made;
    return LC_OK;
}

// Fills `slots`. One that Lua's slot for a value stands in for is left NULL.
static lc_status take_memory(lc_context *context, const lc_plan *plan) {
    const lc_tape *tape = context->tape;
    lc_plans *self = tape->plans;
    for (int64_t i = 0; i < plan->slots.count; i++) self->slots[i] = NULL;
    for (int64_t i = 0; i < plan->slots.count; i++) {
        const lc_slot *slot = &plan->slots.items[i];
        const bool is_temporary = slot->owner == LC_NO_STORAGE;
        if (!is_temporary && self->places[slot->owner].on_tape == tape->delivered) continue;
        if (is_temporary && context->recording) {
            LC_TRY(lc_graph_temporary(context, slot->device, slot->bytes, self->slots, i));
        } else {
            LC_TRY(lc_context_allocate(context, slot->device, slot->bytes, LC_PIN_ON_TRANSFER,
                                       &self->slots[i]));
        }
    }
    for (int i = 0; i < self->place_count; i++) {
        if (plan->slot_of[i] == LC_NO_STORAGE) continue;
        place *own = &self->places[i];
        own->buffer = self->slots[plan->slot_of[i]];
        own->anchor = own->buffer ? own->buffer->data : tape->destination;
    }
    return LC_OK;
}

static void patch_job(const lc_plans *self, const lc_step *step) {
    for (int64_t i = 0; i < step->patches.count; i++) {
        const lc_patch *patch = &step->patches.items[i];
        const uint64_t word = patch->is_address
                                  ? (uintptr_t)self->places[patch->source].anchor + patch->detail
                                  : self->nodes[patch->source]->numbers[patch->detail];
        memcpy((char *)step->job + patch->at, &word, sizeof word);
    }
}

static lc_status submit(lc_context *context, const lc_step *step, const char *why) {
    const lc_plans *self = context->tape->plans;
    lc_array spans[LC_MOST_TOUCHES];
    const lc_array *arrays[LC_MOST_TOUCHES];
    lc_command command = {step->type, step->device, step->job, .arrays = arrays};
    for (int64_t i = 0; i < step->touches.count; i++) {
        const lc_touch *touch = &step->touches.items[i];
        const place *own = &self->places[touch->storage];
        if (!own->buffer) continue;
        lc_array *span = &spans[command.array_count];
        span->buffer = own->buffer;
        span->data = own->anchor + touch->access.begin;
        span->dtype = LC_UINT8;
        span->device = step->device;
        span->shape.ndim = 1;
        span->shape.extents[0] = touch->access.end - touch->access.begin;
        span->strides[0] = 1;
        command.written |= (uint64_t)touch->access.writes << command.array_count;
        arrays[command.array_count++] = span;
    }
    patch_job(self, step);
    context->remark = (lc_remark){step->operations, step->ending ? step->ending : why};
    const lc_status status = lc_submit(context, &command);
    context->remark = (lc_remark){0};
    return status;
}

static lc_status run_plan(lc_context *context, const lc_plan *plan, const char *why,
                          bool *has_started) {
    lc_tape *tape = context->tape;
    lc_plans *self = tape->plans;
    lc_status status = take_memory(context, plan);
    for (int64_t i = 0; i < plan->steps.count && status == LC_OK; i++) {
        *has_started = true;
        status = submit(context, &plan->steps.items[i], why);
    }
    for (int64_t i = 0; i < plan->slots.count; i++) {
        const int32_t owner = plan->slots.items[i].owner;
        if (status == LC_OK && owner != LC_NO_STORAGE && self->slots[i]) {
            lc_give_memory(tape, self->places[owner].on_tape, self->slots[i]);
        } else {
            lc_buffer_drop(&self->slots[i]);
        }
    }
    return status;
}

lc_status lc_run_planned(lc_context *context, const lc_selection *nodes, bool *has_started) {
    lc_tape *tape = context->tape;
    LC_TRY(make_room(tape->plans, tape->node_count));
    gather(tape, nodes);
    const uint64_t digest = digest_key(tape->plans);
    entry *found = look_up(tape->plans, digest);
    if (!found) LC_TRY(add_entry(context, nodes->is_unfused, digest, &found));
    return run_plan(context, &found->plan, nodes->why, has_started);
}
