// strtod takes several times as long as a row of a table may, so it gets only the rare numbers that
// 128-bit integers cannot settle. It is given no decimal mark, which is all that a locale changes.
#include "base/decimal.h"

#include "base/util.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    GREATEST_POWER = 27,     // of five in 64 bits
    DECIDING_DIGITS = 770,   // no tie between two doubles has more
    LEAST_PLAIN_POINT = -4,  // 0.00001 is written so, and less has an exponent
    GREATEST_PLAIN_POINT = 17,
};
#define ENDLESS_EXPONENT ((int64_t)1 << 40)

// clang-format off
static const uint64_t powers_of_five[GREATEST_POWER + 1] = {
    1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625,
    1220703125, 6103515625, 30517578125, 152587890625, 762939453125, 3814697265625, 19073486328125,
    95367431640625, 476837158203125, 2384185791015625, 11920928955078125, 59604644775390625,
    298023223876953125, 1490116119384765625, 7450580596923828125,
};
// clang-format on

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static const char *read_sign(const char *at, const char *end, bool *negative) {
    static const char minus_sign[] = "\xe2\x88\x92"; // U+2212, as typeset text has it
    *negative = true;
    if (at < end && *at == '-') return at + 1;
    if (end - at >= 3 && memcmp(at, minus_sign, 3) == 0) return at + 3;
    *negative = false;
    return at < end && *at == '+' ? at + 1 : at;
}

// Adds digits to the value while they fit, and returns where they end.
static const char *read_digits(const char *at, const char *end, bool is_fraction,
                               lc_numeral *numeral) {
    const char *const first = at;
    uint64_t digits = numeral->value.digits;
    for (; !numeral->rest && at < end && is_digit(*at); at++) {
        const unsigned digit = (unsigned)(*at - '0');
        if (digits >= UINT64_MAX / 10 && digits > (UINT64_MAX - digit) / 10) break;
        digits = 10 * digits + digit;
    }
    numeral->value.digits = digits;
    if (is_fraction) numeral->value.exponent -= at - first;
    for (; at < end && is_digit(*at); at++) {
        if (!numeral->rest) numeral->rest = at;
        numeral->value.exponent += !is_fraction;
    }
    return at;
}

static bool read_exponent(const char *at, const char *end, lc_decimal *value) {
    if (*at != 'e' && *at != 'E') return false;
    bool negative = false;
    at = read_sign(at + 1, end, &negative);
    if (at == end) return false;
    int64_t exponent = 0;
    for (; at < end; at++) {
        if (!is_digit(*at)) return false;
        exponent = lc_min(10 * exponent + (*at - '0'), ENDLESS_EXPONENT);
    }
    value->exponent += negative ? -exponent : exponent;
    return true;
}

// In either case. `word` is in small letters.
static bool spells(const char *at, const char *end, const char *word) {
    for (; at < end && *word; at++, word++) {
        if ((*at | ' ') != *word) return false;
    }
    return at == end && !*word;
}

static bool read_word(const char *at, const char *end, lc_numeral *numeral) {
    if (spells(at, end, "nan")) numeral->kind = LC_NOT_A_NUMBER;
    if (spells(at, end, "inf") || spells(at, end, "infinity")) numeral->kind = LC_INFINITE;
    return numeral->kind != LC_IN_DIGITS;
}

bool lc_read_numeral(const char *text, const char *end, lc_numeral *numeral) {
    *numeral = (lc_numeral){.kind = LC_IN_DIGITS};
    const char *const first = read_sign(text, end, &numeral->value.negative);
    const char *at = read_digits(first, end, false, numeral);
    const int64_t whole = at - first;
    int64_t places = 0;
    if (at < end && (*at == '.' || *at == ',')) {
        const char *const fraction = at + 1;
        numeral->mark = *at;
        at = read_digits(fraction, end, true, numeral);
        places = at - fraction;
        if (places == 0 && numeral->mark == ',') return false;
    }
    if (whole + places == 0) return read_word(first, end, numeral);
    numeral->rest_end = at;
    if (at < end) return read_exponent(at, end, &numeral->value);
    numeral->mark_may_group = places == 3 && whole >= 1 && whole <= 3 && *first != '0';
    return true;
}

char *lc_write_digits(char *text, uint64_t digits) {
    char backwards[20];
    int count = 0;
    do {
        backwards[count++] = (char)('0' + digits % 10);
        digits /= 10;
    } while (digits);
    while (count) *text++ = backwards[--count];
    return text;
}

static char *write_exponent(char *text, int64_t exponent) {
    *text++ = 'e';
    *text++ = exponent < 0 ? '-' : '+';
    return lc_write_digits(text, (uint64_t)llabs(exponent));
}

// The magnitude of a value whose digits go on in `rest`, which may be NULL.
static double ask_library(lc_decimal value, const char *rest, const char *rest_end) {
    char text[DECIDING_DIGITS + LC_DECIMAL_SIZE];
    char *at = lc_write_digits(text, value.digits);
    for (; rest && rest < rest_end && at <= text + DECIDING_DIGITS; rest++) {
        const bool is_last = at == text + DECIDING_DIGITS; // it only says that there is more
        if (!is_digit(*rest) || (is_last && *rest == '0')) continue;
        *at++ = *rest;
        value.exponent--;
    }
    *write_exponent(at, value.exponent) = '\0';
    return strtod(text, NULL);
}

