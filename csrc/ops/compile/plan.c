// Makes a plan: a step for each group, and memory for what passes between them.
#include "ops/compile/draft.h"

lc_status lc_patch_address(lc_step *step, const void *field, int32_t storage, int64_t offset) {
    const int32_t at = (int32_t)((const char *)field - (const char *)step->job);
    return LC_APPEND(&step->patches, ((lc_patch){at, storage, offset, true}));
}

lc_status lc_patch_number(lc_step *step, const void *field, int node, int number) {
    const int32_t at = (int32_t)((const char *)field - (const char *)step->job);
    return LC_APPEND(&step->patches, ((lc_patch){at, node, number, false}));
}

lc_status lc_add_touch(lc_step *step, lc_touch touch) {
    for (int64_t i = 0; i < step->touches.count; i++) {
        lc_access *known = &step->touches.items[i].access;
        if (step->touches.items[i].storage != touch.storage) continue;
        if (known->writes != touch.access.writes) continue;
        known->begin = lc_min(known->begin, touch.access.begin);
        known->end = lc_max(known->end, touch.access.end);
        return LC_OK;
    }
    return step->touches.count < LC_MOST_TOUCHES ? LC_APPEND(&step->touches, touch) : LC_TOO_LARGE;
}

void lc_free_step(const lc_step *step) {
    free(step->job);
    free(step->patches.items);
    free(step->touches.items);
}

void lc_free_plan(lc_plan *plan) {
    for (int64_t i = 0; i < plan->steps.count; i++) lc_free_step(&plan->steps.items[i]);
    free(plan->steps.items);
    free(plan->slots.items);
    free(plan->slot_of);
    *plan = (lc_plan){0};
}

static lc_status add_step(lc_plan *plan, const lc_group *group, lc_step **step) {
    const lc_step blank = {.device = group->device, .operations = 1, .ending = group->ending};
    LC_TRY(LC_APPEND(&plan->steps, blank));
    *step = &plan->steps.items[plan->steps.count - 1];
    return LC_OK;
}

static lc_status plan_group(lc_context *context, const lc_grouping *grouping, int number,
                            lc_plan *plan) {
    const lc_group *group = &grouping->groups.items[number];
    lc_step *step = NULL;
    LC_TRY(add_step(plan, group, &step));
    if (group->size > 1) return lc_plan_fused_step(context, grouping, number, step);
    LC_TRY(lc_plan_alone(grouping->batch, group->root, false, step));
    if (!grouping->batch->nodes[group->root].head.may_need_rescue) return LC_OK;
    LC_TRY(add_step(plan, group, &step));
    step->operations = 0;
    return lc_plan_alone(grouping->batch, group->root, true, step);
}

// The slot for a storage that step `now` is the first to touch. `ends` has each slot's last step.
static lc_status find_slot(lc_plan *plan, const lc_batch *batch, int32_t storage, int now,
                           const int32_t *ends) {
    const lc_batch_storage *facts = &batch->storages[storage];
    for (int32_t i = 0; i < plan->slots.count && !facts->is_wanted; i++) {
        lc_slot *slot = &plan->slots.items[i];
        if (slot->owner != LC_NO_STORAGE || slot->device != facts->device || ends[i] >= now) {
            continue;
        }
        slot->bytes = lc_max(slot->bytes, facts->bytes);
        plan->slot_of[storage] = i;
        return LC_OK;
    }
    plan->slot_of[storage] = (int32_t)plan->slots.count;
    const int32_t owner = facts->is_wanted ? storage : LC_NO_STORAGE;
    return LC_APPEND(&plan->slots, ((lc_slot){facts->device, facts->bytes, owner}));
}

static lc_status assign_slots(lc_plan *plan, const lc_batch *batch) {
    const size_t count = (size_t)batch->storage_count;
    plan->slot_of = calloc(3 * count, sizeof *plan->slot_of); // with room to work in
    if (!plan->slot_of) return LC_NO_HOST_MEMORY;
    int32_t *last_steps = plan->slot_of + count;
    int32_t *ends = last_steps + count;
    for (size_t i = 0; i < count; i++) plan->slot_of[i] = LC_NO_STORAGE;
    for (int now = 0; now < plan->steps.count; now++) {
        const lc_step *step = &plan->steps.items[now];
        for (int i = 0; i < step->touches.count; i++) {
            last_steps[step->touches.items[i].storage] = now;
        }
    }
    for (int now = 0; now < plan->steps.count; now++) {
        const lc_step *step = &plan->steps.items[now];
        for (int i = 0; i < step->touches.count; i++) {
            const int32_t storage = step->touches.items[i].storage;
            if (batch->storages[storage].has_memory) continue;
            if (plan->slot_of[storage] != LC_NO_STORAGE) continue;
            LC_TRY(find_slot(plan, batch, storage, now, ends));
            ends[plan->slot_of[storage]] = last_steps[storage];
        }
    }
    return LC_OK;
}

static lc_status try_plan(lc_context *context, const lc_batch *batch, lc_group_limits limits,
                          lc_plan *plan) {
    __attribute__((cleanup(lc_free_grouping))) lc_grouping grouping = {batch, .limits = limits};
    LC_TRY(lc_find_edges(&grouping));
    LC_TRY(lc_form_groups(&grouping));
    for (int number = (int)grouping.groups.count - 1; number >= 0; number--) {
        LC_TRY(plan_group(context, &grouping, number, plan));
    }
    return assign_slots(plan, batch);
}

lc_status lc_make_plan(lc_context *context, const lc_batch *batch, uint32_t unfused,
                       lc_plan *plan) {
    enum { USUAL_SIZE = 192 };
    lc_status status = LC_TOO_LARGE;
    for (int size = USUAL_SIZE; size > 0 && status == LC_TOO_LARGE; size /= 2) {
        status = try_plan(context, batch, (lc_group_limits){size, unfused}, plan);
        if (status != LC_OK) lc_free_plan(plan);
    }
    return status;
}
