// Cuts each of a program's passes into steps, gives values their slots, and compiles the segments.
#include "ops/compile/tiling.h"

#include "base/interrupt.h"
#include "ops/elementwise/map.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

// In a longer chain of dependent instructions, a core no longer overlaps one turn with the next.
enum { LONGEST_SEGMENT = 48 };
enum { NEVER = -1 };

// Where a segment's body is in the source.
typedef struct {
    size_t start, length;
} body;

typedef struct {
    const lc_program *program;
    lc_text source;
    LC_LIST(body) bodies;
    int row_slots[LC_MOST_INSTRUCTIONS], loop_slots[LC_MOST_INSTRUCTIONS];
    bool is_kept[LC_MOST_INSTRUCTIONS]; // in its loop slot, for a later pass
    LC_LIST(int) body_of_step;          // NEVER for a call

    // The pass in hand. Phase n is a segment and then calls, at times 2n and 2n + 1.
    int stage;
    bool in_loop;
    int phases[LC_MOST_INSTRUCTIONS]; // NEVER for an instruction of another pass
    int last_times[LC_MOST_INSTRUCTIONS];
    int busy_until[LC_MOST_INSTRUCTIONS]; // [loop slot]
    lc_segment_plan segment;

    lc_tiling *tiling;
} builder;

static const lc_instruction *at(const builder *self, int number) {
    return &self->program->instructions[number];
}

static bool is_call(const lc_instruction *own) {
    if (own->kind != LC_DO_MAP) return own->kind == LC_DO_DRAW || own->kind == LC_DO_REDUCE;
    const bool selects = lc_map_ops[own->op].result == LC_RESULT_SELECT;
    return !selects && (lc_is_complex(own->works_in) || !lc_is_simple_map(own->op));
}

bool lc_is_repeated(const lc_program *program, const lc_instruction *instruction) {
    if (instruction->kind == LC_DO_CONSTANT) return true;
    if (instruction->kind != LC_DO_LOAD || !instruction->in_loop) return false;
    const lc_form *form = &program->form;
    const int step = form->patterns[instruction->pattern].steps[lc_lanes_axis(form)];
    return step == 0 || step == 1;
}

static bool is_in_pass(const builder *self, const lc_instruction *own) {
    if (lc_is_repeated(self->program, own)) return false;
    return self->in_loop ? lc_runs_in_pass(own, self->stage)
                         : lc_runs_before_pass(own, self->stage);
}

// Puts each instruction in the first phase that has its inputs. Returns how many phases there are.
static int assign_phases(builder *self) {
    const int count = self->program->form.instruction_count;
    int end = 0;
    int earliest = 0;
    int sizes[LC_MOST_INSTRUCTIONS + 1] = {0};
    for (int i = 0; i < count; i++) {
        const lc_instruction *own = at(self, i);
        self->phases[i] = NEVER;
        if (!is_in_pass(self, own)) continue;
        int phase = earliest;
        for (int j = 0; j < LC_COUNT(own->inputs); j++) {
            const int input = own->inputs[j];
            if (input == LC_NO_VALUE || self->phases[input] == NEVER) continue;
            phase = (int)lc_max(phase, self->phases[input] + is_call(at(self, input)));
        }
        if (++sizes[phase] >= LONGEST_SEGMENT) earliest = phase + 1;
        self->phases[i] = phase;
        end = (int)lc_max(end, phase + 1);
    }
    for (int i = 0; i < count; i++) { // a segment may load again what a store overwrites
        if (self->phases[i] != NEVER && at(self, i)->kind == LC_DO_STORE) self->phases[i] = end - 1;
    }
    return end;
}

static int time_of(const builder *self, int number) {
    return 2 * self->phases[number] + is_call(at(self, number));
}

// Finds when each value is last needed in a slot of the pass's own kind.
static void find_last_times(builder *self) {
    const int count = self->program->form.instruction_count;
    for (int i = 0; i < count; i++) self->last_times[i] = NEVER;
    for (int i = 0; i < count; i++) {
        const lc_instruction *user = at(self, i);
        const bool is_here = self->phases[i] != NEVER;
        const bool is_later =
            !self->in_loop || (self->program->form.keeps && user->passes >> self->stage > 1);
        for (int j = 0; j < LC_COUNT(user->inputs); j++) {
            const int input = user->inputs[j];
            if (input == LC_NO_VALUE || (user->kind == LC_DO_REDUCE && j == 2 && self->in_loop)) {
                continue;
            }
            const bool is_own = self->phases[input] != NEVER;
            int time = NEVER;
            if (is_here && (is_own || is_call(user))) time = time_of(self, i);
            if (!is_here && is_own && is_later) time = INT_MAX;
            self->last_times[input] = (int)lc_max(self->last_times[input], time);
        }
    }
}

