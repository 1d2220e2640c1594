// Chooses the vector level: the best that the CPU runs, or a lower one named in LUACUDA_VECTOR.
#include "cpu/level.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *const names[] = {"avx512", "avx2", "portable"};
#else
static const char *const names[] = {"portable"};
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

// The level to use. It warns of a wish that this CPU cannot meet.
static int choose(void) {
    const char *wanted = getenv("LUACUDA_VECTOR");
    int best = LC_COUNT(names) - 1;
    for (int level = best; level >= 0; level--) {
        if (!strstr(lc_cpu_levels(), names[level])) continue;
        if (wanted && strcmp(wanted, names[level]) == 0) return level;
        best = level;
    }
    if (wanted && wanted[0]) {
        fprintf(stderr,
                "luacuda: LUACUDA_VECTOR=%s is not one of this CPU's levels (%s); using %s\n",
                wanted, lc_cpu_levels(), names[best]);
    }
    return best;
}

int lc_cpu_level(void) {
    static atomic_int chosen = -1;
    if (chosen < 0) chosen = choose();
    return chosen;
}

const char *lc_cpu_level_name(void) { return names[lc_cpu_level()]; }

static bool ask_for_amx(void) {
#ifdef __x86_64__
    enum { TILES_AND_INT8 = 3 << 24, REQUEST_STATE = 0x1023, TILE_DATA = 18 };
    unsigned unused = 0;
    unsigned features = 0;
    __get_cpuid_count(7, 0, &unused, &unused, &unused, &features);
    if (lc_cpu_level() != 0 || (features & TILES_AND_INT8) != TILES_AND_INT8) return false;
    return syscall(SYS_arch_prctl, REQUEST_STATE, TILE_DATA) == 0;
#else
    return false;
#endif
}

bool lc_cpu_has_amx(void) {
    static atomic_int answer = -1;
    if (answer < 0) answer = ask_for_amx();
    return answer;
}

int lc_cpu_level_options(const char **options) {
    static const char *const widest[LC_MOST_LEVEL_OPTIONS] = {
        "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl", "-mprefer-vector-width=512"};
    if (strcmp(lc_cpu_level_name(), "avx512") == 0) {
        memcpy(options, widest, sizeof widest);
        return LC_COUNT(widest);
    }
    const bool is_held_back =
        strcmp(lc_cpu_level_name(), "portable") == 0 && strstr(lc_cpu_levels(), "avx2");
    if (is_held_back) options[0] = "-mno-sse3";
    return is_held_back;
}
