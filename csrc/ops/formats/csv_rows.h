// Cuts text into rows and cells.
#pragma once

#include "base/list.h"
#include "base/util.h"

#include <stdbool.h>

enum { LC_MOST_CELLS = 1 << 22, LC_LONGEST_ROW = 1 << 26 };

typedef struct {
    const char *text, *end; // without its quotes, or else the blanks around it
    bool is_quoted;         // then each quote inside is doubled
} lc_cell;

typedef struct {
    char separator;           // a space stands for any run of blanks
    int64_t first_line;       // those before it are left out
    LC_LIST(int64_t) skipped; // and so are these, which are in rising order
    int64_t skipped_passed;

    const char *at, *end; // the text that is left
    bool is_last;         // no more follows it
    int64_t line;         // that `at` is on

    LC_LIST(lc_cell) cells; // of the row that was found last
    int64_t row_line;
} lc_csv_rows;

static inline bool lc_is_blank(char c) { return c == ' ' || c == '\t'; }

// Finds the next row that has something in it. If none is complete, `at` is left where one starts.
lc_status lc_next_row(lc_csv_rows *rows, bool *found);
