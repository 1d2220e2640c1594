// Forms groups from the last node to the first, so that all of a node's uses are known when it is
// placed. A new group runs before all that there are so far.
#include "ops/compile/group.h"

enum { MOST_UNROLLED = 16, MOST_REDUCTIONS = 8, NEAR_GROUPS = 4 };

// One computation of a node in a group.
typedef struct {
    int node, group;
    lc_walk walks[LC_MAX_OPERANDS];
    unsigned feeds;
} placing;

static const lc_node *node_at(const lc_grouping *self, int number) {
    return &self->batch->nodes[number];
}

static lc_device device_of(const lc_grouping *self, const lc_node *node) {
    return self->batch->storages[node->operands[0].storage].device;
}

static unsigned all_axes(const lc_space *space) { return (1U << space->ndim) - 1; }

static bool follow(const lc_grouping *self, const lc_group *group, const lc_walk *walk,
                   placing *at) {
    const lc_outline *outline = &self->facts[at->node].outline;
    return lc_follow(node_at(self, at->node), outline, &group->space, walk, at->walks);
}

// How many walks each operand has.
static int64_t count_reads(const lc_node *node) {
    return lc_is_tiny_reduction(node) ? lc_count_terms(node) : 1;
}

static lc_walk walk_of_read(const lc_node *node, const lc_group *group, const placing *at,
                            int operand, int64_t read) {
    const lc_walk *first = &at->walks[operand];
    if (lc_is_loop_reduction(node)) return lc_walk_of_terms(node, operand, first, group->reduced);
    return lc_walk_of_term(node, operand, first, read);
}

// Whether a later write would come before the group reads an operand. The group's own may, if each
// element is read and written by the same thread.
static bool is_overwritten_first(const lc_grouping *self, const lc_group *group, const placing *at,
                                 int operand) {
    const lc_node *node = node_at(self, at->node);
    const lc_access read = lc_node_access(node, operand);
    const lc_walk walk = walk_of_read(node, group, at, operand, 0);
    const bool is_one_walk = count_reads(node) == 1 && !lc_is_take_source(node, operand);
    const lc_visit *visits = self->visits.items;
    for (int i = self->first_visits[node->operands[operand].storage]; i != LC_NONE;
         i = visits[i].next) {
        const lc_visit *write = &visits[i];
        if (!write->access.writes || write->group < at->group) continue;
        if (!lc_accesses_overlap(write->access, read)) continue;
        if (write->group > at->group || !is_one_walk) return true;
        if (!lc_walks_equal(&write->walk, &walk)) return true;
    }
    return false;
}

static bool can_read(const lc_grouping *self, const lc_group *group, const placing *at) {
    const lc_node *node = node_at(self, at->node);
    for (int i = 1; i < node->head.count; i++) {
        if (lc_is_array_operand(node, i) && is_overwritten_first(self, group, at, i)) return false;
    }
    return true;
}

// Whether every later access to the node's result in memory is in a group that runs after this.
static bool can_write(const lc_grouping *self, int number, int group) {
    const lc_node *node = node_at(self, number);
    const lc_access written = lc_node_access(node, 0);
    const lc_visit *visits = self->visits.items;
    for (int i = self->first_visits[node->operands[0].storage]; i != LC_NONE; i = visits[i].next) {
        const lc_visit *later = &visits[i];
        if (later->group < group || !lc_accesses_overlap(later->access, written)) continue;
        if (later->producer != number) return false;
    }
    return true;
}

static lc_status add_visit(lc_grouping *self, const lc_node *node, int operand, lc_visit visit) {
    int *first = &self->first_visits[node->operands[operand].storage];
    visit.next = *first;
    visit.access = lc_node_access(node, operand);
    LC_TRY(LC_APPEND(&self->visits, visit));
    *first = (int)self->visits.count - 1;
    return LC_OK;
}

