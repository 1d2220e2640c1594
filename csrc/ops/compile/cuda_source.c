// Writes a program as CUDA, over kernels/compile.cuh.
#include "cuda/catalogue.h"
#include "ops/compile/program.h"
#include "ops/compile/record.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    lc_text text;
    const lc_program *program;
    const lc_form *form;
    bool has_many_functions; // inlined, they would take seconds to compile
} writer;

#define WRITE(self, ...) lc_text_format(&(self)->text, __VA_ARGS__)

static const lc_instruction *at(const writer *self, int number) {
    return &self->program->instructions[number];
}

// A value of the loop is an array, over the thread's trips `t` and each trip's elements `k`.
static lc_label name_of(const writer *self, int number) {
    lc_label name;
    snprintf(name.text, sizeof name.text, at(self, number)->in_loop ? "v%d[t][k]" : "v%d", number);
    return name;
}

#define NAME(number) (name_of(self, number).text)
#define SYMBOL(dtype) lc_dtype_symbol((lc_dtype)(dtype))

// The offset that some axes add, given the array of positions along them.
static void write_terms(writer *self, const lc_pattern *pattern, int first, int count,
                        const char *positions) {
    for (int i = 0; i < count; i++) {
        const int step = pattern->steps[first + i];
        if (step == 1) WRITE(self, " + %s[%d]", positions, i);
        if (step == LC_ANY_STEP) {
            WRITE(self, " + %s[%d] * (index)job.words[%d]", positions, i,
                  pattern->word + first + i);
        }
    }
}

// An access's offset from its address, at the first element of a trip.
static void write_offset(writer *self, const lc_instruction *own) {
    WRITE(self, "(row%d", own->pattern);
    if (own->in_loop) {
        write_terms(self, &self->form->patterns[own->pattern], 0, self->form->loop_rank, "trip.at");
    }
    WRITE(self, ")");
}

static void write_address(writer *self, const lc_instruction *own) {
    WRITE(self, "(stored<%s> *)job.words[%d] + ", SYMBOL(own->dtype), own->word);
    write_offset(self, own);
}

// Whether a trip's elements lie one after another. With packs, they do or they are all the same.
static int step_of(const writer *self, const lc_instruction *own) {
    return self->form->patterns[own->pattern].steps[0] == 1;
}

static void write_map(writer *self, const lc_instruction *own) {
    const int16_t *inputs = own->inputs;
    const lc_map_traits *op = &lc_map_ops[own->op];
    if (op->result == LC_RESULT_SELECT) {
        WRITE(self, "%s ? %s : %s", NAME(inputs[0]), NAME(inputs[1]), NAME(inputs[2]));
        return;
    }
    const bool is_called = self->has_many_functions && !lc_is_simple_map(own->op);
    WRITE(self, "%s<map_%s, %s, %s>(", is_called ? "call" : "apply", op->symbol,
          SYMBOL(own->works_in), SYMBOL(own->dtype));
    for (int i = 0; i < 3; i++) {
        WRITE(self, "%s%s", NAME(inputs[i < op->inputs ? i : 0]), i < 2 ? ", " : ")");
    }
}

static void write_expression(writer *self, const lc_instruction *own) {
    const char *dtype = SYMBOL(own->dtype);
    const int input = own->inputs[0];
    switch (own->kind) {
    case LC_DO_CONSTANT: WRITE(self, "constant<%s>(job.words + %d)", dtype, own->word); break;
    case LC_DO_MAP: write_map(self, own); break;
    case LC_DO_CAST:
        WRITE(self, "convert<%s, %s>(%s)", SYMBOL(at(self, input)->dtype), dtype, NAME(input));
        break;
    case LC_DO_PART: WRITE(self, "%s.%s", NAME(input), own->op ? "im" : "re"); break;
    case LC_DO_GATHER:
        WRITE(self, own->in_loop ? "gather(k < trip.count, " : "gather(true, ");
        write_address(self, own);
        WRITE(self, "%s, %s, job.words + %d)", own->in_loop && step_of(self, own) ? " + k" : "",
              NAME(input), own->word);
        break;
    case LC_DO_DRAW:
        WRITE(self, "draw_one<(lc_distribution)%d, %s>(job.words + %d, ", own->op, dtype,
              own->word);
        write_offset(self, own);
        WRITE(self, ")");
        break;
    default:
        WRITE(self, "*(");
        write_address(self, own);
        WRITE(self, ")");
    }
}

