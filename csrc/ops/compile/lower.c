// Turns a group's nodes into instructions, from its stores back to its loads. Every conversion that
// a node's own job would make is written out, which is what keeps the bits the same.
#include "ops/compile/draft.h"
#include "ops/compile/record.h"

#include <stdio.h>
#include <string.h>

// A node's result along one walk.
typedef struct {
    int node, value;
    lc_walk walk;
} known_value;

typedef struct {
    lc_draft *draft;
    const lc_grouping *grouping;
    const lc_group *group;
    LC_LIST(known_value) known;
    lc_status status; // after a failure, values are 0 and mean nothing
} lowering;

static void free_lowering(lowering *self) { free(self->known.items); }

static const lc_node *node_at(const lowering *self, int number) {
    return &self->grouping->batch->nodes[number];
}

static lc_instruction instruction_of(lc_instruction_kind kind, lc_dtype dtype, int input) {
    return (lc_instruction){.kind = (uint8_t)kind,
                            .dtype = (uint8_t)dtype,
                            .inputs = {(int16_t)input, LC_NO_VALUE, LC_NO_VALUE}};
}

static bool have_same_origin(const lc_origin *a, const lc_origin *b) {
    return a->node == b->node && a->number == b->number && a->storage == b->storage &&
           lc_walks_equal(&a->walk, &b->walk);
}

// Gives the value of an instruction, which it adds unless there is one like it.
static int emit(lowering *self, lc_instruction instruction, lc_origin origin) {
    lc_draft *draft = self->draft;
    const int count = draft->form.instruction_count;
    for (int i = count - 1; i >= 0; i--) {
        if (memcmp(&draft->instructions[i], &instruction, sizeof instruction) != 0) continue;
        if (have_same_origin(&draft->origins[i], &origin)) return i;
    }
    if (count == LC_MOST_INSTRUCTIONS) {
        self->status = LC_TOO_LARGE;
        return 0;
    }
    draft->instructions[count] = instruction;
    draft->origins[count] = origin;
    return draft->form.instruction_count++;
}

static int emit_plain(lowering *self, lc_instruction instruction) {
    return emit(self, instruction, (lc_origin){0});
}

static int cast(lowering *self, int value, lc_dtype dtype) {
    if (self->draft->instructions[value].dtype == dtype) return value;
    return emit_plain(self, instruction_of(LC_DO_CAST, dtype, value));
}

static int constant(lowering *self, lc_dtype dtype, int node, int number) {
    const lc_instruction made = instruction_of(LC_DO_CONSTANT, dtype, LC_NO_VALUE);
    return emit(self, made, (lc_origin){.node = node, .number = number});
}

static int apply(lowering *self, lc_map_op op, lc_dtype dtype, const int *inputs) {
    lc_instruction made = instruction_of(LC_DO_MAP, lc_map_result_dtype(op, dtype), LC_NO_VALUE);
    made.op = (uint8_t)op;
    made.works_in = (uint8_t)dtype;
    for (int i = 0; i < lc_map_ops[op].inputs && i < 3; i++) made.inputs[i] = (int16_t)inputs[i];
    return emit_plain(self, made);
}

static int compute(lowering *self, int number, const lc_walk *walk);

static int read_operand(lowering *self, int number, int operand, const lc_walk *walk) {
    const lc_reference *start = &node_at(self, number)->operands[operand];
    if (start->storage == LC_NO_STORAGE) {
        return constant(self, start->dtype, number, 2 * operand - 2);
    }
    const int producer = self->grouping->facts[number].producers[operand];
    const int home = producer == LC_NONE ? LC_NONE : self->grouping->facts[producer].home;
    if (producer != LC_NONE && (home == LC_NONE || home == self->draft->number)) {
        return compute(self, producer, walk);
    }
    const lc_instruction load = instruction_of(LC_DO_LOAD, start->dtype, LC_NO_VALUE);
    return emit(self, load, (lc_origin){.storage = start->storage, .walk = *walk});
}

static int lower_map(lowering *self, int number, const lc_walk *walks) {
    const lc_node *node = node_at(self, number);
    const lc_map_op op = node->head.op;
    if (op == LC_MAP_COPY) return read_operand(self, number, 1, &walks[1]);
    const lc_dtype working = lc_working_dtype(node->head.dtype);
    int inputs[3] = {0};
    for (int i = 1; i < node->head.count; i++) {
        const bool is_condition = i == 1 && lc_map_ops[op].result == LC_RESULT_SELECT;
        const bool stays_bool = is_condition || node->head.dtype == LC_BOOL;
        const int value = read_operand(self, number, i, &walks[i]);
        inputs[i - 1] = cast(self, value, stays_bool ? LC_BOOL : working);
    }
    return apply(self, op, working, inputs);
}

