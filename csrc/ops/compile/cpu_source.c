// Writes the C of a program's segments: plain loops over a tile, which the compiler vectorises.
#include "base/embedded.h"
#include "ops/compile/tiling.h"
#include "ops/elementwise/map.h"

#include <string.h>

#define C_TYPE(NAME, name, type, ...) #type,
static const char *const c_types[] = {LC_DTYPES(C_TYPE)};
#define UPPER_NAME(NAME, ...) #NAME,
static const char *const upper_names[] = {LC_DTYPES(UPPER_NAME)};

#define EXPRESSIONS(NAME, name, inputs, rule, result, integers, floats, complexes) \
    {LC_QUOTE(LC_EXPRESSION(integers)), LC_QUOTE(LC_EXPRESSION(floats))},
static const char *const expressions[][2] = {LC_MAP_OPS(EXPRESSIONS)};

// Appends a header that is built in, without its lines that include others of those.
static void append_header(lc_text *text, const char *name) {
    for (const char *line = lc_kernel_file(name); line && *line;) {
        const size_t length = strcspn(line, "\n") + (strchr(line, '\n') != NULL);
        const bool is_left_out = strncmp(line, "#include \"", strlen("#include \"")) == 0 ||
                                 strncmp(line, "#pragma once", strlen("#pragma once")) == 0;
        if (!is_left_out) lc_text_append(text, line, length);
        line += length;
    }
}

void lc_write_prelude(lc_text *text) {
    append_header(text, "array/portable/dtypes.h");
    append_header(text, "array/portable/convert.h");
    append_header(text, "ops/compile/portable.h");
    append_header(text, "ops/compile/support/segment.h");
}

// A segment names its values, words and slots by numbers of its own, so that those which differ
// only in these have one text, as the turns of a loop do.
typedef struct {
    lc_text *text;
    const lc_program *program;
    const lc_segment_plan *plan;
    lc_bindings *bindings;
    int names[LC_MOST_INSTRUCTIONS]; // 0 for a value that the segment does not need
} writer;

#define WRITE(self, ...) lc_text_format((self)->text, __VA_ARGS__)

static const lc_instruction *at(const writer *self, int number) {
    return &self->program->instructions[number];
}

// The segment's own number for a word or a slot.
static int bind(const writer *self, int number) {
    self->bindings->numbers[self->bindings->count] = (int16_t)number;
    return self->bindings->count++;
}

// Whether the segment has the value from its instruction, and not from a slot.
static bool is_computed(const writer *self, int number) {
    return self->plan->computes[number] || lc_is_repeated(self->program, at(self, number));
}

static void write_term(const writer *self, const char *position, int step, const char *stride,
                       int pattern) {
    if (step == LC_ANY_STEP) {
        WRITE(self, " + %s * %s%d", position, stride, pattern);
    } else if (step != 0) {
        WRITE(self, " + %s * %d", position, step);
    }
}

static void write_element(const writer *self, int number) {
    const lc_form *form = &self->program->form;
    const int pattern = at(self, number)->pattern;
    const int16_t *steps = form->patterns[pattern].steps;
    WRITE(self, "memory%d[0", self->names[number]);
    if (form->row_rank > 0) write_term(self, "r", steps[form->loop_rank], "down", pattern);
    if (self->plan->in_loop) write_term(self, "c", steps[0], "right", pattern);
    WRITE(self, "]");
}

static int input_name(const writer *self, const lc_instruction *own, int input) {
    return self->names[own->inputs[input]];
}

static void write_map(const writer *self, const lc_instruction *own) {
    if (lc_map_ops[own->op].result == LC_RESULT_SELECT) {
        WRITE(self, "v%d ? v%d : v%d", input_name(self, own, 0), input_name(self, own, 1),
              input_name(self, own, 2));
        return;
    }
    const bool is_wide = lc_dtype_size(own->works_in) == sizeof(uint64_t);
    WRITE(self, "({ typedef %s T; ", c_types[own->works_in]);
    WRITE(self, "typedef %s U; ", c_types[is_wide ? LC_UINT64 : LC_UINT32]);
    for (int i = 0; i < lc_map_ops[own->op].inputs; i++) {
        WRITE(self, "const T %c = v%d; ", "xyz"[i], input_name(self, own, i));
    }
    WRITE(self, "%s; })", expressions[own->op][lc_is_float(own->works_in)]);
}

static void write_cast(const writer *self, const lc_instruction *own) {
    const int input = input_name(self, own, 0);
    const lc_dtype from = at(self, own->inputs[0])->dtype;
    const char *to = upper_names[own->dtype];
    if (lc_is_complex(from) && own->dtype == LC_BOOL) {
        WRITE(self, "(v%d.re != 0) | (v%d.im != 0)", input, input);
    } else if (lc_is_complex(from)) {
        WRITE(self, "{v%d.re, v%d.im}", input, input);
    } else if (lc_is_half(from)) {
        WRITE(self, "LC_TO_%s(lc_%s_to_float(v%d))", to, lc_dtype_name(from), input);
    } else {
        WRITE(self, "LC_TO_%s(v%d)", to, input);
    }
}

