// Tables of numbers as text. lua/luacuda/files/csv_layout.lua finds where a file's table starts.
#pragma once

#include "base/file.h"
#include "ops/formats/csv_rows.h"
#include "ops/result.h"

// A cell that a message may have to name later.
typedef struct {
    int64_t line, column; // from 1; 0 for none
    lc_label text;
} lc_cited_cell;

// Turns cells into elements.
typedef struct {
    lc_dtype dtype;
    lc_text missing; // words that stand for an empty cell, each with a zero byte after it
    char thousands;  // or 0
    char mark;       // the decimal one: as given, or as in `first_marked`, or 0 until there is one
    lc_cited_cell first_marked;
    bool mark_is_sure; // it was given, or has been seen where it cannot separate thousands
} lc_csv_numbers;

lc_cited_cell lc_cite_cell(lc_cell cell, int64_t line, int64_t column);
// The cell is padded as lc_read_numeral needs.
lc_status lc_store_cell(lc_csv_numbers *numbers, lc_cell cell, int64_t line, int64_t column,
                        void *element);
// Comes after the last cell. Fails if the numbers could as well have been whole thousands.
lc_status lc_check_mark(const lc_csv_numbers *numbers, char separator);

typedef struct {
    lc_buffer *buffer;
    int64_t rows; // that it has been given
} lc_csv_block;

// Reads a table a piece at a time.
typedef struct {
    lc_csv_rows rows;
    lc_csv_numbers numbers;
    LC_LIST(int64_t) columns; // those wanted, from 0
    int64_t least_cells;      // in a row
    int64_t most_cells;       // not counting empty ones at its end

    lc_text text; // that `rows` is in
    LC_LIST(lc_csv_block) blocks;
    char *next_row; // in the last block
    int64_t room;   // the rows that it has left
    int64_t row_count;
    int64_t reach;            // the most cells of any row, counted in the same way
    lc_cited_cell last_label; // the first cell of the last row
} lc_csv_reader;

static inline int64_t lc_csv_row_bytes(const lc_csv_reader *reader) {
    return reader->columns.count * lc_dtype_size(reader->numbers.dtype);
}

// Starts a block with room for `rows`.
lc_status lc_csv_add_block(lc_context *context, lc_csv_reader *reader, int64_t rows);
// Reads complete rows while there is room.
lc_status lc_csv_fill_block(lc_csv_reader *reader);
// Reads as much of the text as threads can. A fault in it is left for lc_csv_fill_block to name.
lc_status lc_csv_read_in_parts(lc_context *context, lc_csv_reader *reader);

// An empty piece ends the text.
lc_status lc_csv_add_text(lc_csv_reader *reader, lc_piece piece);
// Reads those that are complete. After a lack of memory it can go on where it stopped.
lc_status lc_csv_read_rows(lc_context *context, lc_csv_reader *reader);
// A matrix on the CPU of the first `columns` of those wanted.
lc_status lc_csv_result(lc_context *context, const lc_csv_reader *reader, int64_t columns,
                        lc_array *out);
void lc_csv_free(lc_csv_reader *reader);

// `matrix` is real, contiguous and on the CPU. `header` comes before it as it is.
lc_status lc_csv_save(const char *path, lc_piece header, const lc_array *matrix);
