// A node that is fused with no other is done by its family's own job, which needs no compiling.
#include "ops/compile/plan.h"
#include "ops/compile/record.h"

// Adds a node's kept axes, or its reduced ones.
static void add_axes(lc_layout *layout, const lc_node *node, bool reduced) {
    lc_layout_start(layout);
    for (int i = 0; i < node->head.ndim; i++) {
        if ((node->head.reduced >> i & 1) == reduced) lc_layout_add(layout, &node->axes[i]);
    }
}

static lc_status patch_operand(lc_step *step, const void *field, const lc_node *node, int operand) {
    const lc_reference *start = &node->operands[operand];
    LC_TRY(lc_patch_address(step, field, start->storage, start->offset));
    return lc_add_touch(step, (lc_touch){start->storage, lc_node_access(node, operand)});
}

static lc_status plan_map(const lc_node *node, int number, lc_step *step) {
    lc_map_job *job = step->job;
    job->op = node->head.op;
    job->dtype = node->head.dtype;
    for (int i = 0; i < node->head.count; i++) {
        lc_operand *operand = &job->operands[i];
        operand->dtype = node->operands[i].dtype;
        if (lc_is_array_operand(node, i)) {
            LC_TRY(patch_operand(step, &operand->data, node, i));
        } else {
            LC_TRY(lc_patch_number(step, &operand->constant.words[0], number, 2 * i - 2));
            LC_TRY(lc_patch_number(step, &operand->constant.words[1], number, 2 * i - 1));
        }
    }
    add_axes(&job->layout, node, false);
    lc_finish_map_job(job);
    return LC_OK;
}

static lc_status plan_reduction(const lc_node *node, int number, bool is_rescue, lc_step *step) {
    lc_reduce_job *job = step->job;
    lc_start_reduce_job(job, node->head.op, node->operands[1].dtype);
    job->finish = node->head.finish;
    job->rescue = is_rescue;
    job->operands[2].dtype = node->operands[1].dtype;
    for (int i = 0; i < node->head.count; i++) {
        job->operands[i].dtype = node->operands[i].dtype;
        LC_TRY(patch_operand(step, &job->operands[i].data, node, i));
    }
    add_axes(&job->kept, node, false);
    add_axes(&job->reduced, node, true);
    lc_order_reduce_job(job);
    LC_TRY(lc_patch_number(step, &job->p, number, LC_NUMBER_P));
    return lc_patch_number(step, &job->q, number, LC_NUMBER_Q);
}

static lc_status plan_random(const lc_node *node, int number, lc_step *step) {
    lc_random_job *job = step->job;
    job->size = lc_node_distinct(node, 0);
    job->dtype = node->operands[0].dtype;
    job->distribution = node->head.op;
    job->digits = lc_dtypes[job->dtype].digits;
    const uint64_t *fields[] = {[LC_NUMBER_SEED] = &job->draw.seed,
                                [LC_NUMBER_DRAW] = &job->draw.number,
                                [LC_NUMBER_LOW] = &job->low,
                                [LC_NUMBER_SPAN] = &job->span,
                                [LC_NUMBER_REJECT_BELOW] = &job->reject_below};
    for (int i = 0; i < LC_COUNT(fields); i++) LC_TRY(lc_patch_number(step, fields[i], number, i));
    return patch_operand(step, &job->out, node, 0);
}

static lc_status plan_take(const lc_node *node, lc_step *step) {
    lc_take_job *job = step->job;
    job->dtype = node->operands[0].dtype;
    job->size = lc_node_distinct(node, 0);
    job->extent = (int64_t)node->numbers[LC_NUMBER_EXTENT];
    job->inner = (int64_t)node->numbers[LC_NUMBER_INNER];
    job->count = (int64_t)node->numbers[LC_NUMBER_COUNT];
    LC_TRY(patch_operand(step, &job->out, node, 0));
    LC_TRY(patch_operand(step, &job->from, node, LC_TAKE_SOURCE));
    return patch_operand(step, &job->indexes, node, LC_TAKE_INDEXES);
}

lc_status lc_plan_alone(const lc_batch *batch, int node, bool is_rescue, lc_step *step) {
    static const lc_job_type *const types[] = {[LC_NODE_MAP] = &lc_map_type,
                                               [LC_NODE_REDUCE] = &lc_reduce_type,
                                               [LC_NODE_RANDOM] = &lc_random_type,
                                               [LC_NODE_TAKE] = &lc_take_type};
    const lc_node *own = &batch->nodes[node];
    step->type = types[own->head.kind];
    step->job = calloc(1, step->type->size);
    if (!step->job) return LC_NO_HOST_MEMORY;
    switch (own->head.kind) {
    case LC_NODE_MAP: return plan_map(own, node, step);
    case LC_NODE_REDUCE: return plan_reduction(own, node, is_rescue, step);
    case LC_NODE_RANDOM: return plan_random(own, node, step);
    default: return plan_take(own, step);
    }
}
