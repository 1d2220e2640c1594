#include "ops/compile/record.h"

#include "ops/compile/run.h"

#include <string.h>

bool lc_defer_allocation(lc_tape *tape, lc_array *out) {
    const int64_t bytes = lc_array_bytes(out);
    if (bytes == 0 || bytes >> (LC_OFFSET_BITS - 2)) return false;
    if (tape->first_unused >> (LC_STORAGE_BITS - 1)) return false;
    const int32_t storage = lc_new_storage(tape, out->device, bytes);
    if (storage == LC_NO_STORAGE || storage >> LC_STORAGE_BITS) return false;
    out->buffer = &lc_placeholder;
    out->data = lc_deferred_address(storage);
    return true;
}

static void count_as_held(lc_tape *tape, int64_t bytes) {
    tape->held_blocks++;
    tape->held_bytes += bytes;
}

// Makes a buffer known to the tape.
static lc_status adopt(lc_tape *tape, lc_buffer *buffer, int32_t *storage) {
    tape->has_aliases = tape->has_aliases || lc_has_alias(tape, buffer);
    *storage = lc_new_storage(tape, buffer->device, buffer->bytes);
    if (*storage == LC_NO_STORAGE) return LC_NO_HOST_MEMORY;
    lc_buffer_retain(buffer);
    lc_give_memory(tape, *storage, buffer);
    const bool may_be_temporary = buffer->allocated_at >= tape->opened_at && !buffer->borrowed;
    if (may_be_temporary) count_as_held(tape, buffer->bytes);
    return LC_OK;
}

LC_INLINE lc_status refer_to(lc_tape *tape, const lc_array *array, lc_reference *reference) {
    reference->dtype = (int32_t)array->dtype;
    if (lc_is_deferred(array)) {
        reference->storage = lc_deferred_storage(array);
        const char *start = lc_deferred_address(reference->storage);
        reference->offset = (intptr_t)array->data - (intptr_t)start;
        return LC_OK;
    }
    reference->offset = array->data - array->buffer->data;
    reference->storage = lc_find_storage(array->buffer);
    if (reference->storage != LC_NO_STORAGE) return LC_OK;
    return adopt(tape, array->buffer, &reference->storage);
}

// Gives a node with its operands set, and no axes.
LC_INLINE lc_status start_node(lc_tape *tape, lc_node_head head, const lc_array *const *arrays,
                               lc_node **started) {
    lc_node *node = lc_blank_node(tape);
    if (!node) return LC_NO_HOST_MEMORY;
    node->head = head;
    node->is_needed = false;
    node->is_read_anew = false;
    for (int i = 0; i < head.count; i++) {
        if (arrays[i]) {
            LC_TRY(refer_to(tape, arrays[i], &node->operands[i]));
        } else {
            node->operands[i] = (lc_reference){.storage = LC_NO_STORAGE};
        }
    }
    *started = node;
    return LC_OK;
}

// Adds an axis slower than those so far.
static void add_axis(lc_node *node, const lc_axis *axis) {
    if (axis->extent != 1) node->axes[node->head.ndim++] = *axis;
}

// Notes that the node reads an operand. Returns the size of the largest array that that comes from.
static int64_t note_read(lc_tape *tape, const lc_node *node, int operand) {
    lc_storage *storage = lc_storage_of(tape, node, operand);
    lc_node *write = storage->last_write;
    if (write && !write->is_read_anew && !lc_reads_as_written(node, operand, write)) {
        write->is_read_anew = true; // another write will need a copy of it; see snapshots.c
        count_as_held(tape, lc_node_distinct(write, 0) * lc_dtype_size(write->operands[0].dtype));
    }
    return storage->buffer ? lc_node_distinct(node, operand) : storage->source_size;
}

