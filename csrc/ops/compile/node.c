#include "ops/compile/node.h"

#include "ops/elementwise/map.h"
#include "ops/reduce/reduce.h"

lc_access lc_node_access(const lc_node *node, int operand) {
    const lc_reference *start = &node->operands[operand];
    int64_t low = 0;
    int64_t high = 1;
    for (const lc_axis *axis = node->axes; axis < node->axes + node->head.ndim; axis++) {
        if (axis->extent == 0 && operand > 0) return (lc_access){0};
        const int64_t reach = (axis->extent - 1) * axis->strides[operand];
        *(reach < 0 ? &low : &high) += reach;
    }
    if (lc_is_take_source(node, operand)) high = (int64_t)node->numbers[LC_NUMBER_SOURCE_SIZE];
    const int64_t size = lc_dtype_size(start->dtype);
    return (lc_access){start->offset + low * size, start->offset + high * size, operand == 0};
}

int64_t lc_node_distinct(const lc_node *node, int operand) {
    if (lc_is_take_source(node, operand)) return (int64_t)node->numbers[LC_NUMBER_SOURCE_SIZE];
    int64_t count = 1;
    for (const lc_axis *axis = node->axes; axis < node->axes + node->head.ndim; axis++) {
        if (axis->strides[operand] != 0) count *= axis->extent;
    }
    return count;
}

bool lc_reads_as_written(const lc_node *node, int operand, const lc_node *writer) {
    const lc_reference *read = &node->operands[operand];
    const lc_reference *written = &writer->operands[0];
    if (read->offset != written->offset || read->dtype != written->dtype) return false;
    if (node->head.ndim != writer->head.ndim || lc_is_take_source(node, operand)) return false;
    for (int i = 0; i < node->head.ndim; i++) {
        if (node->axes[i].extent != writer->axes[i].extent) return false;
        if (node->axes[i].strides[operand] != writer->axes[i].strides[0]) return false;
    }
    return true;
}

uint32_t lc_node_signature(const lc_node *node) {
    enum { NODES = 6 };
    uint64_t digest = 0;
    for (int i = 0; i < NODES && node; i++, node = node->previous) {
        digest = lc_digest(&node->head, sizeof node->head, digest);
    }
    return (uint32_t)digest;
}

const char *lc_node_name(const lc_node *node) {
    switch (node->head.kind) {
    case LC_NODE_REDUCE: return lc_reduce_ops[node->head.op].name;
    case LC_NODE_RANDOM: return "random";
    case LC_NODE_TAKE: return "take";
    default: return lc_map_ops[node->head.op].name;
    }
}
