#include "ops/formats/csv_rows.h"

#include "base/word.h"

#include <inttypes.h>

// A place in a row that may yet turn out to be incomplete.
typedef struct {
    const char *at, *end;
    int64_t line;
    char separator;
} cursor;

static bool ends_line(char c) { return c == '\n' || c == '\r'; }

static bool ends_cell(char c, char separator) {
    return c == separator || ends_line(c) || (separator == ' ' && c == '\t');
}

static const char *find_cell_end(const char *at, const char *end, char separator) {
    for (; end - at >= 8; at += 8) {
        const uint64_t word = lc_word_at(at);
        const uint64_t separators = lc_bytes_below(word ^ LC_EACH_BYTE(separator), 1);
        const uint64_t suspects = separators | lc_bytes_below(word, '\r' + 1);
        if (!suspects) continue;
        at += lc_first_marked(suspects);
        break;
    }
    while (at < end && !ends_cell(*at, separator)) at++;
    return at;
}

static bool is_padding(char c, char separator) {
    return lc_is_blank(c) && (c != separator || c == ' ');
}

static void pass_padding(cursor *self) {
    while (self->at < self->end && is_padding(*self->at, self->separator)) self->at++;
}

// Moves past the quote that closes the one at the cursor. False if the text ends first.
static bool pass_quotes(cursor *self) {
    for (const char *at = self->at + 1; at < self->end; at++) {
        const char next = (char)(at + 1 < self->end ? at[1] : '\0');
        self->line += *at == '\n' || (*at == '\r' && next != '\n');
        if (*at != '"') continue;
        at++;
        if (next == '"') continue;
        self->at = at;
        return true;
    }
    return false;
}

// Leaves the cursor at what ends the cell. False if it opens a quote that the text does not close.
static bool read_cell(cursor *self, lc_cell *cell) {
    pass_padding(self);
    const char *const start = self->at;
    if (start < self->end && *start == '"' && !pass_quotes(self)) return false;
    const char *const after_quotes = self->at;
    const char *at = find_cell_end(self->at, self->end, self->separator);
    self->at = at;
    while (at > after_quotes && lc_is_blank(at[-1])) at--;
    const bool is_quoted = after_quotes > start && at == after_quotes; // not as in "Big" data
    *cell = (lc_cell){start + is_quoted, at - is_quoted, is_quoted};
    return true;
}

// Moves to the next cell. False at the end of the row.
static bool pass_separator(cursor *self) {
    if (self->separator == ' ') pass_padding(self);
    if (self->at == self->end || ends_line(*self->at)) return false;
    self->at += self->separator != ' ';
    return true;
}

// Leaves the cursor at the end of the row, or of the text.
static lc_status read_cells(lc_csv_rows *rows, cursor *self) {
    do {
        const int64_t line = self->line;
        lc_cell cell;
        if (!read_cell(self, &cell)) {
            self->at = self->end;
            if (!rows->is_last) return LC_OK;
            return LC_FAIL(LC_INVALID, "line %" PRId64 " opens a quote that is never closed", line);
        }
        if (rows->cells.count == LC_MOST_CELLS) {
            return LC_FAIL(LC_INVALID, "line %" PRId64 " is too wide: the limit is %d cells", line,
                           LC_MOST_CELLS);
        }
        LC_TRY(LC_APPEND(&rows->cells, cell));
    } while (pass_separator(self));
    return LC_OK;
}

// False if more of the line, or of its ending, may follow.
static bool pass_line_end(cursor *self, bool is_last) {
    if (self->at == self->end) return is_last;
    const bool is_return = *self->at++ == '\r';
    self->line++;
    if (is_return && self->at == self->end) return is_last;
    self->at += is_return && *self->at == '\n';
    return true;
}

static bool is_left_out(lc_csv_rows *rows) {
    for (; rows->skipped_passed < rows->skipped.count; rows->skipped_passed++) {
        const int64_t skipped = rows->skipped.items[rows->skipped_passed];
        if (skipped == rows->line) return true;
        if (skipped > rows->line) break;
    }
    return rows->line < rows->first_line;
}

// A lone "" counts: it is how a table of one column tells an empty cell from an empty row.
static bool has_something(const lc_csv_rows *rows) {
    for (int64_t i = 0; i < rows->cells.count; i++) {
        if (rows->cells.items[i].text < rows->cells.items[i].end) return true;
    }
    return rows->cells.count == 1 && rows->cells.items[0].is_quoted;
}

lc_status lc_next_row(lc_csv_rows *rows, bool *found) {
    *found = false;
    while (!*found && rows->at < rows->end) {
        cursor self = {rows->at, rows->end, rows->line, rows->separator};
        rows->cells.count = 0;
        rows->row_line = rows->line;
        if (is_left_out(rows)) {
            while (self.at < self.end && !ends_line(*self.at)) self.at++;
        } else {
            LC_TRY(read_cells(rows, &self));
        }
        if (self.at - rows->at > LC_LONGEST_ROW) {
            return LC_FAIL(LC_INVALID,
                           "line %" PRId64 " is too long, or opens a quote that is not closed: "
                           "the limit is %d bytes a row",
                           rows->line, LC_LONGEST_ROW);
        }
        if (!pass_line_end(&self, rows->is_last)) break;
        rows->at = self.at;
        rows->line = self.line;
        *found = has_something(rows);
    }
    return LC_OK;
}
