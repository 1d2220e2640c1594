// A group's step: its program, and a job whose words say where that runs.
#include "ops/compile/draft.h"

#include <string.h>

typedef struct {
    lc_draft *draft;
    lc_step *step;
    lc_fused_job *job;
} writer;

static lc_status take_words(const writer *self, int count, int16_t *first) {
    lc_form *form = &self->draft->form;
    *first = form->word_count;
    form->word_count = (int16_t)(form->word_count + count);
    return form->word_count <= LC_MOST_FUSED_WORDS ? LC_OK : LC_TOO_LARGE;
}

// What the code may rely on in a stride: that it is 0, or along the lanes' axis that it is small.
static int16_t step_of(const lc_form *form, int axis, int64_t stride) {
    const int64_t largest = axis != lc_lanes_axis(form) ? 0 : form->on_cpu ? LC_TINY : 1;
    return (int16_t)(stride >= 0 && stride <= largest ? stride : LC_ANY_STEP);
}

static lc_status find_pattern(const writer *self, int number) {
    lc_draft *draft = self->draft;
    lc_form *form = &draft->form;
    int64_t strides[LC_MAX_DIMS];
    const size_t bytes = (size_t)draft->space.ndim * sizeof *strides;
    for (int axis = 0; axis < LC_MAX_DIMS; axis++) {
        strides[axis] = lc_stride_of(draft, number, axis);
    }
    int found = 0;
    while (found < form->pattern_count &&
           memcmp(&self->job->words[form->patterns[found].word], strides, bytes) != 0) {
        found++;
    }
    draft->instructions[number].pattern = (uint8_t)found;
    if (found < form->pattern_count) return LC_OK;
    if (found == LC_MOST_PATTERNS) return LC_TOO_LARGE;
    lc_pattern *pattern = &form->patterns[form->pattern_count++];
    LC_TRY(take_words(self, draft->space.ndim, &pattern->word));
    memcpy(&self->job->words[pattern->word], strides, bytes);
    for (int axis = 0; axis < LC_MAX_DIMS; axis++) {
        pattern->steps[axis] = step_of(form, axis, strides[axis]);
    }
    const bool crosses = form->row_rank > 0 && strides[form->loop_rank] == 1;
    if (crosses && llabs(strides[0]) > LC_TINY) self->job->is_crossing = true;
    return LC_OK;
}

// Has each run copy a node's numbers to an instruction's words, after the first `skipped`.
static lc_status take_numbers(const writer *self, int number, int skipped, int count) {
    const lc_origin *origin = &self->draft->origins[number];
    const uint64_t *words = &self->job->words[self->draft->instructions[number].word + skipped];
    for (int i = 0; i < count && origin->node != LC_NONE; i++) {
        LC_TRY(lc_patch_number(self->step, &words[i], origin->node, origin->number + i));
    }
    return LC_OK;
}

static lc_access access_of(const lc_draft *draft, int number) {
    const lc_instruction *own = &draft->instructions[number];
    const lc_origin *origin = &draft->origins[number];
    if (own->kind == LC_DO_GATHER) {
        return lc_node_access(&draft->grouping->batch->nodes[origin->node], LC_TAKE_SOURCE);
    }
    lc_access access = {origin->walk.offset, origin->walk.offset + lc_dtype_size(own->dtype),
                        own->kind == LC_DO_STORE};
    for (int axis = 0; axis < draft->space.ndim; axis++) {
        const int64_t reach = (draft->space.extents[axis] - 1) * origin->walk.strides[axis];
        *(reach < 0 ? &access.begin : &access.end) += reach;
    }
    return access;
}

static int count_words(const lc_instruction *own) {
    switch (own->kind) {
    case LC_DO_CONSTANT: return (int)lc_ceil_div(lc_dtype_size(own->dtype), sizeof(uint64_t));
    case LC_DO_LOAD:
    case LC_DO_STORE: return 1;
    case LC_DO_GATHER: return LC_WORD_INNER + 1;
    case LC_DO_DRAW: return LC_WORD_DIGITS + 1;
    case LC_DO_REDUCE: return LC_NUMBER_Q + 1;
    default: return 0;
    }
}