static void write_before_pass(writer *self, int stage) {
    bool has_met = false;
    for (int i = 0; i < self->form->instruction_count; i++) {
        const lc_instruction *own = at(self, i);
        if (!lc_runs_before_pass(own, stage) || own->kind == LC_DO_STORE) continue;
        WRITE(self, "const stored<%s> v%d = ", SYMBOL(own->dtype), i);
        write_expression(self, own);
        WRITE(self, ";\n");
    }
    for (int i = 0; i < self->form->instruction_count; i++) {
        const lc_instruction *own = at(self, i);
        if (!lc_runs_before_pass(own, stage) || own->kind != LC_DO_STORE) continue;
        if (own->is_in_place && !has_met) WRITE(self, "__syncthreads();\n"); // others read it
        has_met = has_met || own->is_in_place;
        WRITE(self, "if (place.leads()) *(");
        write_address(self, own);
        WRITE(self, ") = v%d;\n", own->inputs[0]);
    }
}

static bool is_fetch(const lc_instruction *own) {
    return own->kind == LC_DO_LOAD || own->kind == LC_DO_DRAW;
}

static void write_fetch(writer *self, int number) {
    const lc_instruction *own = at(self, number);
    if (own->kind == LC_DO_LOAD) {
        WRITE(self, "load<%d>(v%d[t], ", step_of(self, own), number);
        write_address(self, own);
        WRITE(self, ", trip.count);\n");
    } else {
        WRITE(self, "draw_run<(lc_distribution)%d, %s, %d>(v%d[t], job.words + %d, ", own->op,
              SYMBOL(own->dtype), step_of(self, own), number, own->word);
        write_offset(self, own);
        WRITE(self, ");\n");
    }
}

static void write_element(writer *self, int number) {
    const lc_instruction *own = at(self, number);
    const int16_t *inputs = own->inputs;
    if (own->kind == LC_DO_REDUCE) {
        WRITE(self, "if (k < trip.count) fold%d.add(", number);
        for (int i = 0; i < 3; i++) {
            WRITE(self, "%s, ", inputs[i] == LC_NO_VALUE ? "{}" : NAME(inputs[i]));
        }
        WRITE(self, "trip.first + k);\n");
        return;
    }
    WRITE(self, "%s = ", NAME(number));
    if (own->kind == LC_DO_STORE) {
        WRITE(self, "%s", NAME(inputs[0]));
    } else {
        write_expression(self, own);
    }
    WRITE(self, ";\n");
}

static void declare_loop_values(writer *self, uint32_t passes) {
    for (int i = 0; i < self->form->instruction_count; i++) {
        if (!at(self, i)->in_loop || !(at(self, i)->passes & passes)) continue;
        WRITE(self, "stored<%s> v%d[form::trips][form::pack];\n", SYMBOL(at(self, i)->dtype), i);
    }
}

// All of a round's loads come first, so that they are in flight together.
static void write_loop(writer *self, int stage) {
    const int count = self->form->instruction_count;
    const bool is_one_round = self->form->keeps || self->form->is_map;
    WRITE(self, "place.%s([&](auto span, index round) {\n",
          is_one_round ? "one_round" : "each_round");
    if (!self->form->keeps) declare_loop_values(self, 1U << stage);
    WRITE(self, "LC_EACH_TRIP {\nconst auto trip = place.trip(span, round, t);\n");
    for (int i = 0; i < count; i++) {
        if (lc_runs_in_pass(at(self, i), stage) && is_fetch(at(self, i))) write_fetch(self, i);
    }
    WRITE(self, "}\nLC_EACH_TRIP {\nconst auto trip = place.trip(span, round, t);\n");
    WRITE(self, "if (trip.count == 0) continue;\n");
    WRITE(self, "LC_EACH_ELEMENT {\n");
    for (int i = 0; i < count; i++) {
        if (lc_runs_in_pass(at(self, i), stage) && !is_fetch(at(self, i))) write_element(self, i);
    }
    WRITE(self, "}\n");
    for (int i = 0; i < count; i++) {
        if (!lc_runs_in_pass(at(self, i), stage) || at(self, i)->kind != LC_DO_STORE) continue;
        WRITE(self, "store(v%d[t], ", i);
        write_address(self, at(self, i));
        WRITE(self, ", trip.count);\n");
    }
    WRITE(self, "}\n});\n");
}

static bool is_fold_of(const lc_instruction *own, int stage) {
    return own->kind == LC_DO_REDUCE && own->stage == stage;
}

