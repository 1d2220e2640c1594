// A node that a run leaves on the tape may be needed after the run's writes have changed what it
// reads. Whether it will be cannot be known, so it is made to read a snapshot. That is a copy, or,
// where the node reads just what an earlier write put there, that write's own expression.
#include "ops/compile/run.h"
#include "ops/elementwise/map.h"

typedef struct {
    lc_node *node;
    int operand;
} reading;

typedef struct {
    lc_tape *tape;
    int64_t
        unseen; // of the nodes that write the marked storages, and of the operands that read them
    LC_LIST(reading) endangered; // whose snapshots go earlier on the tape than the pass has come
} pass;

static void free_pass(pass *self) { free(self->endangered.items); }

static lc_reference *reference_of(reading read) { return &read.node->operands[read.operand]; }

static int64_t bytes_of(reading read) {
    return lc_node_distinct(read.node, read.operand) * lc_dtype_size(reference_of(read)->dtype);
}

static void redirect(const lc_tape *tape, reading read, int32_t storage, int64_t offset) {
    tape->storages.items[reference_of(read)->storage].readers--;
    tape->storages.items[storage].readers++;
    reference_of(read)->storage = storage;
    reference_of(read)->offset = offset;
}

// Gives an operand the strides of a contiguous array of its distinct elements.
static void make_dense(lc_node *node, int operand) {
    int64_t stride = 1;
    for (lc_axis *axis = node->axes; axis < node->axes + node->head.ndim; axis++) {
        if (axis->strides[operand] == 0) continue;
        axis->strides[operand] = stride;
        stride *= axis->extent;
    }
}

// Links a copy of `model` after `earlier`, with a new storage for its result.
static lc_status insert(lc_tape *tape, const lc_node *model, lc_node *earlier, bool is_wanted,
                        int32_t *storage) {
    const int64_t size = lc_node_distinct(model, 0);
    const int64_t bytes = size * lc_dtype_size(model->operands[0].dtype);
    lc_node *node = lc_blank_node(tape);
    *storage = lc_new_storage(tape, lc_storage_of(tape, model, 0)->device, bytes);
    if (!node || *storage == LC_NO_STORAGE) return LC_NO_HOST_MEMORY;
    lc_node *next_spare = node->next;
    *node = *model;
    node->next = next_spare;
    node->head.is_write = false;
    node->is_first = true;
    node->operands[0].storage = *storage;
    node->operands[0].offset = 0;
    make_dense(node, 0);
    lc_storage *result = lc_storage_of(tape, node, 0);
    result->is_written = true;
    if (is_wanted) lc_want_storage(tape, result);
    result->source_size = size;
    lc_link_node(tape, earlier);
    return LC_OK;
}

static lc_node copy_of(lc_reference from) {
    return (lc_node){.head = {LC_NODE_MAP, LC_MAP_COPY, (uint8_t)from.dtype, .count = 2},
                     .operands = {from, from}};
}

static lc_access hull_of(const reading *reads, int64_t count) {
    lc_access hull = {INT64_MAX, 0, false};
    for (int64_t i = 0; i < count; i++) {
        const lc_access access = lc_node_access(reads[i].node, reads[i].operand);
        hull.begin = lc_min(hull.begin, access.begin);
        hull.end = lc_max(hull.end, access.end);
    }
    hull.begin -= hull.begin % (int64_t)sizeof(lc_any_element); // which keeps elements aligned
    return hull;
}

// Copies the bytes that the readings lie in.
static lc_status copy_hull(lc_tape *tape, const reading *reads, int64_t count, lc_node *earlier) {
    const lc_access hull = hull_of(reads, count);
    lc_node copy = copy_of((lc_reference){reference_of(*reads)->storage, LC_UINT8, hull.begin});
    copy.axes[0] = (lc_axis){hull.end - hull.begin, {1, 1}};
    copy.head.ndim = copy.axes[0].extent > 1;
    int32_t storage = 0;
    LC_TRY(insert(tape, &copy, earlier, true, &storage));
    for (int64_t i = 0; i < count; i++) {
        redirect(tape, reads[i], storage, reference_of(reads[i])->offset - hull.begin);
    }
    return LC_OK;
}

// Copies one reading's own elements.
static lc_status copy_view(lc_tape *tape, reading read, lc_node *earlier) {
    if (read.node->head.kind == LC_NODE_TAKE) return copy_hull(tape, &read, 1, earlier);
    lc_node copy = copy_of(*reference_of(read));
    for (int i = 0; i < read.node->head.ndim; i++) {
        const lc_axis *axis = &read.node->axes[i];
        const int64_t stride = axis->strides[read.operand];
        if (stride != 0) copy.axes[copy.head.ndim++] = (lc_axis){axis->extent, {1, stride}};
    }
    int32_t storage = 0;
    LC_TRY(insert(tape, &copy, earlier, true, &storage));
    make_dense(read.node, read.operand);
    redirect(tape, read, storage, 0);
    return LC_OK;
}