static int take_row_slots(lc_tiling *tiling, int count, lc_dtype dtype) {
    tiling->row_slots += count;
    tiling->row_width = (int)lc_max(tiling->row_width, lc_dtype_size(dtype));
    return tiling->row_slots - count;
}

// Gives a value a slot of the pass's own kind.
static void give_slot(builder *self, int number, int now) {
    lc_tiling *tiling = self->tiling;
    const lc_dtype dtype = at(self, number)->dtype;
    if (!self->in_loop) {
        self->row_slots[number] = take_row_slots(tiling, 1, dtype);
        return;
    }
    int slot = 0;
    while (slot < tiling->loop_slots && self->busy_until[slot] >= now) slot++;
    self->busy_until[slot] = self->last_times[number];
    self->loop_slots[number] = slot;
    tiling->loop_slots = (int)lc_max(tiling->loop_slots, slot + 1);
    tiling->loop_width = (int)lc_max(tiling->loop_width, lc_dtype_size(dtype));
}

static int *own_slots(builder *self) { return self->in_loop ? self->loop_slots : self->row_slots; }

// Whether one of a phase's calls takes the value in a slot of the pass's own kind.
static bool is_called_with(const builder *self, int value, int phase) {
    for (int i = value + 1; i < self->program->form.instruction_count; i++) {
        const lc_instruction *user = at(self, i);
        if (self->phases[i] != phase || !is_call(user)) continue;
        if (user->inputs[0] == value || user->inputs[1] == value) return true;
        if (user->inputs[2] == value && user->kind != LC_DO_REDUCE) return true;
    }
    return false;
}

static lc_status add_step(builder *self, lc_tile_step step, int its_body) {
    LC_TRY(LC_APPEND(&self->body_of_step, its_body));
    return LC_APPEND(&self->tiling->steps, step);
}

// Gives the number of a function with this body, which it adds to the source unless there is one.
static lc_status find_body(builder *self, const lc_text *text, int *number) {
    LC_TRY(lc_text_check(text));
    LC_TRY(lc_text_check(&self->source));
    for (*number = 0; *number < self->bodies.count; ++*number) {
        const body *known = &self->bodies.items[*number];
        if (known->length != text->length) continue;
        if (memcmp(self->source.data + known->start, text->data, text->length) == 0) return LC_OK;
    }
    lc_text_format(&self->source,
                   "\nvoid lc_segment_%d(const lc_tile *tile, const int16_t *bound) ", *number);
    const body added = {self->source.length, text->length};
    lc_text_append(&self->source, text->data, text->length);
    return LC_APPEND(&self->bodies, added);
}

static lc_status write_segment(builder *self) {
    LC_SCOPED_TEXT text = {0};
    lc_bindings bindings;
    bindings.count = 0;
    lc_write_segment(&text, self->program, &self->segment, &bindings);
    const lc_tile_step step = {.first_bound = (int)self->tiling->bound.count};
    for (int i = 0; i < bindings.count; i++) {
        LC_TRY(LC_APPEND(&self->tiling->bound, bindings.numbers[i]));
    }
    int number = 0;
    LC_TRY(find_body(self, &text, &number));
    return add_step(self, step, number);
}

static lc_status add_segment(builder *self, int phase) {
    lc_segment_plan *plan = &self->segment;
    bool is_empty = true;
    for (int i = 0; i < self->program->form.instruction_count; i++) {
        const bool is_foreign = self->phases[i] == NEVER && own_slots(self)[i] == LC_NO_SLOT;
        plan->computes[i] = self->phases[i] == phase && !is_call(at(self, i));
        plan->saves[i] = self->last_times[i] > 2 * phase &&
                         (plan->computes[i] || (is_foreign && is_called_with(self, i, phase)));
        if (plan->saves[i]) give_slot(self, i, 2 * phase);
        is_empty = is_empty && !plan->computes[i] && !plan->saves[i];
    }
    if (is_empty) return LC_OK;
    plan->in_loop = self->in_loop;
    plan->row_slots = self->row_slots;
    plan->loop_slots = self->loop_slots;
    return write_segment(self);
}

