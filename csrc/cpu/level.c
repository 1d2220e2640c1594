// Chooses the vector level: the best that the CPU runs, or a lower one named in LUACUDA_VECTOR.
#include "cpu/vector/loops.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

extern const lc_loops lc_loops_portable;
#ifdef __x86_64__
extern const lc_loops lc_loops_avx2, lc_loops_avx512;
static const lc_loops *const levels[] = {&lc_loops_avx512, &lc_loops_avx2, &lc_loops_portable};
#else
static const lc_loops *const levels[] = {&lc_loops_portable};
#endif

const char *lc_cpu_levels(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
        return "avx512 avx2 portable";
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return "avx2 portable";
#endif
    return "portable";
}

static const lc_loops *choose(void) {
    const char *wanted = getenv("LUACUDA_VECTOR");
    const lc_loops *best = &lc_loops_portable;
    for (int i = LC_COUNT(levels) - 1; i >= 0; i--) {
        if (!strstr(lc_cpu_levels(), levels[i]->name)) continue;
        if (wanted && strcmp(wanted, levels[i]->name) == 0) return levels[i];
        best = levels[i];
    }
    if (wanted && wanted[0]) {
        fprintf(stderr,
                "luacuda: LUACUDA_VECTOR=%s is not one of this CPU's levels (%s); using %s\n",
                wanted, lc_cpu_levels(), best->name);
    }
    return best;
}

const lc_loops *lc_cpu_loops(void) {
    static const lc_loops *_Atomic chosen;
    if (!chosen) chosen = choose();
    return chosen;
}
