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

// Gives the last block its count of rows.
static void close_block(lc_csv_reader *self) {
    if (self->blocks.count == 0) return;
    lc_csv_block *last = &self->blocks.items[self->blocks.count - 1];
    last->rows = (self->next_row - last->buffer->data) / lc_csv_row_bytes(self);
}

lc_status lc_csv_add_block(lc_context *context, lc_csv_reader *reader, int64_t rows) {
    LC_SCOPED_BUFFER *buffer = NULL;
    LC_TRY(lc_context_workspace(context, LC_CPU, rows * lc_csv_row_bytes(reader), &buffer));
    close_block(reader);
    LC_TRY(LC_APPEND(&reader->blocks, ((lc_csv_block){buffer, 0})));
    reader->next_row = buffer->data;
    reader->room = rows;
    buffer = NULL;
    return LC_OK;
}

static int64_t usual_block_rows(const lc_csv_reader *self) {
    const int64_t row_bytes = lc_csv_row_bytes(self);
    const int64_t wanted = lc_min(lc_max(self->row_count * row_bytes, LEAST_BLOCK), LARGEST_BLOCK);
    return lc_max(wanted / row_bytes, 1);
}

static lc_status store_row(lc_csv_reader *self) {
    static const char nothing[] = "";
    const lc_cell empty = {nothing, nothing, false};
    const int64_t size = lc_dtype_size(self->numbers.dtype);
    char *element = self->next_row;
    for (int64_t i = 0; i < self->columns.count; i++, element += size) {
        const int64_t column = self->columns.items[i];
        const bool is_there = column < self->rows.cells.count;
        const lc_cell cell = is_there ? self->rows.cells.items[column] : empty;
        LC_TRY(lc_store_cell(&self->numbers, cell, self->rows.row_line, column + 1, element));
    }
    self->next_row = element;
    self->room--;
    self->row_count++;
    return LC_OK;
}

// Calls for each cell would take a third of the time.
__attribute__((flatten)) static lc_status read_rows(lc_csv_reader *self, lc_cell *label,
                                                    int64_t *label_line) {
    while (self->room > 0) {
        bool found = false;
        LC_TRY(lc_next_row(&self->rows, &found));
        if (!found) break;
        const lc_cell first = self->rows.cells.items[0];
        const bool is_bare = self->rows.cells.count == 1 && first.text == first.end;
        if (is_bare && self->least_cells > 1) continue;
        LC_TRY(check_width(self));
        LC_TRY(store_row(self));
        *label = first;
        *label_line = self->rows.row_line;
    }
    return LC_OK;
}

lc_status lc_csv_fill_block(lc_csv_reader *reader) {
    lc_cell label = {0};
    int64_t label_line = 0;
    const lc_status status = read_rows(reader, &label, &label_line);
    if (label_line) reader->last_label = lc_cite_cell(label, label_line, 1);
    return status;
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
    LC_TRY(lc_csv_read_in_parts(context, reader));
    do {
        if (reader->room == 0) LC_TRY(lc_csv_add_block(context, reader, usual_block_rows(reader)));
        LC_TRY(lc_csv_fill_block(reader));
    } while (reader->room == 0);
    close_block(reader);
    if (!reader->rows.is_last) return LC_OK;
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
        const lc_csv_block block = reader->blocks.items[i];
        for (int64_t row = 0; row < block.rows; row++) {
            to = mempcpy(to, block.buffer->data + row * lc_csv_row_bytes(reader), (size_t)kept);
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
    for (int64_t i = 0; i < reader->blocks.count; i++) {
        lc_buffer_drop(&reader->blocks.items[i].buffer);
    }
    free(reader->blocks.items);
    *reader = (lc_csv_reader){0};
}
