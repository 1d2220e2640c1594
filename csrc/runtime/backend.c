#include "runtime/backend.h"

#include "base/util.h"

#include <stdarg.h>
#include <stdio.h>

void lc_add_fact(lc_facts *facts, const char *name, const char *format, ...) {
    if (facts->count == LC_COUNT(facts->lines)) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(facts->lines[facts->count].value, sizeof facts->lines[0].value, format, arguments);
    va_end(arguments);
    facts->lines[facts->count++].name = name;
}