static lc_status add_use(lc_grouping *self, int producer, lc_use use) {
    int *first = &self->facts[producer].first_use;
    for (int i = *first; i != LC_NONE; i = self->uses.items[i].next) {
        lc_use *known = &self->uses.items[i];
        if (known->group != use.group || !lc_walks_equal(&known->walk, &use.walk)) continue;
        known->feeds |= use.feeds;
        return LC_OK;
    }
    use.next = *first;
    LC_TRY(LC_APPEND(&self->uses, use));
    *first = (int)self->uses.count - 1;
    return LC_OK;
}

// The short axes along which a walk stays put, if the group can write them out too.
static unsigned axes_to_unroll(const lc_group *group, const lc_walk *walk) {
    const unsigned still = all_axes(&group->space) & ~lc_moving_axes(walk) & ~group->reduced;
    unsigned axes = group->unrolled;
    for (int i = 0; i < group->space.ndim; i++) {
        if (!(still >> i & 1) || group->space.extents[i] > LC_TINY) continue;
        if (lc_space_size(&group->space, axes | 1U << i) <= MOST_UNROLLED) axes |= 1U << i;
    }
    return axes & still;
}

static lc_status place(lc_grouping *self, const placing *at) {
    const lc_node *node = node_at(self, at->node);
    const lc_node_facts *facts = &self->facts[at->node];
    lc_group *group = &self->groups.items[at->group];
    const unsigned moving = lc_moving_axes(&at->walks[0]);
    const unsigned looped = lc_is_loop_reduction(node) ? group->reduced : 0;
    group->size++;
    if (facts->weight > LC_LIGHT_WEIGHT && moving) {
        group->unrolled |= axes_to_unroll(group, &at->walks[0]);
    }
    for (int i = 1; i < node->head.count; i++) {
        if (!lc_is_array_operand(node, i)) continue;
        const int producer = facts->producers[i];
        LC_TRY(add_visit(self, node, i, (lc_visit){.group = at->group, .producer = producer}));
        for (int64_t read = 0; producer != LC_NONE && read < count_reads(node); read++) {
            const lc_walk walk = walk_of_read(node, group, at, i, read);
            const lc_use use = {.group = at->group, walk, at->feeds | moving | looped};
            LC_TRY(add_use(self, producer, use));
        }
    }
    return LC_OK;
}

// Whether some of a group's axes have the extents of some of a node's, in order.
static bool axes_match(const lc_group *group, unsigned axes, const lc_node *node, unsigned own) {
    for (; axes && own; axes &= axes - 1, own &= own - 1) {
        const int64_t extent = node->axes[__builtin_ctz(own)].extent;
        if (group->space.extents[__builtin_ctz(axes)] != extent) return false;
    }
    return !axes && !own;
}

// A value made from a reduction's results and then spread over its terms tells a group its rows.
static void adopt_rows(const lc_grouping *self, int number, lc_group *group, const lc_walk *walk) {
    const int reduction = self->facts[number].row_reduction;
    if (reduction == LC_NONE || group->reduced || group->size == 0) return;
    const lc_node *node = node_at(self, reduction);
    const unsigned still = all_axes(&group->space) & ~lc_moving_axes(walk);
    if (!axes_match(group, still, node, node->head.reduced)) return;
    group->reduced = still;
    group->unrolled &= ~still;
}

// How many times a group would compute elements for one use.
static double count_evaluations(const lc_group *group, const lc_walk *walk) {
    const unsigned moving = lc_moving_axes(walk);
    unsigned axes = all_axes(&group->space) & ~axes_to_unroll(group, walk);
    if (!(moving & group->reduced)) axes &= ~group->reduced;
    return (double)lc_space_size(&group->space, axes);
}

