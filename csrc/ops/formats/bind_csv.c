#include "ops/formats/bind.h"

#include "ops/formats/csv.h"

#include <string.h>

static const lcb_type reader_type;

static lc_csv_reader *self_at(lua_State *L) { return lcb_object_at(L, 1, &reader_type); }

static void push_cell(lua_State *L, lc_cell cell) {
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    for (const char *at = cell.text; at < cell.end; at++) {
        luaL_addchar(&text, *at);
        at += cell.is_quoted && *at == '"';
    }
    luaL_pushresult(&text);
}

static void push_row(lua_State *L, const lc_csv_rows *rows) {
    lua_createtable(L, (int)rows->cells.count, 3);
    for (int64_t i = 0; i < rows->cells.count; i++) {
        push_cell(L, rows->cells.items[i]);
        lua_rawseti(L, -2, i + 1);
    }
    lcb_set_integer(L, "line", rows->row_line);
    lcb_set_integer(L, "next_line", rows->line + (rows->line == rows->row_line));
    lua_pushboolean(L, rows->cells.items[0].is_quoted);
    lua_setfield(L, -2, "starts_quoted");
}

// Takes the start of a text, whether that is all of it, and how many rows to give at most. Returns
// them as lists of strings, and what stopped it if the text is at fault.
static int sample(lua_State *L) {
    lc_csv_reader *self = self_at(L);
    if (self->columns.count > 0) lcb_error(L, "a reader with columns takes no sample");
    lc_csv_rows *rows = &self->rows;
    const lc_piece text = lcb_bytes(L, 2, "the text");
    rows->at = text.bytes;
    rows->end = rows->at + text.length;
    rows->is_last = lua_toboolean(L, 3);
    const int64_t most = lcb_integer(L, 4, "the count");
    lua_newtable(L);
    for (int64_t count = 1; count <= most; count++) {
        bool found = false;
        const lc_status status = lc_next_row(rows, &found);
        if (status == LC_INVALID) {
            lua_pushstring(L, lc_message());
            return 2;
        }
        lcb_check(L, status);
        if (!found) break;
        push_row(L, rows);
        lua_rawseti(L, -2, count);
    }
    return 1;
}

// Returns how many bytes wait for the rest of their row.
static int feed(lua_State *L) {
    lc_csv_reader *self = self_at(L);
    if (self->columns.count == 0) lcb_error(L, "the reader has no columns");
    lcb_check(L, lc_csv_add_text(self, lcb_bytes(L, 2, "the text")));
    LCB_RUN(L, lc_csv_read_rows(lcb_context(L), self));
    lua_pushinteger(L, self->rows.end - self->rows.at);
    return 1;
}

// The most cells of any row, and the line and first cell of the last.
static int summary(lua_State *L) {
    const lc_csv_reader *self = self_at(L);
    lua_pushinteger(L, self->reach);
    lua_pushinteger(L, self->last_label.line);
    lua_pushstring(L, self->last_label.text.text);
    return 3;
}

static int result(lua_State *L) {
    const lc_csv_reader *self = self_at(L);
    const int64_t columns = lcb_integer_in(L, 2, "the columns", 1, self->columns.count);
    lcb_array *out = lcb_push_empty(L);
    LCB_RUN(L, lc_csv_result(lcb_context(L), self, columns, lcb_live(L, out)));
    return 1;
}

static int release(lua_State *L) {
    lc_csv_free(self_at(L));
    return 0;
}

static const luaL_Reg methods[] = {
    {"sample", sample},   {"feed", feed},    {"summary", summary}, {"result", result},
    {"__close", release}, {"__gc", release}, {NULL, NULL},
};
static const lcb_type reader_type = {"luacuda.csv_reader", "a reader", sizeof(lc_csv_reader),
                                     methods};

// These three take the index of an option, or 0.
static char character_at(lua_State *L, int index) {
    return (char)(index ? lcb_string(L, index, "a mark")[0] : '\0');
}

static int64_t count_at(lua_State *L, int index) {
    return index ? lcb_integer_in(L, index, "a count", 0, INT64_MAX) : 0;
}

static int64_t length_at(lua_State *L, int index) {
    return index ? lcb_list_length(L, index, "a list") : 0;
}

static int64_t position_in(lua_State *L, int list, int64_t i) {
    lua_rawgeti(L, list, i);
    const int64_t position = lcb_integer_in(L, -1, "a position", 1, INT64_MAX);
    lua_pop(L, 1);
    return position;
}

// Takes a luacuda.CsvPlan.
int lcb_csv_reader(lua_State *L) {
    LCB_OPTIONS(plan, L, 1, separator, first_line, skipped, columns, least_cells, most_cells, dtype,
                decimal, thousands, missing);
    lc_csv_reader *self = lcb_push_object(L, &reader_type);
    self->rows.separator = character_at(L, plan.separator);
    self->rows.first_line = count_at(L, plan.first_line);
    self->rows.line = 1;
    self->least_cells = count_at(L, plan.least_cells);
    self->most_cells = count_at(L, plan.most_cells);
    self->numbers.dtype = plan.dtype ? lcb_dtype(L, plan.dtype) : LC_FLOAT64;
    self->numbers.mark = character_at(L, plan.decimal);
    self->numbers.thousands = character_at(L, plan.thousands);
    self->numbers.mark_is_sure = plan.decimal || plan.thousands;
    for (int64_t i = 1, count = length_at(L, plan.skipped); i <= count; i++) {
        const int64_t line = position_in(L, plan.skipped, i);
        lcb_check(L, LC_APPEND(&self->rows.skipped, line));
    }
    for (int64_t i = 1, count = length_at(L, plan.columns); i <= count; i++) {
        const int64_t column = position_in(L, plan.columns, i) - 1;
        lcb_check(L, LC_APPEND(&self->columns, column));
    }
    for (int64_t i = 1, count = length_at(L, plan.missing); i <= count; i++) {
        lua_rawgeti(L, plan.missing, i);
        const char *word = lcb_string(L, -1, "each of missing");
        lc_text_append(&self->numbers.missing, word, strlen(word) + 1);
        lua_pop(L, 1);
    }
    lcb_check(L, lc_text_check(&self->numbers.missing));
    return 1;
}

// Takes a path, the text above the rows, and a matrix.
int lcb_write_csv(lua_State *L) {
    const char *path = lcb_string(L, 1, "the path");
    const lc_piece header = lcb_bytes(L, 2, "the header");
    const lc_array *matrix = lcb_host_contents(L, 3);
    if (matrix->shape.ndim != 2 || lc_is_complex(matrix->dtype)) lcb_error(L, "want a real matrix");
    lcb_check(L, lc_csv_save(path, header, matrix));
    return 0;
}
