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

typedef struct {
    lc_text *text;
    const lc_program *program;
    const lc_segment_plan *plan;
    bool needs[LC_MOST_INSTRUCTIONS];
} writer;

static const lc_instruction *at(const writer *self, int number) {
    return &self->program->instructions[number];
}

// Whether the segment has the value from its instruction, and not from a slot.
static bool is_computed(const writer *self, int number) {
    return self->plan->computes[number] || lc_is_repeated(self->program, at(self, number));
}

// `r` counts the tile's rows, `c` its columns, and `e` its elements in a slot.
static void write_offset(const writer *self, const lc_instruction *own) {
    const lc_form *form = &self->program->form;
    const lc_pattern *pattern = &form->patterns[own->pattern];
    const int row_step = form->row_rank ? pattern->steps[form->loop_rank] : 0;
    const int column_step = self->plan->in_loop ? pattern->steps[0] : 0;
    if (row_step == LC_ANY_STEP) {
        lc_text_format(self->text, "r * down%d", own->pattern);
    } else {
        lc_text_format(self->text, "r * %d", row_step);
    }
    if (column_step == LC_ANY_STEP) {
        lc_text_format(self->text, " + c * right%d", own->pattern);
    } else if (column_step != 0) {
        lc_text_format(self->text, " + c * %d", column_step);
    }
}

static void write_element(const writer *self, int number) {
    lc_text_format(self->text, "memory%d[", number);
    write_offset(self, at(self, number));
    lc_text_format(self->text, "]");
}

static void write_map(const writer *self, const lc_instruction *own) {
    const int16_t *inputs = own->inputs;
    if (lc_map_ops[own->op].result == LC_RESULT_SELECT) {
        lc_text_format(self->text, "v%d ? v%d : v%d", inputs[0], inputs[1], inputs[2]);
        return;
    }
    const lc_dtype wraps = lc_dtype_size(own->works_in) == sizeof(uint64_t) ? LC_UINT64 : LC_UINT32;
    lc_text_format(self->text, "({ typedef %s T; typedef %s U; const T", c_types[own->works_in],
                   c_types[wraps]);
    for (int i = 0; i < lc_map_ops[own->op].inputs; i++) {
        lc_text_format(self->text, "%s %c = v%d", i ? "," : "", "xyz"[i], inputs[i]);
    }
    lc_text_format(self->text, "; %s; })", expressions[own->op][lc_is_float(own->works_in)]);
}

static void write_cast(const writer *self, const lc_instruction *own) {
    const int input = own->inputs[0];
    const lc_dtype from = at(self, input)->dtype;
    if (lc_is_complex(from) && own->dtype == LC_BOOL) {
        lc_text_format(self->text, "(v%d.re != 0) | (v%d.im != 0)", input, input);
    } else if (lc_is_complex(from)) {
        lc_text_format(self->text, "{v%d.re, v%d.im}", input, input);
    } else if (lc_is_half(from)) {
        lc_text_format(self->text, "LC_TO_%s(lc_%s_to_float(v%d))", upper_names[own->dtype],
                       lc_dtype_name(from), input);
    } else {
        lc_text_format(self->text, "LC_TO_%s(v%d)", upper_names[own->dtype], input);
    }
}

static void write_expression(const writer *self, int number) {
    const lc_instruction *own = at(self, number);
    switch (own->kind) {
    case LC_DO_CONSTANT:
        lc_text_format(self->text, "LC_CONSTANT(%s, %d)", c_types[own->dtype], own->word);
        break;
    case LC_DO_MAP: write_map(self, own); break;
    case LC_DO_CAST: write_cast(self, own); break;
    case LC_DO_PART:
        lc_text_format(self->text, "v%d.%s", own->inputs[0], own->op ? "im" : "re");
        break;
    case LC_DO_GATHER:
        lc_text_format(self->text, "LC_GATHER(%s, &", c_types[own->dtype]);
        write_element(self, number);
        lc_text_format(self->text, ", v%d, extent%d, inner%d)", own->inputs[0], number, number);
        break;
    default: write_element(self, number);
    }
}

static void write_value(const writer *self, int number) {
    const lc_instruction *own = at(self, number);
    if (own->kind == LC_DO_STORE) {
        write_element(self, number);
        lc_text_format(self->text, " = v%d;\n", own->inputs[0]);
        return;
    }
    lc_text_format(self->text, "const %s v%d = ", c_types[own->dtype], number);
    if (is_computed(self, number)) {
        write_expression(self, number);
    } else {
        lc_text_format(self->text, own->in_loop ? "loop%d[e]" : "row%d[r]", number);
    }
    lc_text_format(self->text, ";\n");
}