// What storing an element and loading it again is worth, in simple operations. A CPU's caches make
// that cheap between kernels that are apart anyway.
static int store_weight(const lc_grouping *self, int number) {
    enum { BETWEEN_CPU_KERNELS = 16, USUAL = 40, VAST = 160 };
    const lc_node *node = node_at(self, number);
    if (node->head.expands) return VAST;
    const lc_use *uses = self->uses.items;
    const int first = self->facts[number].first_use;
    for (int i = first; i != LC_NONE && device_of(self, node) == LC_CPU; i = uses[i].next) {
        if (uses[i].group != uses[first].group) return BETWEEN_CPU_KERNELS;
    }
    return USUAL;
}

static bool is_worth_inlining(const lc_grouping *self, int number, double evaluations, int uses) {
    enum { LAUNCH_WEIGHT = 1 << 20, FEW_USES = 7 };
    const lc_node *node = node_at(self, number);
    const double size = (double)lc_node_distinct(node, 0);
    const double weight = self->facts[number].weight;
    if (evaluations <= size || size == 1) return true;
    if (uses == 1 && (weight <= LC_LIGHT_WEIGHT || evaluations * weight <= LAUNCH_WEIGHT)) {
        return true;
    }
    // On a GPU, a few steps of a small stencil are done over and over sooner than one is launched.
    const bool is_small = evaluations * (lc_node_weight(node) + 1) <= LAUNCH_WEIGHT;
    if (device_of(self, node) != LC_CPU && is_small && uses <= FEW_USES) return true;
    return (evaluations / size - 1) * weight <= store_weight(self, number);
}

// A group that is nearly full ends where a loop's turn does, so that the next one is the same.
static bool has_room(const lc_grouping *self, lc_group *group, const lc_node *node) {
    const int64_t size = group->size * lc_space_size(&group->space, group->unrolled);
    const bool is_nearly_full = 2 * size >= self->limits.size;
    if (size >= self->limits.size || (self->limits.unfused >> group->device & 1) ||
        (is_nearly_full &&
         lc_node_signature(node) == lc_node_signature(node_at(self, group->root)))) {
        group->is_full = true;
    }
    return !group->is_full;
}

// Why a node cannot be computed wherever it is used; NULL if it can.
static const char *obstacle_to_inlining(lc_grouping *self, int number) {
    const lc_node *node = node_at(self, number);
    double evaluations = 0;
    int uses = 0;
    for (int i = self->facts[number].first_use; i != LC_NONE;
         i = self->uses.items[i].next, uses++) {
        const lc_use *use = &self->uses.items[i];
        lc_group *group = &self->groups.items[use->group];
        placing at = {.node = number, .group = use->group};
        if (self->limits.unfused >> group->device & 1) return "nothing is fused here";
        if (!has_room(self, group, node)) return "the next kernel is full";
        if (!follow(self, group, &use->walk, &at)) return "its result is read in another shape";
        if (lc_is_loop_reduction(node)) continue;
        if (!can_read(self, group, &at)) return "the next kernel overwrites what it reads";
        adopt_rows(self, number, group, &use->walk);
        evaluations += count_evaluations(group, &use->walk);
    }
    if (lc_is_loop_reduction(node)) {
        return lc_needs_split(node, device_of(self, node))
                   ? "a long reduction with few results is shared out, and must finish first"
                   : "the work that follows its reduction has other axes";
    }
    if (is_worth_inlining(self, number, evaluations, uses)) return NULL;
    return "each element of its result is used many times";
}

static lc_status inline_node(lc_grouping *self, int number) {
    for (int i = self->facts[number].first_use; i != LC_NONE; i = self->uses.items[i].next) {
        const lc_use use = self->uses.items[i];
        placing at = {.node = number, .group = use.group, .feeds = use.feeds};
        follow(self, &self->groups.items[use.group], &use.walk, &at);
        LC_TRY(place(self, &at));
    }
    return LC_OK;
}

