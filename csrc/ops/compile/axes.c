// Gives a draft as few axes as its accesses allow, in the order that memory is best read in.
#include "ops/compile/draft.h"
#include "ops/reduce/reduce.h"

// Some of the group's axes, with their extents once others are joined to them.
typedef struct {
    int count;
    int from[LC_MAX_DIMS];
    int64_t extents[LC_MAX_DIMS];
} axis_list;

// The access that moves most data. A map is led by a store, and a reduction by a load.
static const lc_walk *leading_walk(const lc_draft *draft) {
    const lc_walk *leader = NULL;
    int64_t most = 0;
    for (int i = 0; i < draft->form.instruction_count; i++) {
        if (!lc_has_pattern(&draft->instructions[i])) continue;
        const lc_walk *walk = &draft->origins[i].walk;
        const int64_t size = lc_space_size(&draft->space, lc_moving_axes(walk));
        const bool wins_ties = draft->instructions[i].kind == LC_DO_STORE && draft->form.is_map;
        if (size < most + !wins_ties) continue;
        leader = walk;
        most = size;
    }
    return leader;
}

static bool counts_positions(const lc_draft *draft) {
    for (int i = 0; i < draft->form.instruction_count; i++) {
        const lc_instruction *instruction = &draft->instructions[i];
        if (instruction->kind == LC_DO_REDUCE && instruction->op == LC_REDUCE_FIND) return true;
    }
    return false;
}

// A stride of 0 comes last.
static uint64_t rank_of(const lc_walk *leader, int axis) {
    return leader ? (uint64_t)llabs(leader->strides[axis]) - 1 : 0;
}

static bool continues(const lc_draft *draft, int axis, int64_t extent, int next) {
    for (int i = 0; i < draft->form.instruction_count; i++) {
        const int64_t *strides = draft->origins[i].walk.strides;
        if (strides[next] != strides[axis] * extent) return false;
    }
    return true;
}

// Appends some axes, a bit each, in the leader's order or for NULL in their own.
static void add_axes(const lc_draft *draft, unsigned axes, const lc_walk *leader, axis_list *list) {
    const int first = list->count;
    for (int i = 0; i < draft->space.ndim; i++) {
        if (draft->space.extents[i] == 1) axes &= ~(1U << i);
    }
    while (axes) {
        int next = 0;
        for (int i = 0; i < draft->space.ndim; i++) {
            if (!(axes >> i & 1)) continue;
            if (!(axes >> next & 1) || rank_of(leader, i) < rank_of(leader, next)) next = i;
        }
        axes &= ~(1U << next);
        const int last = list->count - 1;
        if (last >= first && continues(draft, list->from[last], list->extents[last], next)) {
            list->extents[last] *= draft->space.extents[next];
        } else {
            list->from[list->count] = next;
            list->extents[list->count++] = draft->space.extents[next];
        }
    }
}

static bool has_load_below(const lc_draft *draft, const lc_origin *origin) {
    lc_walk below = origin->walk;
    below.offset += below.strides[LC_BAND_AXIS];
    for (int i = 0; i < draft->form.instruction_count && below.offset != origin->walk.offset; i++) {
        if (draft->instructions[i].kind != LC_DO_LOAD ||
            draft->origins[i].storage != origin->storage) {
            continue;
        }
        if (lc_walks_equal(&draft->origins[i].walk, &below)) return true;
    }
    return false;
}

// Whether a store leaves the axes in their order, and can be made twice.
static bool suits_bands(const lc_draft *draft, int store) {
    const int64_t *strides = draft->origins[store].walk.strides;
    for (int axis = 1; axis < draft->space.ndim; axis++) {
        if (llabs(strides[axis]) < llabs(strides[axis - 1])) return false;
    }
    return !draft->instructions[store].is_in_place;
}

bool lc_shares_rows(const lc_draft *draft) {
    enum { MOST_INSTRUCTIONS = 80, LEAST_SIZE = 1 << 18 }; // less leaves the card short of threads
    const lc_group *group = lc_group_of(draft);
    const lc_space *space = &draft->space;
    if (group->reduced || group->unrolled || space->ndim <= LC_BAND_AXIS) return false;
    if (draft->form.instruction_count > MOST_INSTRUCTIONS ||
        lc_space_size(space, ~0U) < LEAST_SIZE) {
        return false;
    }
    if (space->extents[LC_BAND_AXIS] < 4 * (int64_t)LC_BAND ||
        continues(draft, 0, space->extents[0], LC_BAND_AXIS)) {
        return false;
    }
    int loads = 0;
    int shared = 0;
    for (int i = 0; i < draft->form.instruction_count; i++) {
        if (draft->instructions[i].kind == LC_DO_STORE && !suits_bands(draft, i)) return false;
        if (draft->instructions[i].kind != LC_DO_LOAD) continue;
        loads++;
        shared += has_load_below(draft, &draft->origins[i]);
    }
    return 4 * shared > loads;
}

void lc_settle_axes(lc_draft *draft) {
    const unsigned reduced = lc_group_of(draft)->reduced;
    const unsigned kept = ((1U << draft->space.ndim) - 1) & ~reduced;
    lc_form *form = &draft->form;
    form->is_map = !reduced;
    const lc_walk *leader = leading_walk(draft);
    axis_list list = {0};
    add_axes(draft, reduced, counts_positions(draft) ? NULL : leader, &list);
    form->loop_rank = (uint8_t)lc_max(list.count, 1);
    add_axes(draft, kept, leader, &list);
    for (int i = 0; i < form->instruction_count; i++) {
        lc_walk *walk = &draft->origins[i].walk;
        const lc_walk before = *walk;
        for (int axis = 0; axis < LC_MAX_DIMS; axis++) {
            walk->strides[axis] = axis < list.count ? before.strides[list.from[axis]] : 0;
        }
    }
    draft->space = (lc_space){(int)lc_max(list.count, 1), {1}};
    for (int axis = 0; axis < list.count; axis++) draft->space.extents[axis] = list.extents[axis];
    form->row_rank = (uint8_t)(draft->space.ndim - form->loop_rank);
}
