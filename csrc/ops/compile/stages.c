// When each of a draft's instructions runs.
#include "ops/compile/draft.h"

// The first stage that can use a value.
static int ready_stage(const lc_instruction *instruction) {
    return instruction->stage + (instruction->kind == LC_DO_REDUCE);
}

static void place_early(lc_draft *draft, int number) {
    lc_instruction *own = &draft->instructions[number];
    const unsigned loop_axes = (1U << draft->form.loop_rank) - 1;
    own->in_loop = lc_moving_axes(&draft->origins[number].walk) & loop_axes;
    if (own->kind == LC_DO_STORE && draft->form.is_map) own->in_loop = true;
    for (int i = 0; i < LC_COUNT(own->inputs); i++) {
        if (own->inputs[i] == LC_NO_VALUE) continue;
        const lc_instruction *input = &draft->instructions[own->inputs[i]];
        own->stage = (uint8_t)lc_max(own->stage, ready_stage(input));
        own->in_loop = own->in_loop || (input->in_loop && own->kind != LC_DO_REDUCE);
    }
}

void lc_find_stages(lc_draft *draft) {
    int last = 0;
    for (int i = 0; i < draft->form.instruction_count; i++) {
        place_early(draft, i);
        last = (int)lc_max(last, ready_stage(&draft->instructions[i]));
    }
    draft->form.stages = (uint8_t)(last + 1);
    // A write in place waits until nothing more will be read, and a row's is made once, at the end.
    for (int i = 0; i < draft->form.instruction_count; i++) {
        lc_instruction *own = &draft->instructions[i];
        if (own->kind == LC_DO_STORE && (own->is_in_place || !own->in_loop)) {
            own->stage = (uint8_t)last;
        }
    }
}

void lc_find_passes(lc_draft *draft) {
    for (int i = draft->form.instruction_count - 1; i >= 0; i--) {
        lc_instruction *own = &draft->instructions[i];
        const bool ends_a_pass =
            own->kind == LC_DO_REDUCE || (own->kind == LC_DO_STORE && own->in_loop);
        if (ends_a_pass) own->passes = 1U << own->stage;
        if (draft->form.keeps) own->passes &= -own->passes; // the first alone
        for (int j = 0; j < LC_COUNT(own->inputs); j++) {
            if (own->inputs[j] == LC_NO_VALUE) continue;
            lc_instruction *input = &draft->instructions[own->inputs[j]];
            if (input->in_loop) input->passes |= own->passes;
        }
    }
}
