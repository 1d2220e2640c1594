#include "ops/formats/csv.h"

#include "base/decimal.h"

#include <inttypes.h>
#include <string.h>

// Each block is as large as those before it, within these bounds.
#define LEAST_BLOCK (16 * LC_KIB)
#define LARGEST_BLOCK (8 * LC_MIB)

static lc_status check_width(lc_csv_reader *self) {
    const int64_t count = self->rows.cells.count;
    const lc_cell *cells = self->rows.cells.items;
    int64_t reach = count;
    while (reach > 0 && cells[reach - 1].text == cells[reach - 1].end) reach--;
    self->reach = lc_max(self->reach, reach);
    if (count >= self->least_cells && reach <= self->most_cells) return LC_OK;
    const bool is_short = count < self->least_cells;
    return LC_FAIL(LC_INVALID,
                   "line %" PRId64 " has %" PRId64 " cell%s, starting with '%s', but the table has "
                   "%" PRId64 "; if it is no part of the table, give skip = {%" PRId64 "}",
                   self->rows.row_line, is_short ? count : reach, count == 1 ? "" : "s",
                   lc_cite_cell(cells[0], 0, 0).text.text,
                   is_short ? self->least_cells : self->most_cells, self->rows.row_line);
}

static int64_t row_bytes(const lc_csv_reader *self) {
    return self->columns.count * lc_dtype_size(self->numbers.dtype);
}

static lc_status add_block(lc_context *context, lc_csv_reader *self) {
    const int64_t wanted =
        lc_min(lc_max(self->row_count * row_bytes(self), LEAST_BLOCK), LARGEST_BLOCK);
    const int64_t bytes = lc_max(wanted / row_bytes(self), 1) * row_bytes(self);
    LC_SCOPED_BUFFER *block = NULL;
    LC_TRY(lc_context_workspace(context, LC_CPU, bytes, &block));
    LC_TRY(LC_APPEND(&self->blocks, block));
    block = NULL;
    self->block_room = bytes;
    return LC_OK;
}

static lc_status store_row(lc_csv_reader *self) {
    static const char nothing[] = "";
    const lc_cell empty = {nothing, nothing, false};
    const int64_t size = lc_dtype_size(self->numbers.dtype);
    const lc_buffer *block = self->blocks.items[self->blocks.count - 1];
    char *element = block->data + block->bytes - self->block_room;
    for (int64_t i = 0; i < self->columns.count; i++, element += size) {
        const int64_t column = self->columns.items[i];
        const bool is_there = column < self->rows.cells.count;
        const lc_cell cell = is_there ? self->rows.cells.items[column] : empty;
        LC_TRY(lc_store_cell(&self->numbers, cell, self->rows.row_line, column + 1, element));
    }
    self->block_room -= row_bytes(self);
    self->row_count++;
    return LC_OK;
}

// Calls for each cell would take a third of the time.
__attribute__((flatten)) static lc_status read_rows(lc_context *context, lc_csv_reader *self,
                                                    lc_cell *label, int64_t *label_line) {
    for (;;) {
        if (self->block_room == 0) LC_TRY(add_block(context, self)); // before a row is taken
        bool found = false;
        LC_TRY(lc_next_row(&self->rows, &found));
        if (!found) return LC_OK;
        const lc_cell first = self->rows.cells.items[0];
        const bool is_bare = self->rows.cells.count == 1 && first.text == first.end;
        if (is_bare && self->least_cells > 1) continue;
        LC_TRY(check_width(self));
        LC_TRY(store_row(self));
        *label = first;
        *label_line = self->rows.row_line;
    }
}

lc_status lc_csv_add_text(lc_csv_reader *reader, lc_piece piece) {
    lc_text *text = &reader->text;
    lc_csv_rows *rows = &reader->rows;
    text->length = rows->at ? (size_t)(rows->end - rows->at) : 0;
    if (rows->at) memmove(text->data, rows->at, text->length);
    rows->at = rows->end = NULL;
    lc_text_append(text, piece.bytes, piece.length);
    lc_text_append(text, (char[LC_NUMERAL_PADDING]){0}, LC_NUMERAL_PADDING);
    LC_TRY(lc_text_check(text));
    rows->at = text->data;
    rows->end = text->data + text->length - LC_NUMERAL_PADDING;
    rows->is_last = piece.length == 0;
    return LC_OK;
}

lc_status lc_csv_read_rows(lc_context *context, lc_csv_reader *reader) {
    lc_cell label = {0};
    int64_t label_line = 0;
    const lc_status status = read_rows(context, reader, &label, &label_line);
    if (label_line) reader->last_label = lc_cite_cell(label, label_line, 1);
    if (status != LC_OK || !reader->rows.is_last) return status;
    return lc_check_mark(&reader->numbers, reader->rows.separator);
}

lc_status lc_csv_result(lc_context *context, const lc_csv_reader *reader, int64_t columns,
                        lc_array *out) {
    const lc_dtype dtype = reader->numbers.dtype;
    const lc_shape shape = {2, {reader->row_count, columns}};
    LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(dtype, LC_CPU)));
    LC_TRY(lc_host_access(context, out, true));
    const int64_t kept = columns * lc_dtype_size(dtype);
    char *to = out->data;
    for (int64_t i = 0; i < reader->blocks.count; i++) {
        const lc_buffer *block = reader->blocks.items[i];
        const int64_t used =
            block->bytes - (i + 1 == reader->blocks.count ? reader->block_room : 0);
        for (int64_t row = 0; row < used; row += row_bytes(reader)) {
            to = mempcpy(to, block->data + row, (size_t)kept);
        }
    }
    return LC_OK;
}

void lc_csv_free(lc_csv_reader *reader) {
    free(reader->rows.skipped.items);
    free(reader->rows.cells.items);
    free(reader->columns.items);
    lc_text_free(&reader->numbers.missing);
    lc_text_free(&reader->text);
    for (int64_t i = 0; i < reader->blocks.count; i++) lc_buffer_drop(&reader->blocks.items[i]);
    free(reader->blocks.items);
    *reader = (lc_csv_reader){0};
}