// Gives a group the axes that a reduction needs, if it can have them.
static bool fit_reduction(lc_group *group, const lc_node *node, const lc_use *use) {
    const unsigned still = all_axes(&group->space) & ~lc_moving_axes(&use->walk);
    if (group->reductions == MOST_REDUCTIONS || lc_count_terms(node) < 2) return false;
    if (!group->reduced && !still) {
        if (group->space.ndim + __builtin_popcount(node->head.reduced) > LC_MAX_DIMS) return false;
        for (unsigned own = node->head.reduced; own; own &= own - 1) {
            group->reduced |= 1U << group->space.ndim;
            group->space.extents[group->space.ndim++] = node->axes[__builtin_ctz(own)].extent;
        }
        group->writes_in_loop = false;
    } else {
        if (group->reduced && group->reduced != still) return false;
        if (!axes_match(group, still, node, node->head.reduced)) return false;
        group->reduced = still;
        group->unrolled &= ~still;
    }
    if (group->reductions++ == 0) group->is_split = lc_needs_split(node, group->device);
    if (!group->is_split) return true;
    return !group->writes_in_loop && !(use->feeds & group->reduced);
}

// Makes a group a node's home.
static lc_status settle(lc_grouping *self, const placing *at, bool is_stored) {
    const lc_node *node = node_at(self, at->node);
    lc_node_facts *facts = &self->facts[at->node];
    lc_group *group = &self->groups.items[at->group];
    facts->home = at->group;
    facts->is_stored = is_stored;
    facts->walk = at->walks[0];
    LC_TRY(place(self, at));
    if (!is_stored) return LC_OK;
    const bool is_in_loop = !group->reduced || (lc_moving_axes(&facts->walk) & group->reduced);
    group->writes_in_loop = group->writes_in_loop || (is_in_loop && node->head.is_write);
    const lc_visit write = {.group = at->group, .walk = facts->walk, .producer = LC_NONE};
    return add_visit(self, node, 0, write);
}

// Makes the use's group the node's home, if that computes each of its elements once.
static lc_status try_home(lc_grouping *self, int number, const lc_use *use, bool is_stored) {
    const lc_node *node = node_at(self, number);
    if (!has_room(self, &self->groups.items[use->group], node)) return LC_OK;
    lc_group group = self->groups.items[use->group];
    placing at = {.node = number, .group = use->group, .feeds = use->feeds};
    const unsigned moving = lc_moving_axes(&use->walk);
    if (group.device != device_of(self, node) || !follow(self, &group, &use->walk, &at)) {
        return LC_OK;
    }
    if (lc_space_size(&group.space, moving) != lc_node_distinct(node, 0)) return LC_OK;
    if (lc_is_loop_reduction(node)) {
        if (!fit_reduction(&group, node, use)) return LC_OK;
    } else {
        adopt_rows(self, number, &group, &use->walk);
        const bool is_in_loop = moving == all_axes(&group.space);
        if (!is_in_loop && moving != (all_axes(&group.space) & ~group.reduced)) return LC_OK;
        if (is_in_loop && group.is_split && node->head.is_write) return LC_OK;
    }
    if (!can_read(self, &group, &at) || (is_stored && !can_write(self, number, at.group))) {
        return LC_OK;
    }
    self->groups.items[use->group] = group;
    return settle(self, &at, is_stored);
}

// The walk through a node's result by which it has the same shape as a group, or as its rows.
static bool match_shape(const lc_group *group, const lc_node *node, lc_walk *walk) {
    const unsigned everything = all_axes(&group->space);
    const unsigned all_own = (1U << node->head.ndim) - 1;
    unsigned own = all_own & ~node->head.reduced;
    unsigned axes = everything & ~group->reduced;
    if (lc_is_loop_reduction(node) && axes_match(group, everything, node, all_own)) {
        axes = own;
    } else if (!axes_match(group, axes, node, own)) {
        axes = everything;
    }
    if (!axes_match(group, axes, node, own)) return false;
    const lc_walk result = lc_operand_walk(node, 0);
    *walk = (lc_walk){result.offset, .dtype = result.dtype};
    for (; own; own &= own - 1, axes &= axes - 1) {
        walk->strides[__builtin_ctz(axes)] = result.strides[__builtin_ctz(own)];
    }
    return true;
}

