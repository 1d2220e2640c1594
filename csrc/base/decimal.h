// Numbers in decimal digits, read and written exactly and in no locale.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The value digits * 10^exponent.
typedef struct {
    bool negative;
    uint64_t digits;
    int64_t exponent;
} lc_decimal;

// A number as someone wrote it.
typedef struct {
    enum { LC_IN_DIGITS, LC_INFINITE, LC_NOT_A_NUMBER } kind;
    lc_decimal value;
    const char *rest, *rest_end; // the digits, and perhaps the mark, for which `value` had no room
    char mark;                   // '.' or ',', or 0 if it has none
    bool mark_may_group;         // as in 12,345, where it could be separating thousands
} lc_numeral;

// False unless all of the text is one number, with either decimal mark, or "nan" or "inf". The
// LC_NUMERAL_PADDING bytes after it must be readable.
enum { LC_NUMERAL_PADDING = 8 };
bool lc_read_numeral(const char *text, const char *end, lc_numeral *numeral);

// A quicker way for most numbers that people write, such as -12.5. False for any other text, and
// for any mark but `mark`, which may be 0. A whole number that it reads is exact. It needs the same
// padding.
bool lc_read_short_number(const char *text, const char *end, char mark, double *value);

// Both give the nearest double.
double lc_numeral_to_double(const lc_numeral *numeral);
double lc_decimal_to_double(lc_decimal value);

typedef enum { LC_WHOLE, LC_FRACTIONAL, LC_PAST_64_BITS } lc_wholeness;
lc_wholeness lc_numeral_magnitude(const lc_numeral *numeral, uint64_t *magnitude);

enum { LC_DOUBLE_DIGITS = 17, LC_DECIMAL_SIZE = 48 };

// A finite value, in LC_DOUBLE_DIGITS digits.
lc_decimal lc_decimal_of(double value);
// Rounds off its last `count` digits, at most 16.
lc_decimal lc_drop_digits(lc_decimal value, int count);

// Writes at most LC_DECIMAL_SIZE bytes, with no zero after them, and returns their end.
char *lc_write_decimal(char *text, lc_decimal value);
char *lc_write_digits(char *text, uint64_t digits);
