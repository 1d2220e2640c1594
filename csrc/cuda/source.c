#include "cuda/source.h"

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
        if (strncmp(source->options[i], "-I", 2) == 0 || strstr(source->options[i], "-include"))
            return true;
    }
    for (token word = next_token(source->text); word.length; word = after(word)) {
        if (!is(word, "include")) continue;
        const token opening = after(word);
        if (!is(opening, "<") || strchr("/.", after(opening).start[0])) return true;
    }
    return false;
}

static lc_dtype dtype_of(long class, long size) {
    if (class == 4) return LC_BFLOAT16;
    int dtype = 0;
    while (dtype < LC_FLOAT64 &&
           (lc_dtypes[dtype].kind != (lc_kind) class || lc_dtypes[dtype].size != size))
        dtype++;
    return (lc_dtype)dtype;
}

lc_status lc_parse_signature(const char *lowered, lc_kernel *kernel) {
    // Each number is mangled as Li<digits>E.
    for (const char *at = strstr(lowered, "lc_list"); at && (at = strstr(at, "Li")); at++) {
        if (kernel->parameter_count == LC_MAX_PARAMETERS) {
            return LC_FAIL(LC_INVALID, "kernel '%s' has more than %d parameters", kernel->name,
                           LC_MAX_PARAMETERS);
        }
        const long code = strtol(at + 2, NULL, 10);
        if (code % 10 == LC_PARAMETER_UNSUPPORTED) {
            return LC_FAIL(LC_INVALID,
                           "parameter %d of kernel '%s' is neither a number nor a pointer; pass "
                           "its fields one by one",
                           kernel->parameter_count + 1, kernel->name);
        }
        kernel->parameters[kernel->parameter_count++] = (lc_parameter){
            .kind = (lc_parameter_kind)(code % 10),
            .dtype = dtype_of(code / 10 % 10, code / 100 % 10),
            .is_const = code / 1000 % 10,
            .alignment = (int)(code / 10000),
        };
    }
    return LC_OK;
}

// The number just before `unit`, as in "Used 12 registers, 1024 bytes smem"; 0 if it is absent.
static int number_before(const char *line, const char *unit) {
    const char *at = strstr(line, unit);
    if (!at || at > line + strcspn(line, "\n")) return 0;
    while (at > line && at[-1] != ' ') at--;
    return (int)strtol(at, NULL, 10);
}

void lc_parse_resources(const char *log, const char *lowered, lc_kernel *kernel) {
    LC_SCOPED_TEXT heading = {0};
    lc_text_format(&heading, "entry function '%s'", lowered);
    const char *section = heading.data ? strstr(log, heading.data) : NULL;
    const char *line = section ? strstr(section, "Used ") : NULL;
    if (!line) return;
    kernel->registers = number_before(line, " registers");
    kernel->shared_bytes = number_before(line, " bytes smem");
}
