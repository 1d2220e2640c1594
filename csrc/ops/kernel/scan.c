// What can be learnt of C or CUDA source by reading its words.
#include "ops/kernel/kernel.h"

#include "base/util.h"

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

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// Whether a compiler's option names a file, or a place to look for some.
static bool leads_to_files(const char *option, bool links) {
    static const char *const starts[] = {"-I",   "-i",     "-L",        "-B",
                                         "-Wp,", "-specs", "--sysroot", "-fplugin"};
    if (starts_with(option, "-D")) return false;
    if (option[0] != '-' || strstr(option, "-include") || strchr(option, '/')) return true;
    if (links && starts_with(option, "-l")) return strcmp(option, "-lm") != 0;
    for (int i = 0; i < LC_COUNT(starts); i++) {
        if (starts_with(option, starts[i])) return true;
    }
    return false;
}

// Many files name these in quotes. NVRTC is given its own, which it takes before any file.
static bool is_given_to_nvrtc(const char *quoted) {
    return starts_with(quoted, "\"cuda_runtime.h\"") || starts_with(quoted, "\"cuda.h\"") ||
           starts_with(quoted, "\"device_launch_parameters.h\"");
}

static bool includes_own_file(token directive, lc_header_test is_stable) {
    if (is(directive, "embed") || is(directive, "incbin") || is(directive, "__has_include")) {
        return true;
    }
    if (!is(directive, "include") && !is(directive, "include_next")) return false;
    const token opening = after(directive);
    if (!is_stable && is_given_to_nvrtc(opening.start)) return false;
    if (!is(opening, "<") || strchr("/.", after(opening).start[0])) return true;
    const char *name = opening.start + 1;
    return is_stable && !is_stable(name, (int)strcspn(name, ">\n"));
}

bool lc_reads_own_files(const lc_kernel_source *source, lc_header_test is_stable) {
    for (int i = 0; i < source->option_count; i++) {
        if (leads_to_files(source->options[i], is_stable != NULL)) return true;
    }
    token previous = {"", 0};
    for (token word = next_token(source->text); word.length; word = after(word)) {
        const bool is_directive =
            is(previous, "#") || is(previous, ".") || starts_with(word.start, "__");
        if (is_directive && includes_own_file(word, is_stable)) return true;
        previous = word;
    }
    return false;
}