// How many of the segment's loops a value's code lies within.
static int depth_of(const writer *self, int number) {
    const lc_instruction *own = at(self, number);
    const lc_form *form = &self->program->form;
    if (own->kind == LC_DO_CONSTANT) return 0;
    if (!self->plan->in_loop) return 1;
    if (!own->in_loop) return form->is_across ? 2 : 1;
    if (own->kind != LC_DO_LOAD || !is_computed(self, number)) return 2;
    return form->patterns[own->pattern].steps[form->is_across ? form->loop_rank : 0] == 0 ? 1 : 2;
}

static void write_values(const writer *self, int depth) {
    for (int i = 0; i < self->program->form.instruction_count; i++) {
        if (self->needs[i] && depth_of(self, i) == depth) write_value(self, i);
    }
}

static void write_pointers(const writer *self, int number) {
    const lc_instruction *own = at(self, number);
    const char *type = c_types[own->dtype];
    const bool is_saved = self->plan->saves[number];
    const bool is_fetched = !is_computed(self, number);
    if ((is_fetched && !own->in_loop) || (is_saved && !self->plan->in_loop)) {
        lc_text_format(self->text, "%s *row%d = LC_ROW_SLOT(%d);\n", type, number,
                       self->plan->row_slots[number]);
    }
    if ((is_fetched && own->in_loop) || (is_saved && self->plan->in_loop)) {
        lc_text_format(self->text, "%s *loop%d = LC_LOOP_SLOT(%d);\n", type, number,
                       self->plan->loop_slots[number]);
    }
    if (is_fetched || !lc_has_pattern(own)) return;
    lc_text_format(self->text, "%s *memory%d = (%s *)tile->words[%d] + tile->corners[%d];\n", type,
                   number, type, own->word, own->pattern);
    if (own->kind != LC_DO_GATHER) return;
    lc_text_format(self->text,
                   "const int64_t extent%d = tile->words[%d], inner%d = tile->words[%d];\n", number,
                   own->word + LC_WORD_EXTENT, number, own->word + LC_WORD_INNER);
}

static void write_strides(const writer *self) {
    const lc_form *form = &self->program->form;
    for (int i = 0; i < form->pattern_count; i++) {
        const int word = form->patterns[i].word;
        lc_text_format(self->text, "const int64_t right%d = tile->words[%d];\n", i, word);
        if (form->row_rank == 0) continue;
        lc_text_format(self->text, "const int64_t down%d = tile->words[%d];\n", i,
                       word + form->loop_rank);
    }
}

void lc_write_segment(lc_text *text, const lc_program *program, const lc_segment_plan *plan) {
    const int count = program->form.instruction_count;
    writer self = {text, program, plan, {false}};
    for (int i = 0; i < count; i++) {
        self.needs[i] = plan->computes[i] || plan->saves[i];
        for (int j = 0; plan->computes[i] && j < LC_COUNT(at(&self, i)->inputs); j++) {
            if (at(&self, i)->inputs[j] != LC_NO_VALUE) self.needs[at(&self, i)->inputs[j]] = true;
        }
    }
    lc_text_format(text, "\nvoid lc_segment_%d(const lc_tile *tile) {\n", plan->number);
    lc_text_format(text, "const int64_t rows = tile->rows, columns = tile->columns;\n");
    write_strides(&self);
    for (int i = 0; i < count; i++) {
        if (self.needs[i]) write_pointers(&self, i);
    }
    write_values(&self, 0);
    if (!plan->in_loop) {
        lc_text_format(text, "LC_INDEPENDENT for (int64_t r = 0; r < rows; r++) {{\n");
    } else if (program->form.is_across) {
        lc_text_format(text, "for (int64_t c = 0; c < columns; c++) {\nconst int64_t r = 0;\n");
        write_values(&self, 1);
        lc_text_format(text, "LC_INDEPENDENT for (int64_t r = 0; r < rows; r++) {\nconst int64_t e "
                             "= c * rows + r;\n");
    } else {
        lc_text_format(text, "for (int64_t r = 0; r < %s; r++) {\n",
                       program->form.row_rank ? "rows" : "1");
        write_values(&self, 1);
        lc_text_format(text, "LC_INDEPENDENT for (int64_t c = 0; c < columns; c++) {\nconst "
                             "int64_t e = r * columns + c;\n");
    }
    write_values(&self, plan->in_loop ? 2 : 1);
    for (int i = 0; i < count; i++) {
        if (plan->saves[i])
            lc_text_format(text, plan->in_loop ? "loop%d[e] = v%d;\n" : "row%d[r] = v%d;\n", i, i);
    }
    lc_text_format(text, "}}\n}\n");
}
