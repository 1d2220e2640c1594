#include "base/text.h"

#include "base/util.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

lc_label lc_bytes_label(int64_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    lc_label label;
    if (bytes < LC_KIB) {
        snprintf(label.text, sizeof label.text, "%" PRId64 " bytes", bytes);
        return label;
    }
    int unit = 0;
    for (; bytes >= LC_MIB; bytes /= LC_KIB) unit++;
    const int64_t tenths = (bytes * 10 + LC_KIB / 2) / LC_KIB;
    snprintf(label.text, sizeof label.text, "%d.%d %s", (int)(tenths / 10), (int)(tenths % 10),
             units[unit]);
    return label;
}

char *lc_text_extend(lc_text *text, size_t length) {
    const size_t needed = text->length + length + 1;
    if (!text->failed && needed > text->capacity) {
        char *grown = realloc(text->data, 2 * needed);
        text->failed = !grown;
        if (!grown) return NULL;
        text->data = grown;
        text->capacity = 2 * needed;
    }
    if (text->failed) return NULL;
    text->length += length;
    text->data[text->length] = '\0';
    return text->data + text->length - length;
}

void lc_text_append(lc_text *text, const void *bytes, size_t length) {
    char *space = lc_text_extend(text, length);
    if (space && length) memcpy(space, bytes, length);
}

void lc_text_format(lc_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *space = lc_text_extend(text, length);
    if (!space) return;
    va_start(arguments, format);
    vsnprintf(space, length + 1, format, arguments);
    va_end(arguments);
}

bool lc_text_equal(const lc_text *a, const lc_text *b) {
    return a->length == b->length && memcmp(a->data, b->data, a->length) == 0;
}

lc_status lc_text_check(const lc_text *text) { return text->failed ? LC_NO_HOST_MEMORY : LC_OK; }

void lc_text_free(lc_text *text) {
    free(text->data);
    *text = (lc_text){0};
}

uint64_t lc_digest(const void *bytes, size_t length, uint64_t seed) {
    const unsigned char *byte = bytes;
    uint64_t digest = seed ^ 0xcbf29ce484222325U; // FNV-1a
    for (size_t i = 0; i < length; i++) digest = (digest ^ byte[i]) * 0x100000001b3U;
    return digest;
}