// Writes `before`, each of the stage's folds as an argument, and `after`.
static void write_folds(writer *self, int stage, const char *before, const char *after) {
    WRITE(self, "%s", before);
    for (int i = 0; i < self->form->instruction_count; i++) {
        if (is_fold_of(at(self, i), stage)) WRITE(self, ", fold%d", i);
    }
    WRITE(self, "%s", after);
}

// Returns whether the stage has any.
static bool declare_folds(writer *self, int stage) {
    int count = 0;
    for (int i = 0; i < self->form->instruction_count; i++) {
        const lc_instruction *own = at(self, i);
        if (!is_fold_of(own, stage)) continue;
        lc_reduce_job job;
        lc_start_reduce_job(&job, own->op, own->works_in);
        WRITE(self,
              "folding<reduce_%s<%s>, 0x%" PRIx64
              "ULL, (lc_finish)%d, %d, %d> fold%d(job.words + %d);\n",
              lc_reduce_ops[own->op].symbol, SYMBOL(own->works_in), job.identity.words[0].bits,
              own->finish, own->may_need_rescue, count++, i, own->word);
    }
    return count > 0;
}

static void write_pass(writer *self, int stage) {
    if (!declare_folds(self, stage)) {
        write_loop(self, stage);
        return;
    }
    WRITE(self, "const auto pass%d = [&]() {\n", stage);
    write_loop(self, stage);
    WRITE(self, "};\nif (!fold_all(place, pass%d", stage);
    write_folds(self, stage, "", ")) return;\n");
    for (int i = 0; i < self->form->instruction_count; i++) {
        if (is_fold_of(at(self, i), stage)) WRITE(self, "const auto v%d = fold%d.result;\n", i, i);
    }
}

static void write_form(writer *self) {
    const lc_form *form = self->form;
    WRITE(self, "#include <kernels/compile.cuh>\n\n"); // in quotes, it would not be cached
    WRITE(self, "struct form {\nusing index = %s;\n", form->is_huge ? "int64_t" : "int32_t");
    WRITE(self, "static constexpr int loop_rank = %d, row_rank = %d, folds = %d;\n",
          form->loop_rank, form->row_rank, form->folds);
    WRITE(self, "static constexpr int pack = %d, trips = %d, block = %d;\n", form->pack,
          form->trips, form->block);
    WRITE(self, "static constexpr bool is_map = %d, is_split = %d;\n", form->is_map,
          form->is_split);
    WRITE(self, "static constexpr bool is_across = %d, is_wide = %d;\n", form->is_across,
          form->is_wide);
    WRITE(self, "static constexpr bool is_ragged = %d, is_clustered = %d;\n", form->is_ragged,
          form->is_clustered);
    WRITE(self, "static constexpr int band = %d;\n};\n\n", form->band);
}

static void write_kernel(writer *self) {
    const lc_form *form = self->form;
    write_form(self);
    WRITE(self, "extern \"C\" __global__ void __launch_bounds__(form::block)\n");
    WRITE(self, "fused(LC_ARGUMENTS fused_arguments<%d> job) {\n", form->word_count);
    WRITE(self, "using index = form::index;\nconst thread_place<form> place(job.head);\n");
    for (int i = 0; i < form->pattern_count; i++) {
        WRITE(self, "const index row%d = 0", i);
        write_terms(self, &form->patterns[i], form->loop_rank, form->row_rank, "place.at");
        WRITE(self, ";\n");
    }
    if (form->keeps) declare_loop_values(self, UINT32_MAX);
    for (int stage = 0; stage < form->stages; stage++) {
        write_before_pass(self, stage);
        if (lc_has_pass(self->program, stage)) write_pass(self, stage);
    }
    WRITE(self, "}\n");
}

static bool has_many_functions(const lc_program *program) {
    enum { MOST_INLINED = 8 };
    int count = 0;
    for (int i = 0; i < program->form.instruction_count; i++) {
        const lc_instruction *own = &program->instructions[i];
        count += own->kind == LC_DO_MAP && !lc_is_simple_map(own->op);
    }
    return count > MOST_INLINED;
}

lc_status lc_cuda_build_program(lc_context *context, lc_program *program) {
    // The first is as for the operations' own kernels, and the second is for generic lambdas.
    static const char *const options[] = {"--fmad=false", "-default-device"};
    writer self = {.program = program, .form = &program->form};
    self.has_many_functions = has_many_functions(program);
    write_kernel(&self);
    LC_SCOPED_TEXT text = self.text;
    LC_TRY(lc_text_check(&text));
    const lc_kernel_source source = {text.data, "fused", options, LC_COUNT(options), true};
    return lc_compile_kernel(context, false, &source, &program->kernel);
}
