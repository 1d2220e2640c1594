// What can be learnt of C or CUDA source by reading its words.
#include "core/kernel.h"

#include "core/util.h"

#include <string.h>

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

typedef struct {
    const char *start;
    size_t length;
} token;

// A word or one other character, after spaces and comments.
static token next_token(const char *text) {
    for (;;) {
        text += strspn(text, " \t\r\n");
        if (strncmp(text, "//", 2) == 0) {
            text += strcspn(text, "\n");
        } else if (strncmp(text, "/*", 2) == 0) {
            const char *end = strstr(text + 2, "*/");
            text = end ? end + 2 : text + strlen(text);
        } else {
            const size_t word = strspn(text, WORD_CHARACTERS);
            return (token){text, word ? word : *text != '\0'};
        }
    }
}

static token after(token previous) { return next_token(previous.start + previous.length); }

static bool is(token found, const char *word) {
    return found.length == strlen(word) && strncmp(found.start, word, found.length) == 0;
}

int lc_scan_kernel_names(const char *source, lc_text *names) {
    int count = 0;
    bool in_template = false, in_kernel = false;
    for (token word = next_token(source); word.length; word = after(word)) {
        if (strchr(";{}", word.start[0])) in_template = in_kernel = false;
        in_template = in_template || is(word, "template");
        in_kernel = in_kernel || is(word, "__global__");
        const bool is_attribute = strncmp(word.start, "__", 2) == 0;
        if (!in_kernel || is_attribute || !strchr(WORD_CHARACTERS, word.start[0])) continue;
        if (!is(after(word), "(")) continue;
        in_kernel = false;
        if (in_template) continue;
        lc_text_append(names, word.start, word.length);
        lc_text_append(names, "", 1);
        count++;
    }
    return names->failed ? 0 : count;
}

bool lc_reads_own_files(const lc_kernel_source *source) {
    for (int i = 0; i < source->option_count; i++) {
        if (strncmp(source->options[i], "-I", 2) == 0 || strstr(source->options[i], "-include") ||
            source->options[i][0] != '-' || strncmp(source->options[i], "-L", 2) == 0)
            return true;
    }
    for (token word = next_token(source->text); word.length; word = after(word)) {
        if (!is(word, "include")) continue;
        const token opening = after(word);
        if (!is(opening, "<") || strchr("/.", after(opening).start[0])) return true;
    }
    return false;
}
