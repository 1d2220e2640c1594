// Goes through a batch in order, to find where each operand comes from and what must be stored.
#include "ops/compile/group.h"
#include "ops/compile/record.h"

enum { HEAVY = 1 << 12 };

void lc_free_grouping(lc_grouping *self) {
    free(self->facts);
    free(self->last_writes);
    free(self->first_visits);
    free(self->groups.items);
    free(self->uses.items);
    free(self->visits.items);
}

bool lc_is_tiny_reduction(const lc_node *node) {
    if (node->head.kind != LC_NODE_REDUCE || node->head.may_need_rescue) return false;
    if (lc_is_complex(node->operands[1].dtype)) return false;
    const int64_t terms = lc_count_terms(node);
    switch (node->head.op) {
    case LC_REDUCE_SUM:
    case LC_REDUCE_MEAN:
    case LC_REDUCE_DOT:
    case LC_REDUCE_SQUARES:
    case LC_REDUCE_PROD:
    case LC_REDUCE_MIN:
    case LC_REDUCE_MAX: return terms > 0 && terms <= LC_TINY;
    default: return false;
    }
}

bool lc_is_loop_reduction(const lc_node *node) {
    return node->head.kind == LC_NODE_REDUCE && !lc_is_tiny_reduction(node);
}

// Whether neighbouring terms lie closer in memory than neighbouring results' terms.
static bool runs_along_terms(const lc_node *node) {
    int closest = 0;
    int64_t least = INT64_MAX;
    for (int i = 0; i < node->head.ndim; i++) {
        const int64_t stride = llabs(node->axes[i].strides[1]);
        if (stride == 0 || stride >= least) continue;
        least = stride;
        closest = i;
    }
    return node->head.reduced >> closest & 1;
}

// The figures are fixed, so that no result depends on the count of threads.
bool lc_needs_split(const lc_node *node, lc_device device) {
    enum { SMALL = 1 << 16, CPU_PIECES = 64, CPU_WIDTH = 256, GPU_BLOCKS = 128, GPU_WIDTH = 32 };
    enum { LONG_ALONG = 1 << 14, LONG_ACROSS = 512 };
    const int64_t results = lc_node_distinct(node, 0);
    const int64_t terms = lc_count_terms(node);
    const bool is_along = runs_along_terms(node);
    if (results * terms <= SMALL || terms <= (is_along ? LONG_ALONG : LONG_ACROSS)) return false;
    if (device == LC_CPU) return results / (is_along ? 1 : CPU_WIDTH) < CPU_PIECES;
    return results / (is_along ? 1 : GPU_WIDTH) < GPU_BLOCKS;
}

int lc_node_weight(const lc_node *node) {
    enum { DIVISION = 6, FUNCTION = 16, DRAW = 64 };
    if (node->head.kind == LC_NODE_RANDOM) return DRAW;
    if (node->head.kind != LC_NODE_MAP) return 2 * LC_LOAD_WEIGHT;
    if (node->head.op == LC_MAP_COPY) return 0;
    const bool divides = node->head.op == LC_MAP_DIV || node->head.op == LC_MAP_SQRT;
    if (!lc_is_simple_map(node->head.op)) return FUNCTION;
    return (divides ? DIVISION : 1) * (lc_is_complex(node->head.dtype) ? 4 : 1);
}

static bool is_written_by(const lc_grouping *self, const lc_node *node, int operand, int writer) {
    const lc_node *write = &self->batch->nodes[writer];
    const lc_space space = lc_node_space(node);
    const lc_walk walk = lc_operand_walk(node, operand);
    lc_walk unused[LC_MAX_OPERANDS];
    if (lc_is_take_source(node, operand)) return false;
    return lc_follow(write, &self->facts[writer].outline, &space, &walk, unused);
}

// Gives the operand's producer; if it has none, what it reads must be stored.
static int trace_read(lc_grouping *self, const lc_node *node, int operand, int last_write) {
    const lc_access read = lc_node_access(node, operand);
    bool is_latest = true;
    for (int writer = last_write; writer != LC_NONE; writer = self->facts[writer].earlier_write) {
        // Even an empty read needs an address.
        const bool meets =
            read.begin == read.end ||
            lc_accesses_overlap(read, lc_node_access(&self->batch->nodes[writer], 0));
        if (!meets) continue;
        const bool is_covered =
            read.begin != read.end && is_written_by(self, node, operand, writer);
        if (is_covered && is_latest) return writer;
        self->facts[writer].must_store = true;
        if (is_covered) break;
        is_latest = false;
    }
    return LC_NONE;
}

