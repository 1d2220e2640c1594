#include "ops/kernel/cuda_signature.h"

#include <stdlib.h>
#include <string.h>

lc_status lc_parse_numbers(const char *lowered, lc_numbers *numbers) {
    // Each number is mangled as Li<digits>E.
    for (const char *at = strstr(lowered, "lc_list"); at && (at = strstr(at, "Li")); at++) {
        LC_TRY(LC_APPEND(numbers, (int)strtol(at + 2, NULL, 10)));
    }
    return LC_OK;
}

lc_status lc_parse_signature(const char *lowered, lc_kernel *kernel) {
    LC_SCOPED_NUMBERS codes = {0};
    LC_TRY(lc_parse_numbers(lowered, &codes));
    for (int64_t i = 0; i < codes.count; i++) LC_TRY(lc_add_parameter(kernel, codes.items[i]));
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
    const char *frame = strstr(section, " bytes stack frame");
    while (frame && frame > section && frame[-1] != '\n') frame--;
    if (frame && frame < line) kernel->spilled_bytes = number_before(frame, " bytes stack frame");
    kernel->registers = number_before(line, " registers");
    kernel->shared_bytes = number_before(line, " bytes smem");
}
