#include "core/system.h"

#include "core/lock.h"
#include "core/util.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysinfo.h>

// Up to two numbers from a one-line file. Those that are missing, or read "max", are 0.
static void read_numbers(const char *folder, const char *file, int64_t numbers[2]) {
    char path[PATH_MAX], line[64] = "";
    numbers[0] = numbers[1] = 0;
    if (snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", folder, file) >= (int)sizeof path)
        return;
    FILE *stream = fopen(path, "re");
    if (!stream) return;
    if (fgets(line, sizeof line, stream)) {
        char *rest = NULL;
        numbers[0] = strtoll(line, &rest, 10);
        numbers[1] = strtoll(rest, NULL, 10);
    }
    fclose(stream);
}

// The lowest limit in `file` over our cgroup (version 2) and its parents. A limit is a number, or
// a quota and its period.
static int64_t lowest_limit(const char *file) {
    char line[PATH_MAX], group[PATH_MAX] = "";
    FILE *stream = fopen("/proc/self/cgroup", "re");
    while (stream && fgets(line, sizeof line, stream)) {
        if (strncmp(line, "0::", 3) != 0) continue;
        snprintf(group, sizeof group, "%.*s", (int)strcspn(line + 3, "\n"), line + 3);
    }
    if (stream) fclose(stream);
    int64_t lowest = INT64_MAX;
    for (;;) {
        int64_t numbers[2];
        read_numbers(group, file, numbers);
        if (numbers[0] > 0) lowest = lc_min(lowest, lc_ceil_div(numbers[0], lc_max(numbers[1], 1)));
        char *slash = strrchr(group, '/');
        if (!slash) return lowest;
        *slash = '\0';
    }
}

int64_t lc_host_memory(void) {
    struct sysinfo machine;
    int64_t bytes = lowest_limit("memory.max"), version1[2];
    if (sysinfo(&machine) == 0) bytes = lc_min(bytes, (int64_t)machine.totalram * machine.mem_unit);
    read_numbers("/memory", "memory.limit_in_bytes", version1);
    return version1[0] > 0 ? lc_min(bytes, version1[0]) : bytes;
}

int lc_cpu_quota(void) {
    int64_t cpus = lowest_limit("cpu.max"), quota[2], period[2];
    read_numbers("/cpu", "cpu.cfs_quota_us", quota);
    read_numbers("/cpu", "cpu.cfs_period_us", period);
    if (quota[0] > 0 && period[0] > 0) cpus = lc_min(cpus, lc_ceil_div(quota[0], period[0]));
    return (int)lc_min(cpus, INT_MAX);
}

static int fork_depth;

static void count_fork(void) { fork_depth++; }

__attribute__((constructor)) static void count_forks(void) {
    pthread_atfork(NULL, NULL, count_fork);
}

int lc_fork_depth(void) { return fork_depth; }

lc_status lc_load_symbols(void *library, const lc_symbol *symbols, int count, void *table) {
    for (int i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address) return LC_FAIL(LC_UNAVAILABLE, "it has no function %s", symbols[i].name);
        memcpy((char *)table + symbols[i].offset, &address, sizeof address);
    }
    return LC_OK;
}

lc_status lc_run_once(lc_once *once, lc_status (*attempt)(void)) {
    if (!once->state) {
        LC_LOCKED(LC_LOCK_ONCE);
        if (!once->state) {
            once->status = attempt();
            if (once->status == LC_NO_MEMORY) return LC_NO_MEMORY;
            snprintf(once->message, sizeof once->message, "%s", lc_message());
            once->state = 1;
        }
    }
    return once->status == LC_OK ? LC_OK : LC_FAIL(once->status, "%s", once->message);
}
