#include "ops/formats/csv.h"

#include "base/allowance.h"
#include "runtime/memory.h"

#include <inttypes.h>
#include <string.h>

// Below this, asking how much memory there is would cost more than it could save.
#define SMALL_TABLE (16 * LC_MIB)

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

static lc_status store_row(lc_csv_reader *self) {
    static const char nothing[] = "";
    const lc_cell empty = {nothing, nothing, false};
    const int64_t size = lc_dtype_size(self->numbers.dtype);
    char *element = lc_text_extend(&self->elements, (size_t)(self->columns.count * size));
    if (!element) return LC_NO_HOST_MEMORY;
    for (int64_t i = 0; i < self->columns.count; i++, element += size) {
        const int64_t column = self->columns.items[i];
        const bool is_there = column < self->rows.cells.count;
        const lc_cell cell = is_there ? self->rows.cells.items[column] : empty;
        LC_TRY(lc_store_cell(&self->numbers, cell, self->rows.row_line, column + 1, element));
    }
    self->row_count++;
    return LC_OK;
}

// The elements are copied into an array at the end, so there must be room for them twice.
static lc_status check_room(const lc_csv_reader *self) {
    const int64_t bytes = (int64_t)self->elements.length;
    if (bytes < SMALL_TABLE) return LC_OK;
    if (2 * bytes <= lc_host_memory() - lc_pool_memory(LC_CPU).live) return LC_OK;
    return LC_FAIL(LC_NO_MEMORY,
                   "out of memory on cpu: the rows before line %" PRId64 " take %s, and loading "
                   "needs twice that; choose fewer columns or a narrower dtype",
                   self->rows.line, lc_bytes_label(bytes).text);
}

static lc_status read_rows(lc_csv_reader *self) {
    lc_cell label = {0};
    int64_t label_line = 0;
    for (;;) {
        bool found = false;
        LC_TRY(lc_next_row(&self->rows, &found));
        if (!found) break;
        const lc_cell first = self->rows.cells.items[0];
        const bool is_bare = self->rows.cells.count == 1 && first.text == first.end;
        if (is_bare && self->least_cells > 1) continue;
        LC_TRY(check_width(self));
        LC_TRY(store_row(self));
        label = first;
        label_line = self->rows.row_line;
    }
    if (label_line) self->last_label = lc_cite_cell(label, label_line, 1);
    return LC_OK;
}

lc_status lc_csv_feed(lc_csv_reader *reader, lc_piece piece) {
    lc_text *unread = &reader->unread;
    lc_csv_rows *rows = &reader->rows;
    lc_text_append(unread, piece.bytes, piece.length);
    LC_TRY(lc_text_check(unread));
    rows->at = unread->data;
    rows->end = unread->data + unread->length;
    rows->is_last = piece.length == 0;
    LC_TRY(read_rows(reader));
    unread->length = (size_t)(rows->end - rows->at);
    memmove(unread->data, rows->at, unread->length);
    return rows->is_last ? lc_check_mark(&reader->numbers, rows->separator) : check_room(reader);
}

lc_status lc_csv_result(lc_context *context, const lc_csv_reader *reader, int64_t columns,
                        lc_array *out) {
    const lc_dtype dtype = reader->numbers.dtype;
    const lc_shape shape = {2, {reader->row_count, columns}};
    LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(dtype, LC_CPU)));
    LC_TRY(lc_host_access(context, out, true));
    const int64_t kept = columns * lc_dtype_size(dtype);
    const int64_t stored = reader->columns.count * lc_dtype_size(dtype);
    for (int64_t row = 0; row < reader->row_count; row++) {
        memcpy(out->data + row * kept, reader->elements.data + row * stored, (size_t)kept);
    }
    return LC_OK;
}

void lc_csv_free(lc_csv_reader *reader) {
    free(reader->rows.skipped.items);
    free(reader->rows.cells.items);
    free(reader->columns.items);
    lc_text_free(&reader->numbers.missing);
    lc_text_free(&reader->unread);
    lc_text_free(&reader->elements);
    *reader = (lc_csv_reader){0};
}