// Tries the first group to use the node, and then some that run before that one.
static lc_status find_home(lc_grouping *self, int number) {
    const lc_node_facts *facts = &self->facts[number];
    lc_use first = {.group = LC_NONE};
    int uses = 0;
    int uses_in_first = 0;
    for (int i = facts->first_use; i != LC_NONE; i = self->uses.items[i].next, uses++) {
        const lc_use *use = &self->uses.items[i];
        if (use->group == first.group) uses_in_first++;
        if (use->group <= first.group) continue;
        first = *use;
        uses_in_first = 1;
    }
    if (uses_in_first == 1) LC_TRY(try_home(self, number, &first, facts->must_store || uses > 1));
    const int oldest = (int)lc_max(first.group + 1, self->groups.count - NEAR_GROUPS);
    for (int group = (int)self->groups.count - 1; group >= oldest && facts->home == LC_NONE;
         group--) {
        lc_use beside = {.group = group};
        if (!match_shape(&self->groups.items[group], node_at(self, number), &beside.walk)) continue;
        LC_TRY(try_home(self, number, &beside, true));
    }
    return LC_OK;
}

static lc_status start_group(lc_grouping *self, int number, const char *ending) {
    const lc_node *node = node_at(self, number);
    lc_group group = {device_of(self, node), lc_node_space(node), .root = number, .ending = ending};
    placing at = {.node = number, .group = (int)self->groups.count};
    lc_walk walk = lc_operand_walk(node, 0);
    if (lc_is_loop_reduction(node)) {
        group.reduced = node->head.reduced;
        group.reductions = 1;
        group.is_split = lc_needs_split(node, group.device);
        group.is_full = lc_count_terms(node) < 2;
    } else {
        group.space.ndim = 0;
        for (int i = 0; i < node->head.ndim; i++) {
            if (!(node->head.reduced >> i & 1)) {
                group.space.extents[group.space.ndim++] = node->axes[i].extent;
            }
        }
        match_shape(&group, node, &walk);
    }
    at.walks[0] = walk;
    if (!follow(self, &group, &walk, &at)) group.is_full = true; // its result overlaps itself
    LC_TRY(LC_APPEND(&self->groups, group));
    return settle(self, &at, true);
}

static const char *reason_to_store(const lc_grouping *self, const lc_node *node) {
    const lc_batch_storage *storage = &self->batch->storages[node->operands[0].storage];
    if (storage->has_memory) return "it writes to an array in place";
    return storage->is_wanted ? NULL : "its result is read as a whole array";
}

static lc_status place_node(lc_grouping *self, int number) {
    const lc_node_facts *facts = &self->facts[number];
    if (!facts->must_store && facts->first_use == LC_NONE) return LC_OK;
    const char *ending = facts->must_store ? reason_to_store(self, node_at(self, number))
                                           : obstacle_to_inlining(self, number);
    if (!facts->must_store && !ending) return inline_node(self, number);
    LC_TRY(find_home(self, number));
    return facts->home == LC_NONE ? start_group(self, number, ending) : LC_OK;
}

lc_status lc_form_groups(lc_grouping *self) {
    const lc_batch *batch = self->batch;
    self->first_visits = malloc((size_t)batch->storage_count * sizeof *self->first_visits);
    if (!self->first_visits) return LC_NO_HOST_MEMORY;
    for (int i = 0; i < batch->storage_count; i++) self->first_visits[i] = LC_NONE;
    for (int i = 0; i < batch->node_count; i++) {
        self->facts[i].first_use = LC_NONE;
        self->facts[i].home = LC_NONE;
    }
    for (int number = batch->node_count - 1; number >= 0; number--) {
        LC_TRY(place_node(self, number));
    }
    return LC_OK;
}
