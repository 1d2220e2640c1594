// strtod takes several times as long as a row of a table may, so it gets only the rare numbers that
// one multiplication cannot settle. It is given no decimal mark, which is all that a locale
// changes.
#include "base/decimal.h"

#include "base/util.h"
#include "base/word.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    LEAST_POWER = -307, // of ten that, times any digits, gives a normal double
    GREATEST_POWER = 288,
    EXACT_DIGITS = 15,      // a double holds any number of so many
    FITTING_DIGITS = 19,    // and so do 64 bits
    DECIDING_DIGITS = 770,  // no tie between two doubles has more
    LEAST_PLAIN_POINT = -4, // 0.00001 is written so, and less has an exponent
    GREATEST_PLAIN_POINT = 17,
};
#define ROOM_FOR_EIGHT 100000000000 // digits below this can take eight more
#define ENDLESS_EXPONENT ((int64_t)1 << 40)

// clang-format off
static const int64_t small_powers[] = {
    1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000, 10000000000,
    100000000000, 1000000000000, 10000000000000, 100000000000000, 1000000000000000,
    10000000000000000,
};
// clang-format on

// 10^n lies between bits * 2^shift and, within a trifle, (bits + 1) * 2^shift.
typedef struct {
    uint64_t bits; // its first one is set
    int shift;
} scaled_bits;

static scaled_bits powers_of_ten[GREATEST_POWER - LEAST_POWER + 1];

// Works in 128 bits, of which the last few go wrong on the way.
static void fill_powers(int last, int step) {
    unsigned __int128 bits = (unsigned __int128)1 << 127;
    int shift = -63;
    for (int n = 0; n != last + step; n += step) {
        for (; !(bits >> 127); shift--) bits <<= 1;
        powers_of_ten[n - LEAST_POWER] = (scaled_bits){(uint64_t)(bits >> 64), shift};
        bits = step > 0 ? bits / 16 * 10 : bits / 10;
        shift += step > 0 ? 4 : 0;
    }
}

__attribute__((constructor)) static void fill_all_powers(void) {
    fill_powers(GREATEST_POWER, 1);
    fill_powers(LEAST_POWER, -1);
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static const char *read_sign(const char *at, const char *end, bool *negative) {
    static const char minus_sign[] = "\xe2\x88\x92"; // U+2212, as typeset text has it
    if (at == end) return at;
    if (*at == minus_sign[0] && end - at >= 3 && memcmp(at, minus_sign, 3) == 0) {
        *negative = true;
        return at + 3;
    }
    *negative = *at == '-';
    return at + (*negative | (*at == '+')); // signs come in no order that a branch could learn
}

// Adds up to eight digits at once, with no branch on how many there are. Returns that count.
static inline int read_eight(const char *at, const char *end, uint64_t *digits) {
    const uint64_t values = lc_word_at(at) ^ LC_EACH_BYTE('0');
    const int count = (int)lc_min(lc_first_marked(lc_bytes_above(values, 9)), end - at);
    uint64_t sums = values << (32 - 4 * count) << (32 - 4 * count); // zeros come in front
    sums = (10 * sums + (sums >> 8)) & 0x00ff00ff00ff00ffU;
    sums = (100 * sums + (sums >> 16)) & 0x0000ffff0000ffffU;
    *digits = *digits * (uint64_t)small_powers[count] + (uint32_t)(10000 * sums + (sums >> 32));
    return count;
}

// Adds digits to the value while they fit, and returns where they end.
static inline const char *read_digits(const char *at, const char *end, bool is_fraction,
                                      lc_numeral *numeral) {
    const char *const first = at;
    uint64_t digits = numeral->value.digits;
    for (int count = 8; count == 8 && digits < ROOM_FOR_EIGHT; at += count) {
        count = read_eight(at, end, &digits);
    }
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
__attribute__((noinline)) static double ask_library(lc_decimal value, const char *rest,
                                                    const char *rest_end) {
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

static double magnitude_of(lc_decimal value) {
    if (value.digits == 0 || value.exponent == 0) return (double)value.digits;
    if (value.exponent < LEAST_POWER || value.exponent > GREATEST_POWER) {
        return ask_library(value, NULL, NULL);
    }
    const scaled_bits factor = powers_of_ten[value.exponent - LEAST_POWER];
    const int spare = __builtin_clzll(value.digits);
    const int64_t least = (int64_t)((unsigned __int128)(value.digits << spare) * factor.bits >> 66);
    // The true product is less than 2 above that. If both ends round alike, so does it.
    if ((double)least != (double)(least + 2)) return ask_library(value, NULL, NULL);
    return (double)least * power_of_two(3 - spare) * power_of_two(factor.shift + 63);
}

double lc_decimal_to_double(lc_decimal value) {
    return magnitude_of(value) * (1 - 2 * value.negative);
}

bool lc_read_short_number(const char *text, const char *end, char mark, double *value) {
    if (text == end) return false;
    const bool negative = *text == '-';
    const char *const first = text + negative;
    if (end - first > FITTING_DIGITS + (*first == '0' ? 2 : 0)) return false;
    const char *at = first;
    uint64_t digits = 0;
    for (; at < end && is_digit(*at); at++) digits = 10 * digits + (uint64_t)(*at - '0');
    if (at == first || at - first > EXACT_DIGITS || (*first == '0' && at - first > 1)) return false;
    const char *const fraction = at + (end - at > 1 && mark && *at == mark);
    at = fraction;
    for (int count = 8; count == 8 && end - at >= 8; at += count) {
        count = read_eight(at, end, &digits);
    }
    for (; at < end && is_digit(*at); at++) digits = 10 * digits + (uint64_t)(*at - '0');
    if (at < end) return false;
    const int64_t places = end - fraction;
    const double magnitude = end - first <= EXACT_DIGITS
                                 ? (double)(int64_t)digits / (double)small_powers[places]
                                 : magnitude_of((lc_decimal){false, digits, -places});
    *value = magnitude * (1 - 2 * negative);
    return true;
}

double lc_numeral_to_double(const lc_numeral *numeral) {
    if (numeral->kind == LC_NOT_A_NUMBER) return NAN;
    if (numeral->kind == LC_IN_DIGITS && !numeral->rest) {
        return lc_decimal_to_double(numeral->value);
    }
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
    const uint64_t unit = (uint64_t)small_powers[count];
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