static lc_status add_call(builder *self, int number) {
    const lc_instruction *own = at(self, number);
    const bool folds = own->kind == LC_DO_REDUCE;
    if (folds) {
        self->row_slots[number] = take_row_slots(self->tiling, LC_SLOTS_OF_A_FOLD, own->dtype);
    } else {
        give_slot(self, number, time_of(self, number));
    }
    lc_tile_step step = {.instruction = number};
    step.result = folds ? self->row_slots[number] : own_slots(self)[number];
    for (int i = 0; i < LC_COUNT(own->inputs); i++) {
        const int *slots = folds && i == 2 ? self->row_slots : own_slots(self);
        step.inputs[i] = own->inputs[i] == LC_NO_VALUE ? LC_NO_SLOT : slots[own->inputs[i]];
    }
    return add_step(self, step, NEVER);
}

// Frees the loop's slots, but for those whose values are kept for a later pass.
static void end_pass(builder *self) {
    for (int i = 0; i < self->program->form.instruction_count; i++) {
        if (at(self, i)->in_loop && self->last_times[i] == INT_MAX) self->is_kept[i] = true;
        if (!self->is_kept[i]) self->loop_slots[i] = LC_NO_SLOT;
    }
    for (int slot = 0; slot < self->tiling->loop_slots; slot++) {
        if (self->busy_until[slot] != INT_MAX) self->busy_until[slot] = NEVER;
    }
}

static lc_status add_pass(builder *self, int stage, bool in_loop, lc_step_range *range) {
    self->stage = stage;
    self->in_loop = in_loop;
    const int phases = assign_phases(self);
    find_last_times(self);
    range->first = (int)self->tiling->steps.count;
    for (int phase = 0; phase < phases; phase++) {
        LC_TRY(add_segment(self, phase));
        for (int i = 0; i < self->program->form.instruction_count; i++) {
            if (self->phases[i] == phase && is_call(at(self, i))) LC_TRY(add_call(self, i));
        }
    }
    range->end = (int)self->tiling->steps.count;
    if (in_loop) end_pass(self);
    return LC_OK;
}

// Any failure but a lack of memory or an interrupt means that nothing can be compiled here.
static lc_status compile(lc_context *context, const lc_text *text, const lc_kernel **kernel) {
    LC_TRY(lc_text_check(text));
    const char *options[LC_MOST_LEVEL_OPTIONS + 2] = {"-fno-trapping-math", "-pipe"};
    const int count = 2 + lc_cpu_level_options(options + 2);
    const lc_kernel_source source = {text->data, "fused", options, count, true};
    const lc_status status = lc_compile_kernel(context, true, &source, kernel);
    LC_TRY(lc_check_interrupt());
    return status == LC_INVALID || status == LC_FAILED ? LC_UNAVAILABLE : status;
}

static lc_status build(lc_context *context, builder *self, lc_program *program) {
    lc_tiling *tiling = self->tiling;
    for (int i = 0; i < program->form.instruction_count; i++) {
        self->row_slots[i] = LC_NO_SLOT;
        self->loop_slots[i] = LC_NO_SLOT;
    }
    lc_write_prelude(&self->source);
    for (int stage = 0; stage < program->form.stages; stage++) {
        LC_TRY(add_pass(self, stage, false, &tiling->before[stage]));
        LC_TRY(add_pass(self, stage, true, &tiling->passes[stage]));
    }
    LC_TRY(compile(context, &self->source, &program->kernel));
    for (int i = 0; i < tiling->steps.count; i++) {
        if (self->body_of_step.items[i] == NEVER) continue;
        char name[32];
        snprintf(name, sizeof name, "lc_segment_%d", self->body_of_step.items[i]);
        tiling->steps.items[i].segment = lc_cpu_symbol(program->kernel, name);
        if (!tiling->steps.items[i].segment) {
            return LC_FAIL(LC_UNAVAILABLE, "the C compiler has hidden the kernel");
        }
    }
    return LC_OK;
}

static lc_status fill_tiling(lc_context *context, lc_program *program) {
    builder *self = calloc(1, sizeof *self);
    if (!self) return LC_NO_HOST_MEMORY;
    self->program = program;
    self->tiling = program->tiling;
    const lc_status status = build(context, self, program);
    lc_text_free(&self->source);
    free(self->bodies.items);
    free(self->body_of_step.items);
    free(self);
    return status;
}

lc_status lc_cpu_build_program(lc_context *context, lc_program *program) {
    program->tiling = calloc(1, sizeof *program->tiling);
    if (!program->tiling) return LC_NO_HOST_MEMORY;
    const lc_status status = fill_tiling(context, program);
    if (status == LC_OK) return LC_OK;
    free(program->tiling->bound.items);
    free(program->tiling->steps.items);
    free(program->tiling);
    return status;
}