static lc_status write_words(const writer *self, int number) {
    lc_instruction *own = &self->draft->instructions[number];
    const lc_origin *origin = &self->draft->origins[number];
    const int count = count_words(own);
    if (count == 0) return LC_OK;
    LC_TRY(take_words(self, count, &own->word));
    if (!lc_has_pattern(own)) return take_numbers(self, number, 0, count);
    LC_TRY(find_pattern(self, number));
    uint64_t *words = &self->job->words[own->word];
    if (own->kind == LC_DO_DRAW) {
        words[0] = (uint64_t)(origin->walk.offset / lc_dtype_size((lc_dtype)origin->walk.dtype));
        words[LC_WORD_DIGITS] = (uint64_t)lc_dtypes[origin->walk.dtype].digits;
        return take_numbers(self, number, LC_WORD_SEED, LC_NUMBER_REJECT_BELOW + 1);
    }
    LC_TRY(take_numbers(self, number, 1, count - 1));
    LC_TRY(lc_patch_address(self->step, words, origin->storage, origin->walk.offset));
    return lc_add_touch(self->step, (lc_touch){origin->storage, access_of(self->draft, number)});
}

// The bytes that the accesses to one part of memory must move: what several reach counts once.
static double count_bytes(const lc_draft *draft, const lc_touch *touch) {
    int64_t bytes = 0;
    for (int i = 0; i < draft->form.instruction_count; i++) {
        const lc_instruction *own = &draft->instructions[i];
        if (!lc_has_pattern(own) || draft->origins[i].storage != touch->storage) continue;
        if ((own->kind == LC_DO_STORE) != touch->access.writes) continue;
        const unsigned axes =
            own->kind == LC_DO_GATHER ? ~0U : lc_moving_axes(&draft->origins[i].walk);
        bytes += lc_space_size(&draft->space, axes) * lc_dtype_size(own->dtype);
    }
    return (double)lc_min(bytes, touch->access.end - touch->access.begin);
}

static lc_status write_job(const writer *self) {
    const lc_draft *draft = self->draft;
    lc_fused_job *job = self->job;
    for (int i = 0; i < draft->form.instruction_count; i++) LC_TRY(write_words(self, i));
    job->rows = lc_row_count(draft);
    job->length = lc_loop_length(draft);
    job->weight = draft->weight;
    memcpy(job->extents, draft->space.extents, sizeof job->extents);
    if (draft->form.band > 1) { // the draft has a row for each place where a band could start
        const int64_t starts = job->extents[LC_BAND_AXIS];
        job->last_band = starts - 1;
        job->extents[LC_BAND_AXIS] = lc_ceil_div(starts + LC_BAND - 1, LC_BAND);
        job->rows = job->rows / starts * job->extents[LC_BAND_AXIS];
    }
    memcpy(job->cost.name, draft->name, sizeof job->cost.name);
    for (int64_t i = 0; i < self->step->touches.count; i++) {
        job->cost.bytes += count_bytes(draft, &self->step->touches.items[i]);
    }
    return LC_OK;
}

static lc_status plan_draft(lc_context *context, lc_draft *draft, lc_step *step) {
    lc_fused_job *job = calloc(1, sizeof *job);
    if (!job) return LC_NO_HOST_MEMORY;
    step->type = &lc_fused_type;
    step->job = job;
    draft->form.band = 1;
    LC_TRY(lc_lower_group(draft));
    if (!draft->form.on_cpu && lc_shares_rows(draft)) {
        draft->form.band = LC_BAND;
        LC_TRY(lc_lower_group(draft));
    }
    lc_settle_axes(draft);
    lc_find_stages(draft);
    lc_choose_form(draft);
    lc_find_passes(draft);
    LC_TRY(write_job(&(writer){draft, step, job}));
    step->operations = draft->operations;
    return lc_find_program(context, &draft->form, draft->instructions, &job->program);
}

static lc_status plan_for(lc_device device, lc_context *context, const lc_grouping *grouping,
                          int number, lc_step *step) {
    lc_draft *draft = malloc(sizeof *draft);
    if (!draft) return LC_NO_HOST_MEMORY;
    memset(draft, 0,
           offsetof(lc_draft, instructions)); // the rest is large, and is set as it is used
    draft->grouping = grouping;
    draft->number = number;
    draft->device = device;
    draft->form.on_cpu = device == LC_CPU;
    const lc_status status = plan_draft(context, draft, step);
    free(draft);
    return status;
}

static lc_status rehearse_for_gpu(lc_context *context, const lc_grouping *grouping, int number) {
    lc_step step = {0};
    const lc_status status = plan_for(lc_usual_gpu(), context, grouping, number, &step);
    lc_free_step(&step);
    return status;
}

lc_status lc_plan_fused_step(lc_context *context, const lc_grouping *grouping, int number,
                             lc_step *step) {
    if (context->tape->rehearses_for_gpu) LC_TRY(rehearse_for_gpu(context, grouping, number));
    return plan_for(step->device, context, grouping, number, step);
}
