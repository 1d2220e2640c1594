#include "runtime/job.h"

#include <stdio.h>

void lc_name_cost(lc_cost *cost, const char *name) {
    snprintf(cost->name, sizeof cost->name, "%s", name);
}
