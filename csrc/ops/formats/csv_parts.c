// Threads read a text in parts, each on the guess that a line's start is a row's. A part counts
// only if all before it were read to their ends, and taught the reader nothing.
#include "ops/formats/csv.h"

#include "base/interrupt.h"
#include "runtime/parallel.h"

#include <string.h>

#define LEAST_PART (32 * LC_KIB)
// Room for many times the text's size would mostly be for its empty lines.
enum { MOST_PARTS = 32, MOST_GROWTH = 8 };

typedef struct {
    lc_csv_reader reader; // a copy that owns only its cells, and counts lines from its own start
    char *first_row;
    bool is_read;
} part;

static int64_t count_lines(const char *at, const char *end) {
    int64_t count = 0;
    for (; (at = memchr(at, '\n', (size_t)(end - at))); at++) count++;
    return count;
}

// Returns how many parts there are. Each ends with a line, and has room for a row on each.
static int cut(const lc_csv_reader *whole, part parts[MOST_PARTS]) {
    const char *at = whole->rows.at;
    const char *const end = whole->rows.end;
    const int64_t length = lc_max((end - at) / MOST_PARTS + 1, LEAST_PART);
    int count = 0;
    while (at < end && count < MOST_PARTS) {
        const char *last = memrchr(at, '\n', (size_t)lc_min(length, end - at));
        if (!last) break;
        lc_csv_reader *reader = &parts[count].reader;
        parts[count++] = (part){.reader = *whole};
        reader->rows = (lc_csv_rows){.separator = whole->rows.separator, .at = at, .line = 1};
        reader->rows.end = last + 1;
        reader->room = count_lines(at, last + 1);
        reader->row_count = 0;
        at = last + 1;
    }
    return count;
}

static void read_parts(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    for (int64_t i = begin; i < end; i++) {
        LC_SHIELDED; // it owns the cells
        part *self = (part *)work + i;
        lc_csv_reader reader = self->reader; // or neighbours would write to one cache line
        self->is_read = lc_csv_fill_block(&reader) == LC_OK && reader.rows.at == reader.rows.end;
        free(reader.rows.cells.items);
        self->reader = reader;
    }
}

static bool can_join(const lc_csv_reader *whole, const part *next) {
    const lc_csv_numbers *numbers = &next->reader.numbers;
    const lc_csv_rows *rows = &whole->rows;
    const int64_t last_line = rows->line + next->reader.rows.line - 2;
    const bool has_skip = rows->skipped_passed < rows->skipped.count &&
                          rows->skipped.items[rows->skipped_passed] <= last_line;
    return next->is_read && !has_skip && numbers->mark == whole->numbers.mark &&
           numbers->mark_is_sure == whole->numbers.mark_is_sure;
}

static void join(lc_csv_reader *whole, const part *next) {
    const lc_csv_reader *reader = &next->reader;
    const int64_t bytes = reader->next_row - next->first_row;
    if (whole->next_row != next->first_row) {
        memmove(whole->next_row, next->first_row, (size_t)bytes);
    }
    whole->next_row += bytes;
    whole->room -= reader->row_count;
    whole->row_count += reader->row_count;
    whole->reach = lc_max(whole->reach, reader->reach);
    if (reader->row_count > 0) {
        whole->last_label = reader->last_label;
        whole->last_label.line += whole->rows.line - 1;
    }
    whole->rows.line += reader->rows.line - 1;
    whole->rows.at = reader->rows.at;
}

lc_status lc_csv_read_in_parts(lc_context *context, lc_csv_reader *reader) {
    const lc_csv_rows *rows = &reader->rows;
    const int64_t length = rows->end - rows->at;
    if (rows->line < rows->first_line || length < 4 * LEAST_PART || lc_threads() == 1) return LC_OK;

    part parts[MOST_PARTS];
    const int count = cut(reader, parts);
    const int64_t row_bytes = lc_csv_row_bytes(reader);
    int64_t lines = 0;
    for (int i = 0; i < count; i++) lines += parts[i].reader.room;
    if (lines * row_bytes > MOST_GROWTH * length) return LC_OK;
    if (reader->room <= lines) LC_TRY(lc_csv_add_block(context, reader, lines + 1));

    char *place = reader->next_row;
    for (int i = 0; i < count; i++) {
        parts[i].first_row = place;
        parts[i].reader.next_row = place;
        place += parts[i].reader.room * row_bytes;
    }
    lc_parallel_for(count, 1, lc_threads(), read_parts, parts);
    for (int i = 0; i < count && can_join(reader, &parts[i]); i++) join(reader, &parts[i]);
    return lc_check_interrupt();
}
