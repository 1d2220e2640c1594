// One cell as one element, or the reason why it is none.
#include "ops/formats/csv.h"

#include "base/decimal.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_CITED = 40, LONGEST_GROUPED = 128, ROOM = LONGEST_GROUPED + LC_NUMERAL_PADDING };

#define CITATION "line %" PRId64 ", column %" PRId64 ": '%s' "
#define CITED(cell) (cell).line, (cell).column, (cell).text.text

lc_cited_cell lc_cite_cell(lc_cell cell, int64_t line, int64_t column) {
    lc_cited_cell cited = {.line = line, .column = column};
    char *to = cited.text.text;
    for (const char *at = cell.text; at < cell.end; at++) {
        const bool is_inside_letter = (*at & 0xc0) == 0x80 && at - cell.text < MOST_CITED + 3;
        if (at - cell.text >= MOST_CITED && !is_inside_letter) {
            memcpy(to, "...", sizeof "...");
            break;
        }
        *to++ = (char)((unsigned char)*at < ' ' || *at == '\x7f' ? '?' : *at);
    }
    return cited;
}

static bool is_missing(const lc_csv_numbers *self, lc_cell cell) {
    const size_t length = (size_t)(cell.end - cell.text);
    for (size_t at = 0; at < self->missing.length; at += strlen(self->missing.data + at) + 1) {
        const char *word = self->missing.data + at;
        if (strlen(word) == length && memcmp(word, cell.text, length) == 0) return true;
    }
    return length == 0;
}

// How many bytes a separator of thousands takes here; a space may be a no-break one, wide or
// narrow.
static int separator_length(const char *at, const char *end, char thousands) {
    if (*at == thousands) return 1;
    if (thousands == ' ' && end - at >= 2 && memcmp(at, "\xc2\xa0", 2) == 0) return 2;
    return thousands == ' ' && end - at >= 3 && memcmp(at, "\xe2\x80\xaf", 3) == 0 ? 3 : 0;
}

static int64_t count_digits(const char *at, const char *end) {
    const char *const first = at;
    while (at < end && *at >= '0' && *at <= '9') at++;
    return at - first;
}

// The cell without the separators that stand between groups of three digits. It is in `room`.
static lc_cell ungrouped(lc_cell cell, char thousands, char room[ROOM]) {
    if (cell.end - cell.text > LONGEST_GROUPED) return cell;
    const char *at = cell.text + (*cell.text == '-' || *cell.text == '+');
    const int64_t leading = count_digits(at, cell.end);
    if (leading < 1 || leading > 3 || *at == '0') return cell;
    at += leading;
    char *to = mempcpy(room, cell.text, (size_t)(at - cell.text));
    while (at < cell.end) {
        const int length = separator_length(at, cell.end, thousands);
        if (length == 0 || count_digits(at + length, cell.end) != 3) break;
        to = mempcpy(to, at + length, 3);
        at += length + 3;
    }
    to = mempcpy(to, at, (size_t)(cell.end - at));
    memset(to, 0, LC_NUMERAL_PADDING);
    return (lc_cell){room, to, false};
}

static lc_status refuse_text(lc_cell cell, lc_cited_cell cited) {
    for (const char *thousands = ",. '"; *thousands; thousands++) {
        char room[ROOM];
        const lc_cell plain = ungrouped(cell, *thousands, room);
        lc_numeral numeral;
        if (!lc_read_numeral(plain.text, plain.end, &numeral)) continue;
        return LC_FAIL(LC_INVALID, CITATION "is not a plain number; give thousands = \"%c\"",
                       CITED(cited), *thousands);
    }
    return LC_FAIL(LC_INVALID,
                   CITATION "is not a number; choose other columns, or list it in missing",
                   CITED(cited));
}

static const char *mark_name(char mark) { return mark == ',' ? "comma" : "point"; }

static lc_status refuse_mark(const lc_csv_numbers *self, char mark, lc_cited_cell cited) {
    if (!self->first_marked.line) {
        return LC_FAIL(LC_INVALID, CITATION "has a %s, but the options make the decimal mark a %s",
                       CITED(cited), mark_name(mark), mark_name(self->mark));
    }
    return LC_FAIL(LC_INVALID,
                   CITATION "has a %s, but '%s' on line %" PRId64 " has a %s; if one of the two "
                            "separates thousands, give it as thousands",
                   CITED(cited), mark_name(mark), self->first_marked.text.text,
                   self->first_marked.line, mark_name(self->mark));
}