// Puts a started node, whose axes are now set, at the end of the tape.
static lc_status finish_node(lc_context *context, lc_node *node) {
    enum { EXPANSION = 8 };
    lc_tape *tape = context->tape;
    const int64_t size = lc_node_distinct(node, 0);
    int64_t source_size = 0;
    for (int i = 1; i < node->head.count; i++) {
        if (lc_is_array_operand(node, i)) {
            source_size = lc_max(source_size, note_read(tape, node, i));
        }
    }
    if (source_size == 0) source_size = size;

    lc_storage *result = lc_storage_of(tape, node, 0);
    const bool fills_it = size * lc_dtype_size(node->operands[0].dtype) == result->bytes;
    node->is_first = !result->buffer && !result->is_written;
    if (!node->is_first || !fills_it) node->head.is_write = true;
    if (size / EXPANSION > source_size) node->head.expands = true;
    result->is_written = true;
    result->source_size = lc_max(result->source_size, source_size);
    if (node->head.is_write) result->last_write = node;
    lc_link_node(tape, tape->last);
    tape->fresh_count++;
    return tape->has_aliases ? lc_finish_tape(context, LC_FINISH_ALL) : LC_OK;
}

// A loop that sets an array's elements one by one would only fill the tape.
bool lc_is_worth_deferring(lc_context *context, const lc_map_job *job,
                           const lc_array *const *arrays) {
    enum { MOST_SINGLE_FILLS = 32 };
    if (job->op != LC_MAP_COPY || arrays[1] || lc_array_size(arrays[0]) > 1) return true;
    const bool is_deferred = lc_is_deferred(arrays[0]);
    if (!is_deferred && lc_find_storage(arrays[0]->buffer) == LC_NO_STORAGE) return false;
    if (arrays[0]->device == LC_CPU && context->tape->single_fills++ >= MOST_SINGLE_FILLS) {
        context->is_paused = true;
    }
    return true;
}

static void add_map_axes(lc_node *node, const lc_array *const *arrays) {
    const lc_shape *shape = &arrays[0]->shape;
    for (int back = 1; back <= shape->ndim; back++) {
        if (shape->extents[shape->ndim - back] == 1) continue;
        lc_axis *axis = &node->axes[node->head.ndim++];
        axis->extent = shape->extents[shape->ndim - back];
        for (int i = 0; i < LC_MAX_OPERANDS; i++) {
            axis->strides[i] =
                i < node->head.count && arrays[i] ? lc_broadcast_stride(arrays[i], back) : 0;
        }
    }
}

lc_status lc_defer_map(lc_context *context, const lc_map_job *job, const lc_array *const *arrays) {
    const lc_node_head head = {LC_NODE_MAP, (uint8_t)job->op, (uint8_t)job->dtype,
                               .count = (uint8_t)(1 + lc_map_ops[job->op].inputs)};
    lc_node *node = NULL;
    LC_TRY(start_node(context->tape, head, arrays, &node));
    for (int i = 1; i < head.count; i++) {
        if (arrays[i]) continue;
        node->operands[i].dtype = (int32_t)job->operands[i].dtype;
        memcpy(&node->numbers[2 * i - 2], &job->operands[i].constant, sizeof(lc_any_element));
    }
    add_map_axes(node, arrays);
    return finish_node(context, node);
}

lc_status lc_defer_arithmetic(lc_context *context, lc_map_op op, const lc_array *const arrays[3],
                              double number) {
    const lc_dtype dtype = arrays[0]->dtype;
    const lc_node_head head = {LC_NODE_MAP, (uint8_t)op, (uint8_t)dtype, .count = 3};
    lc_node *node = NULL;
    LC_TRY(start_node(context->tape, head, arrays, &node));
    if (!arrays[1] || !arrays[2]) {
        const int operand = arrays[1] ? 2 : 1;
        uint64_t bits = lc_bits_of((float)number);
        if (dtype == LC_FLOAT64) memcpy(&bits, &number, sizeof bits);
        node->operands[operand].dtype = (int32_t)dtype;
        node->numbers[2 * operand - 2] = bits;
    }
    add_map_axes(node, arrays);
    return finish_node(context, node);
}

