// Text for messages and generated source. Nothing here depends on the locale.
#pragma once

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Returned by value, so that it can be used inside the arguments of one call.
typedef struct {
    char text[192];
} lc_label;

lc_label lc_bytes_label(int64_t bytes);

// A growing, zero-terminated byte string. A failed append is remembered, so check once at the end.
typedef struct {
    char *data;
    size_t length, capacity;
    bool failed;
} lc_text;

// Adds `length` bytes for the caller to fill, and returns them; NULL if there is no memory.
char *lc_text_extend(lc_text *text, size_t length);
void lc_text_append(lc_text *text, const void *bytes, size_t length);
void lc_text_format(lc_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool lc_text_equal(const lc_text *a, const lc_text *b);
lc_status lc_text_check(const lc_text *text);
void lc_text_free(lc_text *text);

#define LC_SCOPED_TEXT __attribute__((cleanup(lc_text_free))) lc_text

// A 64-bit digest, for names and for noticing damage. It is no defence against an adversary.
uint64_t lc_digest(const void *bytes, size_t length, uint64_t seed);