static bool is_overwritten(const lc_grouping *self, int number, int by) {
    const lc_node *node = &self->batch->nodes[number];
    const bool same_dtype = node->operands[0].dtype == self->batch->nodes[by].operands[0].dtype;
    return same_dtype && is_written_by(self, node, 0, by);
}

// A write to a storage that outlasts the run is stored, unless one of the next few covers it.
static void store_last_writes(lc_grouping *self, int last_write) {
    enum { LOOKED_AT = 8 };
    int later[LOOKED_AT];
    int count = 0;
    for (int writer = last_write; writer != LC_NONE; writer = self->facts[writer].earlier_write) {
        bool is_covered = false;
        for (int i = 0; i < lc_min(count, LOOKED_AT) && !is_covered; i++) {
            is_covered = is_overwritten(self, writer, later[i]);
        }
        if (is_covered) continue;
        self->facts[writer].must_store = true;
        later[count++ % LOOKED_AT] = writer;
    }
}

static void weigh(lc_grouping *self, int number) {
    const lc_node *node = &self->batch->nodes[number];
    const lc_device device = self->batch->storages[node->operands[0].storage].device;
    lc_node_facts *facts = &self->facts[number];
    facts->row_reduction = LC_NONE;
    if (lc_is_loop_reduction(node)) {
        facts->weight = LC_LOAD_WEIGHT;
        if (!lc_needs_split(node, device)) facts->row_reduction = number;
        return;
    }
    int64_t weight = lc_node_weight(node);
    for (int i = 1; i < node->head.count; i++) {
        const int producer = facts->producers[i];
        if (!lc_is_array_operand(node, i)) continue;
        if (i > 1 && producer != LC_NONE && producer == facts->producers[i - 1] &&
            node->operands[i].offset == node->operands[i - 1].offset) {
            continue; // as in x * x
        }
        const bool is_alike =
            producer != LC_NONE && lc_node_distinct(node, i) * LC_TINY >= lc_node_distinct(node, 0);
        weight += is_alike ? self->facts[producer].weight : LC_LOAD_WEIGHT;
        const int reduction = is_alike ? self->facts[producer].row_reduction : LC_NONE;
        if (reduction == LC_NONE) continue;
        const int64_t results = lc_node_distinct(&self->batch->nodes[reduction], 0);
        if (results == lc_node_distinct(node, 0)) facts->row_reduction = reduction;
    }
    facts->weight = (int)lc_min(weight * lc_count_terms(node), HEAVY);
}

lc_status lc_find_edges(lc_grouping *self) {
    const lc_batch *batch = self->batch;
    self->facts = calloc((size_t)batch->node_count, sizeof *self->facts);
    self->last_writes = malloc((size_t)batch->storage_count * sizeof *self->last_writes);
    int *last_writes = self->last_writes;
    if (!self->facts || !last_writes) return LC_NO_HOST_MEMORY;
    for (int i = 0; i < batch->storage_count; i++) last_writes[i] = LC_NONE;
    for (int number = 0; number < batch->node_count; number++) {
        const lc_node *node = &batch->nodes[number];
        lc_node_facts *facts = &self->facts[number];
        lc_outline_node(node, &facts->outline);
        for (int i = 1; i < node->head.count; i++) {
            const int32_t storage = node->operands[i].storage;
            facts->producers[i] = storage == LC_NO_STORAGE
                                      ? LC_NONE
                                      : trace_read(self, node, i, last_writes[storage]);
        }
        weigh(self, number);
        facts->earlier_write = last_writes[node->operands[0].storage];
        last_writes[node->operands[0].storage] = number;
    }
    for (int i = 0; i < batch->storage_count; i++) {
        const lc_batch_storage *storage = &batch->storages[i];
        if (storage->has_memory || storage->is_wanted) store_last_writes(self, last_writes[i]);
    }
    return LC_OK;
}