lc_status lc_check_mark(const lc_csv_numbers *numbers, char separator) {
    const char usual = separator == ';' ? ',' : '.';
    if (!numbers->mark || numbers->mark_is_sure || numbers->mark == usual) return LC_OK;
    return LC_FAIL(LC_INVALID,
                   CITATION "may have decimals or thousands, and no other cell tells which; give "
                            "decimal = \"%c\" or thousands = \"%c\"",
                   CITED(numbers->first_marked), numbers->mark, numbers->mark);
}

static void store_float(lc_dtype dtype, double value, void *element) {
    if (dtype == LC_FLOAT64) {
        *(double *)element = value;
    } else if (dtype == LC_FLOAT32) {
        *(float *)element = (float)value;
    } else {
        (void)lc_scalar_store(dtype, element, lc_real(value)); // any real value fits
    }
}

// Returns what is wrong with it, or NULL.
static const char *store_integer(lc_dtype dtype, const lc_numeral *numeral, void *element) {
    uint64_t magnitude = 0;
    const lc_wholeness wholeness = lc_numeral_magnitude(numeral, &magnitude);
    if (wholeness == LC_FRACTIONAL) return "is not a whole number, and the dtype is";
    const bool negative = numeral->value.negative && magnitude > 0;
    const int64_t value = (int64_t)(negative ? -magnitude : magnitude);
    const bool keeps_sign = dtype == LC_UINT64 ? !negative : negative == (value < 0);
    if (wholeness != LC_WHOLE || !keeps_sign || !lc_integer_fits(value, dtype)) {
        return "is out of the range of";
    }
    (void)lc_scalar_store(dtype, element, lc_integer(value));
    return NULL;
}

static lc_status refuse_for_dtype(lc_dtype dtype, const char *problem, lc_cited_cell cited) {
    return LC_FAIL(LC_INVALID, CITATION "%s %s", CITED(cited), problem, lc_dtype_name(dtype));
}

// False, with nothing noted, for a cell that needs more thought.
static bool store_short(const lc_csv_numbers *numbers, lc_cell cell, void *element) {
    const lc_dtype dtype = numbers->dtype;
    const bool is_inexact = lc_is_inexact(dtype);
    const char mark = (char)(numbers->mark_is_sure && is_inexact ? numbers->mark : '\0');
    double value = 0;
    if (!lc_read_short_number(cell.text, cell.end, mark, &value)) return false;
    if (numbers->missing.length && is_missing(numbers, cell)) return false;
    if (is_inexact) {
        store_float(dtype, value, element);
        return true;
    }
    const int64_t whole = (int64_t)value;
    if (!lc_integer_fits(whole, dtype) || (whole < 0 && dtype == LC_UINT64)) return false;
    return lc_scalar_store(dtype, element, lc_integer(whole)) == LC_OK;
}

static lc_status store_any(lc_csv_numbers *numbers, lc_cell cell, int64_t line, int64_t column,
                           void *element) {
    const lc_dtype dtype = numbers->dtype;
    while (cell.text < cell.end && lc_is_blank(*cell.text)) cell.text++;
    while (cell.text < cell.end && lc_is_blank(cell.end[-1])) cell.end--;
    char room[ROOM];
    lc_numeral numeral;
    if (is_missing(numbers, cell)) {
        numeral = (lc_numeral){.kind = LC_NOT_A_NUMBER};
    } else {
        const lc_cell plain = numbers->thousands ? ungrouped(cell, numbers->thousands, room) : cell;
        if (!lc_read_numeral(plain.text, plain.end, &numeral)) {
            return refuse_text(cell, lc_cite_cell(cell, line, column));
        }
    }
    if (numeral.mark && numeral.mark != numbers->mark) {
        const lc_cited_cell cited = lc_cite_cell(cell, line, column);
        if (numbers->mark) return refuse_mark(numbers, numeral.mark, cited);
        numbers->mark = numeral.mark;
        numbers->first_marked = cited;
    }
    numbers->mark_is_sure |= numeral.mark && !numeral.mark_may_group;
    if (lc_is_inexact(dtype)) {
        store_float(dtype, lc_numeral_to_double(&numeral), element);
        return LC_OK;
    }
    const char *problem = numeral.kind == LC_NOT_A_NUMBER
                              ? "is a missing value, and there is no NaN in"
                              : store_integer(dtype, &numeral, element);
    return problem ? refuse_for_dtype(dtype, problem, lc_cite_cell(cell, line, column)) : LC_OK;
}

lc_status lc_store_cell(lc_csv_numbers *numbers, lc_cell cell, int64_t line, int64_t column,
                        void *element) {
    if (store_short(numbers, cell, element)) return LC_OK;
    return store_any(numbers, cell, line, column, element);
}