static void write_expression(const writer *self, int number) {
    const lc_instruction *own = at(self, number);
    const int name = self->names[number];
    switch (own->kind) {
    case LC_DO_CONSTANT:
        WRITE(self, "LC_CONSTANT(%s, %d)", c_types[own->dtype], bind(self, own->word));
        break;
    case LC_DO_MAP: write_map(self, own); break;
    case LC_DO_CAST: write_cast(self, own); break;
    case LC_DO_PART: WRITE(self, "v%d.%s", input_name(self, own, 0), own->op ? "im" : "re"); break;
    case LC_DO_GATHER:
        WRITE(self, "LC_GATHER(%s, &", c_types[own->dtype]);
        write_element(self, number);
        WRITE(self, ", v%d, extent%d, inner%d)", input_name(self, own, 0), name, name);
        break;
    default: write_element(self, number);
    }
}

static void write_value(const writer *self, int number) {
    const lc_instruction *own = at(self, number);
    if (own->kind == LC_DO_STORE) {
        write_element(self, number);
        WRITE(self, " = v%d;\n", input_name(self, own, 0));
        return;
    }
    WRITE(self, "const %s v%d = ", c_types[own->dtype], self->names[number]);
    if (is_computed(self, number)) {
        write_expression(self, number);
    } else {
        WRITE(self, own->in_loop ? "loop%d[e]" : "row%d[r]", self->names[number]);
    }
    WRITE(self, ";\n");
}

// How many of the segment's two loops a value's code lies within.
static int depth_of(const writer *self, int number) {
    const lc_instruction *own = at(self, number);
    const lc_form *form = &self->program->form;
    if (own->kind == LC_DO_CONSTANT) return 0;
    if (!self->plan->in_loop) return 2;
    if (!own->in_loop) return form->is_across ? 2 : 1;
    if (own->kind != LC_DO_LOAD || !is_computed(self, number)) return 2;
    return form->patterns[own->pattern].steps[lc_lanes_axis(form)] == 0 ? 1 : 2;
}

static void write_values(const writer *self, int depth) {
    for (int i = 0; i < self->program->form.instruction_count; i++) {
        if (self->names[i] && depth_of(self, i) == depth) write_value(self, i);
    }
}

static void write_pointers(const writer *self, int number) {
    const lc_instruction *own = at(self, number);
    const lc_segment_plan *plan = self->plan;
    const char *type = c_types[own->dtype];
    const int name = self->names[number];
    const bool is_fetched = !is_computed(self, number);
    if ((is_fetched && !own->in_loop) || (plan->saves[number] && !plan->in_loop)) {
        WRITE(self, "%s *row%d = LC_ROW_SLOT(%d);\n", type, name,
              bind(self, plan->row_slots[number]));
    }
    if ((is_fetched && own->in_loop) || (plan->saves[number] && plan->in_loop)) {
        WRITE(self, "%s *loop%d = LC_LOOP_SLOT(%d);\n", type, name,
              bind(self, plan->loop_slots[number]));
    }
    if (is_fetched || !lc_has_pattern(own)) return;
    const int word = bind(self, own->word);
    WRITE(self, "%s *memory%d = LC_MEMORY(%s, %d, %d);\n", type, name, type, word, own->pattern);
    if (own->kind != LC_DO_GATHER) return;
    WRITE(self, "const int64_t extent%d = LC_WORDS(%d)[LC_WORD_EXTENT];\n", name, word);
    WRITE(self, "const int64_t inner%d = LC_WORDS(%d)[LC_WORD_INNER];\n", name, word);
}

static void write_strides(const writer *self) {
    const lc_form *form = &self->program->form;
    for (int i = 0; i < form->pattern_count; i++) {
        const int word = form->patterns[i].word;
        WRITE(self, "const int64_t right%d = tile->words[%d];\n", i, word);
        if (form->row_rank == 0) continue;
        WRITE(self, "const int64_t down%d = tile->words[%d];\n", i, word + form->loop_rank);
    }
}

static void name_values(writer *self) {
    const int count = self->program->form.instruction_count;
    for (int i = 0; i < count; i++) {
        const lc_instruction *own = at(self, i);
        self->names[i] = self->plan->computes[i] || self->plan->saves[i];
        for (int j = 0; self->plan->computes[i] && j < LC_COUNT(own->inputs); j++) {
            if (own->inputs[j] != LC_NO_VALUE) self->names[own->inputs[j]] = 1;
        }
    }
    for (int i = 0, named = 0; i < count; i++) {
        if (self->names[i]) self->names[i] = ++named;
    }
}

void lc_write_segment(lc_text *text, const lc_program *program, const lc_segment_plan *plan,
                      lc_bindings *bindings) {
    const lc_form *form = &program->form;
    const char *order = !plan->in_loop ? "ROWS" : form->is_across ? "ACROSS" : "ALONG";
    writer self = {text, program, plan, bindings, {0}};
    name_values(&self);
    WRITE(&self, "{\nconst int64_t rows = %s, columns = tile->columns;\n",
          form->row_rank ? "tile->rows" : "1");
    write_strides(&self);
    for (int i = 0; i < form->instruction_count; i++) {
        if (self.names[i]) write_pointers(&self, i);
    }
    write_values(&self, 0);
    WRITE(&self, "LC_OUTER_%s {\n", order);
    write_values(&self, 1);
    WRITE(&self, "LC_INNER_%s {\nconst int64_t e = LC_PLACE_%s;\n", order, order);
    write_values(&self, 2);
    for (int i = 0; i < form->instruction_count; i++) {
        if (!plan->saves[i]) continue;
        WRITE(&self, plan->in_loop ? "loop%d[e] = v%d;\n" : "row%d[r] = v%d;\n", self.names[i],
              self.names[i]);
    }
    WRITE(&self, "}\n}\n}\n");
}