static lc_status copy_all(lc_tape *tape, const reading *reads, int64_t count, lc_node *earlier) {
    enum { MOST_WASTE = 2 };
    if (count == 0) return LC_OK;
    int64_t bytes = 0;
    for (int64_t i = 0; i < count; i++) bytes += bytes_of(reads[i]);
    const lc_access hull = hull_of(reads, count);
    if (hull.end - hull.begin <= MOST_WASTE * bytes) return copy_hull(tape, reads, count, earlier);
    for (int64_t i = 0; i < count; i++) LC_TRY(copy_view(tape, reads[i], earlier));
    return LC_OK;
}

// Takes the readings of one storage off the list. They stay in its memory, past its new end.
static int64_t split_off(pass *self, int32_t storage) {
    reading *reads = self->endangered.items;
    const int64_t count = self->endangered.count;
    for (int64_t i = count - 1; i >= 0; i--) {
        const reading read = reads[i];
        if (reference_of(read)->storage != storage) continue;
        reads[i] = reads[--self->endangered.count];
        reads[self->endangered.count] = read;
    }
    return count - self->endangered.count;
}

static bool is_marked(const lc_tape *tape, const lc_node *node, int operand) {
    return lc_is_array_operand(node, operand) &&
           lc_storage_of(tape, node, operand)->pass == tape->pass;
}

static int count_marked_reads(const lc_tape *tape, const lc_node *node) {
    int count = 0;
    for (int i = 1; i < node->head.count; i++) count += is_marked(tape, node, i);
    return count;
}

// Serves the readings of what a write leaves in its storage.
static lc_status preserve(pass *self, lc_node *write) {
    int64_t count = split_off(self, write->operands[0].storage);
    if (count == 0) return LC_OK;
    reading *reads = self->endangered.items + self->endangered.count;
    int32_t expression = LC_NO_STORAGE;
    for (int64_t i = count - 1; i >= 0; i--) {
        if (!lc_reads_as_written(reads[i].node, reads[i].operand, write)) continue;
        if (expression == LC_NO_STORAGE) {
            LC_TRY(insert(self->tape, write, write->previous, false, &expression));
            self->unseen += count_marked_reads(self->tape, write);
        }
        make_dense(reads[i].node, reads[i].operand);
        redirect(self->tape, reads[i], expression, 0);
        reads[i] = reads[--count];
    }
    return copy_all(self->tape, reads, count, write);
}

static void mark(pass *self, lc_storage *storage) {
    if (storage->pass == self->tape->pass) return;
    storage->pass = self->tape->pass;
    storage->overwritten = (lc_access){INT64_MAX, 0, true};
    self->unseen += storage->readers + !storage->buffer;
}

// Marks the storages that are written, and counts what the pass must see. A long tape is mostly
// older than all of that.
static void mark_written(pass *self, const lc_touch *coming) {
    lc_tape *tape = self->tape;
    tape->pass++;
    self->unseen = tape->write_count;
    if (coming) mark(self, &tape->storages.items[coming->storage]);
    int64_t writes = tape->write_count;
    for (const lc_node *node = tape->last; writes > 0; node = node->previous) {
        if (node->head.is_write) mark(self, lc_storage_of(tape, node, 0));
        writes -= node->head.is_write;
    }
}

static void note_overwritten(const lc_tape *tape, lc_touch write) {
    lc_access *hull = &tape->storages.items[write.storage].overwritten;
    hull->begin = lc_min(hull->begin, write.access.begin);
    hull->end = lc_max(hull->end, write.access.end);
}

static lc_status list_endangered(pass *self, lc_node *node) {
    for (int i = 1; i < node->head.count; i++) {
        if (!is_marked(self->tape, node, i)) continue;
        const lc_access overwritten = lc_storage_of(self->tape, node, i)->overwritten;
        if (!lc_accesses_overlap(overwritten, lc_node_access(node, i))) continue;
        LC_TRY(LC_APPEND(&self->endangered, ((reading){node, i})));
    }
    return LC_OK;
}

static lc_status visit(pass *self, lc_node *node) {
    const lc_storage *result = lc_storage_of(self->tape, node, 0);
    const bool is_overwritten = is_marked(self->tape, node, 0) && result->overwritten.end > 0;
    if (!node->head.is_write && !result->is_wanted && !is_overwritten) {
        return list_endangered(self, node);
    }
    LC_TRY(preserve(self, node));
    if (node->head.is_write) {
        note_overwritten(self->tape,
                         (lc_touch){node->operands[0].storage, lc_node_access(node, 0)});
    }
    return LC_OK;
}

lc_status lc_take_snapshots(lc_tape *tape, const lc_node *limit, const lc_touch *coming) {
    __attribute__((cleanup(free_pass))) pass self = {.tape = tape};
    mark_written(&self, coming);
    if (coming) note_overwritten(tape, *coming);
    lc_node *node = tape->last;
    for (bool will_stay = limit != NULL; node && self.unseen > 0; node = node->previous) {
        self.unseen -= count_marked_reads(tape, node) + node->head.is_write;
        self.unseen -= node->is_first && is_marked(tape, node, 0);
        if (!will_stay) LC_TRY(visit(&self, node));
        will_stay = will_stay && node != limit;
    }
    while (self.endangered.count > 0) {
        const int64_t count = split_off(&self, reference_of(*self.endangered.items)->storage);
        LC_TRY(copy_all(tape, self.endangered.items + self.endangered.count, count, node));
    }
    return LC_OK;
}