static int read_term(lowering *self, int number, int operand, const lc_walk *first, int64_t term,
                     lc_dtype dtype) {
    const lc_walk walk = lc_walk_of_term(node_at(self, number), operand, first, term);
    return cast(self, read_operand(self, number, operand, &walk), dtype);
}

static lc_map_op joining_map(lc_reduce_op op) {
    switch (lc_reduce_ops[op].fold) {
    case LC_REDUCE_PROD: return LC_MAP_MUL;
    case LC_REDUCE_MIN: return LC_MAP_MINIMUM;
    case LC_REDUCE_MAX: return LC_MAP_MAXIMUM;
    default: return LC_MAP_ADD;
    }
}

static int lower_tiny_reduction(lowering *self, int number, const lc_walk *walks) {
    const lc_node *node = node_at(self, number);
    const lc_reduce_op op = node->head.op;
    const lc_map_op join = joining_map(op);
    const bool chooses = join == LC_MAP_MINIMUM || join == LC_MAP_MAXIMUM;
    const lc_dtype input = node->operands[1].dtype;
    const lc_dtype dtype = chooses ? lc_working_dtype(input) : lc_total_dtype(op, input);
    // A sum starts from zero, since that turns a negative zero into a positive one.
    int total = join == LC_MAP_ADD ? constant(self, dtype, LC_NONE, 0) : LC_NO_VALUE;
    for (int64_t i = 0; i < lc_count_terms(node); i++) {
        int term = read_term(self, number, 1, &walks[1], i, dtype);
        if (op == LC_REDUCE_SQUARES || op == LC_REDUCE_DOT) {
            const int other =
                op == LC_REDUCE_DOT ? read_term(self, number, 2, &walks[2], i, dtype) : term;
            term = apply(self, LC_MAP_MUL, dtype, (int[]){term, other, 0});
        }
        total = total == LC_NO_VALUE ? term : apply(self, join, dtype, (int[]){total, term, 0});
    }
    if (node->head.finish == LC_FINISH_ROOT) {
        return apply(self, LC_MAP_SQRT, dtype, (int[]){total, 0, 0});
    }
    if (node->head.finish != LC_FINISH_MEAN) return total;
    const int count = constant(self, LC_FLOAT64, number, LC_NUMBER_P);
    return apply(self, LC_MAP_DIV, dtype, (int[]){total, count, 0});
}

static int read_terms(lowering *self, int number, int operand, const lc_walk *first) {
    const lc_node *node = node_at(self, number);
    const lc_walk walk = lc_walk_of_terms(node, operand, first, self->group->reduced);
    const int value = read_operand(self, number, operand, &walk);
    return cast(self, value, lc_term_dtype(node->operands[operand].dtype));
}

static int lower_reduction(lowering *self, int number, const lc_walk *walks) {
    const lc_node *node = node_at(self, number);
    const lc_reduce_op op = node->head.op;
    const lc_dtype terms = lc_term_dtype(node->operands[1].dtype);
    const int x = read_terms(self, number, 1, &walks[1]);
    lc_instruction made = instruction_of(LC_DO_REDUCE, lc_total_dtype(op, terms), x);
    made.op = (uint8_t)op;
    made.works_in = (uint8_t)terms;
    made.finish = node->head.finish;
    made.may_need_rescue = node->head.may_need_rescue;
    if (node->head.count > 2) made.inputs[1] = (int16_t)read_terms(self, number, 2, &walks[2]);
    if (lc_needs_firsts(op)) {
        made.inputs[2] = (int16_t)read_term(self, number, 1, &walks[1], 0, terms);
    }
    const int before = self->draft->form.instruction_count;
    const int value = emit(self, made, (lc_origin){.node = number});
    self->draft->form.folds += self->draft->form.instruction_count > before;
    if (self->draft->form.folds > LC_MOST_FOLDS) self->status = LC_TOO_LARGE;
    return value;
}

static int lower_random(lowering *self, int number, const lc_walk *walks) {
    const lc_node *node = node_at(self, number);
    const lc_dtype drawn = lc_drawn_dtype(node->head.op, node->operands[0].dtype);
    lc_instruction made = instruction_of(LC_DO_DRAW, drawn, LC_NO_VALUE);
    made.op = node->head.op;
    lc_origin origin = {.node = number, .storage = LC_NO_STORAGE, .walk = walks[0]};
    origin.walk.offset -= node->operands[0].offset;
    return emit(self, made, origin);
}

static int lower_take(lowering *self, int number, const lc_walk *walks) {
    const lc_reference *source = &node_at(self, number)->operands[LC_TAKE_SOURCE];
    const int index = read_operand(self, number, LC_TAKE_INDEXES, &walks[LC_TAKE_INDEXES]);
    const lc_origin origin = {number, .storage = source->storage, .walk = walks[LC_TAKE_SOURCE]};
    return emit(self, instruction_of(LC_DO_GATHER, source->dtype, index), origin);
}

