#include "ops/formats/csv.h"

#include "base/decimal.h"
#include "base/interrupt.h"

#include <math.h>
#include <string.h>

enum { PIECE_BYTES = 1 << 15 };

static bool reads_back(lc_decimal digits, lc_dtype dtype, const void *element) {
    lc_any_element read;
    (void)lc_scalar_store(dtype, &read, lc_real(lc_decimal_to_double(digits))); // any value fits
    return memcmp(&read, element, (size_t)lc_dtype_size(dtype)) == 0;
}

// Starts from as many digits as the dtype always keeps, so what was typed with fewer gets them
// back.
static char *write_float(char *text, lc_dtype dtype, const void *element, double value) {
    if (isnan(value)) return stpcpy(text, "nan");
    if (isinf(value)) return stpcpy(text, value < 0 ? "-inf" : "inf");
    const lc_decimal all = lc_decimal_of(value);
    const int always_kept = (lc_dtypes[dtype].digits - 1) * 3 / 10;
    for (int count = always_kept; count < LC_DOUBLE_DIGITS; count++) {
        const lc_decimal fewer = lc_drop_digits(all, LC_DOUBLE_DIGITS - count);
        if (reads_back(fewer, dtype, element)) return lc_write_decimal(text, fewer);
    }
    return lc_write_decimal(text, all);
}

static char *write_element(char *text, lc_dtype dtype, const void *element) {
    const lc_scalar value = lc_scalar_load(dtype, element);
    if (value.kind == LC_FLOAT) return write_float(text, dtype, element, value.real);
    const uint64_t bits = (uint64_t)value.integer;
    if (value.integer >= 0 || dtype == LC_UINT64) return lc_write_digits(text, bits);
    *text = '-';
    return lc_write_digits(text + 1, -bits);
}

typedef struct {
    lc_piece header;
    const lc_array *matrix;
} table;

static lc_status write_table(lc_destination to, const void *contents) {
    const table *self = contents;
    const lc_dtype dtype = self->matrix->dtype;
    const int64_t columns = self->matrix->shape.extents[1];
    const int64_t size = lc_array_size(self->matrix);
    LC_TRY(lc_write_pieces(to.file, &self->header, 1));
    for (int64_t done = 0; done < size;) {
        char text[PIECE_BYTES + LC_DECIMAL_SIZE];
        char *at = text;
        while (done < size && at < text + PIECE_BYTES) {
            at = write_element(at, dtype, self->matrix->data + done * lc_dtype_size(dtype));
            done++;
            *at++ = done % columns == 0 ? '\n' : ',';
        }
        LC_TRY(lc_check_interrupt());
        LC_TRY(lc_write_pieces(to.file, &(lc_piece){text, (size_t)(at - text)}, 1));
    }
    return LC_OK;
}

lc_status lc_csv_save(const char *path, lc_piece header, const lc_array *matrix) {
    return lc_replace_file_by(path, write_table, &(table){header, matrix});
}