lc_status lc_defer_reduction(lc_context *context, const lc_reduction *reduction,
                             const lc_array *out) {
    const lc_array *x = reduction->x;
    const lc_array *y = reduction->y;
    const lc_node_head head = {LC_NODE_REDUCE, (uint8_t)reduction->op, .count = y ? 3 : 2,
                               .finish = (uint8_t)reduction->finish,
                               .may_need_rescue = reduction->may_need_rescue};
    lc_node *node = NULL;
    LC_TRY(start_node(context->tape, head, (const lc_array *[]){out, x, y}, &node));
    memcpy(&node->numbers[LC_NUMBER_P], &reduction->p, sizeof reduction->p);
    memcpy(&node->numbers[LC_NUMBER_Q], &reduction->q, sizeof reduction->q);
    int out_axis = out->shape.ndim;
    for (int i = x->shape.ndim - 1; i >= 0; i--) {
        const bool is_reduced = reduction->axes >> i & 1;
        const int64_t out_stride = is_reduced ? 0 : out->strides[--out_axis];
        const lc_axis axis = {x->shape.extents[i],
                              {out_stride, x->strides[i], y ? y->strides[i] : 0}};
        if (is_reduced && axis.extent != 1) node->head.reduced |= 1U << node->head.ndim;
        add_axis(node, &axis);
    }
    return finish_node(context, node);
}

lc_status lc_defer_random(lc_context *context, const lc_random_job *job, const lc_array *out) {
    const lc_node_head head = {LC_NODE_RANDOM, (uint8_t)job->distribution, .count = 1};
    lc_node *node = NULL;
    LC_TRY(start_node(context->tape, head, &out, &node));
    node->operands[0].dtype = (int32_t)job->dtype;
    node->numbers[LC_NUMBER_SEED] = job->draw.seed;
    node->numbers[LC_NUMBER_DRAW] = job->draw.number;
    node->numbers[LC_NUMBER_LOW] = job->low;
    node->numbers[LC_NUMBER_SPAN] = job->span;
    node->numbers[LC_NUMBER_REJECT_BELOW] = job->reject_below;
    add_axis(node, &(lc_axis){job->size, {1}});
    return finish_node(context, node);
}

lc_status lc_defer_take(lc_context *context, const lc_take_job *job, const lc_array *out,
                        const lc_array *source, const lc_array *indexes) {
    const lc_node_head head = {LC_NODE_TAKE, .count = 3};
    lc_node *node = NULL;
    LC_TRY(start_node(context->tape, head, (const lc_array *[]){out, source, indexes}, &node));
    node->numbers[LC_NUMBER_EXTENT] = (uint64_t)job->extent;
    node->numbers[LC_NUMBER_INNER] = (uint64_t)job->inner;
    node->numbers[LC_NUMBER_COUNT] = (uint64_t)job->count;
    node->numbers[LC_NUMBER_SOURCE_SIZE] = (uint64_t)lc_array_size(source);
    const int64_t taken = job->inner * job->count;
    add_axis(node, &(lc_axis){job->inner, {1, 1, 0}});
    add_axis(node, &(lc_axis){job->count, {job->inner, 0, 1}});
    add_axis(node, &(lc_axis){job->size / taken, {taken, job->extent * job->inner, 0}});
    return finish_node(context, node);
}

lc_status lc_reduce_deferred(lc_context *context, const lc_reduction *reduction,
                             const lc_array *out) {
    lc_tape *tape = context->tape;
    lc_array total = *out;
    if (!lc_defer_allocation(tape, &total)) return LC_NO_HOST_MEMORY;
    lc_reduction first_try = *reduction;
    first_try.may_need_rescue = false;
    tape->delivered = lc_deferred_storage(&total);
    tape->destination = out->data;
    lc_status status = lc_defer_reduction(context, &first_try, &total);
    if (status == LC_OK && !tape->has_aliases) {
        status = lc_compute_storage(context, tape->delivered, "a value is read into Lua");
    }
    tape->delivered = LC_NO_STORAGE;
    return status;
}