static double power_of_two(int64_t exponent) {
    const uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return power;
}

// digits / 10^places. The quotient has 62 bits or more, and its last says whether it is exact, so
// converting it rounds as the true value would.
static double divide(uint64_t digits, int64_t places) {
    const int digits_shift = __builtin_clzll(digits);
    const int divisor_shift = __builtin_clzll(powers_of_five[places]);
    const uint64_t divisor = powers_of_five[places] << divisor_shift;
    const unsigned __int128 dividend = (unsigned __int128)(digits << digits_shift) << 62;
    const uint64_t quotient = (uint64_t)(dividend / divisor);
    const bool has_remainder = quotient * divisor != (uint64_t)dividend;
    const double scale = power_of_two(divisor_shift - digits_shift - 62 - places);
    return (double)(int64_t)(quotient | has_remainder) * scale;
}

static double magnitude_of(lc_decimal value) {
    if (value.digits == 0 || value.exponent == 0) return (double)value.digits;
    if (llabs(value.exponent) > GREATEST_POWER) return ask_library(value, NULL, NULL);
    if (value.exponent < 0) return divide(value.digits, -value.exponent);
    const unsigned __int128 product =
        (unsigned __int128)value.digits * powers_of_five[value.exponent];
    return (double)product * power_of_two(value.exponent);
}

double lc_decimal_to_double(lc_decimal value) {
    const double magnitude = magnitude_of(value);
    return value.negative ? -magnitude : magnitude;
}

double lc_numeral_to_double(const lc_numeral *numeral) {
    if (numeral->kind == LC_NOT_A_NUMBER) return NAN;
    if (numeral->kind == LC_IN_DIGITS && !numeral->rest) return lc_decimal_to_double(numeral->value);
    const double magnitude = numeral->kind == LC_INFINITE
                                 ? INFINITY
                                 : ask_library(numeral->value, numeral->rest, numeral->rest_end);
    return numeral->value.negative ? -magnitude : magnitude;
}

static lc_decimal without_last_zeros(lc_decimal value) {
    if (value.digits == 0) value.exponent = 0;
    for (; value.digits && value.digits % 10 == 0; value.exponent++) value.digits /= 10;
    return value;
}

lc_wholeness lc_numeral_magnitude(const lc_numeral *numeral, uint64_t *magnitude) {
    if (numeral->kind != LC_IN_DIGITS) return LC_FRACTIONAL;
    lc_decimal value = numeral->value;
    if (numeral->rest && value.exponent > 0) return LC_PAST_64_BITS;
    for (const char *at = numeral->rest; at && at < numeral->rest_end; at++) {
        if (is_digit(*at) && *at != '0') return LC_FRACTIONAL;
    }
    if (value.exponent != 0) value = without_last_zeros(value);
    if (value.exponent < 0) return LC_FRACTIONAL;
    for (; value.exponent > 0; value.exponent--) {
        if (__builtin_mul_overflow(value.digits, 10, &value.digits)) return LC_PAST_64_BITS;
    }
    *magnitude = value.digits;
    return LC_WHOLE;
}

lc_decimal lc_decimal_of(double value) {
    char text[LC_DECIMAL_SIZE];
    snprintf(text, sizeof text, "%.*e", LC_DOUBLE_DIGITS - 1, value);
    lc_decimal decimal = {.negative = signbit(value)};
    const char *at = text;
    for (; *at != 'e'; at++) { // past the locale's mark
        if (is_digit(*at)) decimal.digits = 10 * decimal.digits + (uint64_t)(*at - '0');
    }
    decimal.exponent = strtol(at + 1, NULL, 10) - (LC_DOUBLE_DIGITS - 1);
    return decimal;
}

lc_decimal lc_drop_digits(lc_decimal value, int count) {
    const uint64_t unit = powers_of_five[count] << count;
    return (lc_decimal){value.negative, (value.digits + unit / 2) / unit, value.exponent + count};
}

// Writes digits with a point after the first `point` of them, and the zeros that this calls for.
static char *write_plainly(char *text, const char *digits, int64_t count, int64_t point) {
    for (int64_t place = lc_min(point - 1, 0); place < lc_max(count, point); place++) {
        if (place == point) *text++ = '.';
        *text++ = (char)(place >= 0 && place < count ? digits[place] : '0');
    }
    return text;
}

char *lc_write_decimal(char *text, lc_decimal value) {
    value = without_last_zeros(value);
    char digits[20];
    const int64_t count = lc_write_digits(digits, value.digits) - digits;
    const int64_t point = count + value.exponent;
    if (value.negative) *text++ = '-';
    if (point >= LEAST_PLAIN_POINT && point <= GREATEST_PLAIN_POINT) {
        return write_plainly(text, digits, count, point);
    }
    return write_exponent(write_plainly(text, digits, count, 1), point - 1);
}