static int lower_node(lowering *self, int number, const lc_walk *walks) {
    const lc_node *node = node_at(self, number);
    switch (node->head.kind) {
    case LC_NODE_MAP: return lower_map(self, number, walks);
    case LC_NODE_RANDOM: return lower_random(self, number, walks);
    case LC_NODE_TAKE: return lower_take(self, number, walks);
    default: break;
    }
    if (lc_is_tiny_reduction(node)) return lower_tiny_reduction(self, number, walks);
    return lower_reduction(self, number, walks);
}

// Counts a node that is met for the first time, and names the kernel after it.
static void introduce(lowering *self, const lc_node *node) {
    lc_draft *draft = self->draft;
    const size_t length = strlen(draft->name);
    const char *name = lc_node_name(node);
    draft->operations++;
    if (strstr(draft->name, name)) return;
    const char *separator = length ? ", " : "fused ";
    if (length + strlen(separator) + strlen(name) + strlen(", ...") < sizeof draft->name) {
        snprintf(draft->name + length, sizeof draft->name - length, "%s%s", separator, name);
    } else if (!strstr(draft->name, "...")) {
        snprintf(draft->name + length, sizeof draft->name - length, ", ...");
    }
}

static int compute_whole(lowering *self, int number, const lc_walk *walks) {
    const lc_node *node = node_at(self, number);
    bool is_new = true;
    for (int64_t i = self->known.count - 1; i >= 0; i--) {
        const known_value *known = &self->known.items[i];
        if (known->node != number) continue;
        if (lc_walks_equal(&known->walk, &walks[0])) return known->value;
        is_new = false;
    }
    const int value = cast(self, lower_node(self, number, walks), node->operands[0].dtype);
    if (is_new) introduce(self, node);
    self->draft->weight += lc_node_weight(node);
    const lc_status status = LC_APPEND(&self->known, ((known_value){number, value, walks[0]}));
    if (status != LC_OK) self->status = status;
    return value;
}

// A node's result along a walk, which may be through its real or imaginary parts.
static int compute(lowering *self, int number, const lc_walk *walk) {
    const lc_outline *outline = &self->grouping->facts[number].outline;
    lc_walk walks[LC_MAX_OPERANDS] = {0};
    if (!lc_follow(node_at(self, number), outline, &self->draft->space, walk, walks)) {
        self->status = LC_TOO_LARGE;
    }
    if (self->status != LC_OK) return 0;
    const int whole = compute_whole(self, number, walks);
    if (walk->dtype == walks[0].dtype) return whole;
    lc_instruction part = instruction_of(LC_DO_PART, (lc_dtype)walk->dtype, whole);
    part.op = walk->offset != walks[0].offset;
    return emit_plain(self, part);
}

// A walk at one place in a band, or along the axes that are written out.
static lc_walk unroll(const lowering *self, lc_walk walk, int64_t place) {
    const lc_group *group = self->group;
    if (self->draft->form.band > 1) walk.offset += place * walk.strides[LC_BAND_AXIS];
    for (int i = 0; i < group->space.ndim; i++) {
        if (!(group->unrolled >> i & 1)) continue;
        walk.offset += place % group->space.extents[i] * walk.strides[i];
        walk.strides[i] = 0;
        place /= group->space.extents[i];
    }
    return walk;
}

// Computes what the group stores, and with `stores` stores it.
static void lower_results(lowering *self, bool stores) {
    const lc_grouping *grouping = self->grouping;
    const int64_t places =
        self->draft->form.band * lc_space_size(&self->group->space, self->group->unrolled);
    for (int number = 0; number <= self->group->root; number++) {
        const lc_node_facts *facts = &grouping->facts[number];
        if (facts->home != self->draft->number || !facts->is_stored) continue;
        const lc_node *node = node_at(self, number);
        for (int64_t place = 0; place < places; place++) {
            const lc_walk walk = unroll(self, facts->walk, place);
            const int value = compute(self, number, &walk);
            lc_instruction store = instruction_of(LC_DO_STORE, node->operands[0].dtype, value);
            store.is_in_place = node->head.is_write;
            const lc_origin origin = {.storage = node->operands[0].storage, .walk = walk};
            if (stores) emit(self, store, origin);
        }
    }
}

lc_status lc_lower_group(lc_draft *draft) {
    __attribute__((cleanup(free_lowering)))
    lowering self = {draft, draft->grouping, lc_group_of(draft), .status = LC_OK};
    draft->space = self.group->space;
    for (int i = 0; i < draft->space.ndim; i++) {
        if (self.group->unrolled >> i & 1) draft->space.extents[i] = 1;
    }
    if (draft->form.band > 1) draft->space.extents[LC_BAND_AXIS] -= draft->form.band - 1;
    draft->form.instruction_count = 0;
    draft->operations = 0;
    draft->weight = 0;
    draft->instructions[0] = (lc_instruction){0};
    lower_results(&self, false);
    lower_results(&self, true); // after every load, since one may be of the same memory
    return self.status;
}
