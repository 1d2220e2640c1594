#include "base/allowance.h"

#include "base/util.h"

#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysinfo.h>

typedef struct {
    int64_t first, second;
} numbers;

// The numbers that follow `label` on the first line that starts with it. Those that are missing,
// or read "max", are 0.
static numbers read_numbers(const char *folder, const char *file, const char *label) {
    char path[PATH_MAX];
    char line[128];
    numbers found = {0};
    if (snprintf(path, sizeof path, "%s/%s", folder, file) >= (int)sizeof path) return found;
    FILE *stream = fopen(path, "re");
    if (!stream) return found;
    while (fgets(line, sizeof line, stream)) {
        if (strncmp(line, label, strlen(label)) != 0) continue;
        char *rest = NULL;
        found.first = strtoll(line + strlen(label), &rest, 10);
        found.second = strtoll(rest, NULL, 10);
        break;
    }
    fclose(stream);
    return found;
}

// One of the control groups that hold the process.
typedef struct {
    char folder[PATH_MAX];
    size_t root_length;
} group;

// Whether a comma-separated list, which ends at a colon, has `name`. An empty one has "".
static bool lists(const char *list, const char *name) {
    for (;; list += strcspn(list, ",:") + 1) {
        const size_t length = strcspn(list, ",:");
        if (length == strlen(name) && strncmp(list, name, length) == 0) return true;
        if (list[length] != ',') return false;
    }
}

// The innermost group of a version 1 controller, or for "" of version 2.
static group own_group(const char *controller) {
    group own;
    own.root_length = (size_t)snprintf(own.folder, sizeof own.folder, "/sys/fs/cgroup%s%s",
                                       controller[0] ? "/" : "", controller);
    FILE *stream = fopen("/proc/self/cgroup", "re");
    if (!stream) return own;
    for (char line[PATH_MAX]; fgets(line, sizeof line, stream);) { // number:controllers:path
        const char *controllers = strchr(line, ':');
        const char *path = controllers ? strchr(controllers + 1, ':') : NULL;
        if (!path || !lists(controllers + 1, controller)) continue;
        snprintf(own.folder + own.root_length, sizeof own.folder - own.root_length, "%.*s",
                 (int)strcspn(path + 1, "\n"), path + 1);
    }
    fclose(stream);
    return own;
}

// Moves to the group's parent, whose limits hold too. False at the root.
static bool go_up(group *self) {
    char *slash = strrchr(self->folder + self->root_length, '/');
    if (slash) *slash = '\0';
    return slash != NULL;
}

// The lowest limit in a controller's groups. A limit is a number, or a quota that its period
// follows, on the same line or in `period_file`.
static int64_t lowest_limit(const char *controller, const char *file, const char *period_file) {
    int64_t lowest = INT64_MAX;
    group at = own_group(controller);
    do {
        numbers limit = read_numbers(at.folder, file, "");
        if (limit.first <= 0) continue;
        if (period_file) limit.second = read_numbers(at.folder, period_file, "").first;
        lowest = lc_min(lowest, lc_ceil_div(limit.first, lc_max(limit.second, 1)));
    } while (go_up(&at));
    return lowest;
}

int64_t lc_host_memory(void) {
    struct sysinfo machine;
    int64_t bytes = lowest_limit("", "memory.max", NULL);
    bytes = lc_min(bytes, lowest_limit("memory", "memory.limit_in_bytes", NULL));
    if (sysinfo(&machine) == 0) bytes = lc_min(bytes, (int64_t)machine.totalram * machine.mem_unit);
    return bytes;
}

int lc_usable_cpus(void) {
    cpu_set_t usable;
    return sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : get_nprocs();
}

int lc_cpu_quota(void) {
    int64_t cpus = lowest_limit("", "cpu.max", NULL);
    cpus = lc_min(cpus, lowest_limit("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"));
    return (int)lc_min(cpus, INT_MAX);
}

static int64_t count_throttlings(const char *controller) {
    int64_t count = 0;
    group at = own_group(controller);
    do {
        count += read_numbers(at.folder, "cpu.stat", "nr_throttled ").first;
    } while (go_up(&at));
    return count;
}

int64_t lc_cpu_throttlings(void) {
    static atomic_int quota; // looked up once, since this runs twice a sample
    if (!quota) quota = lc_cpu_quota();
    return quota == INT_MAX ? 0 : count_throttlings("") + count_throttlings("cpu");
}

double lc_run_queue_seconds(void) {
    return 1e-9 * (double)read_numbers("/proc/thread-self", "schedstat", "").second;
}
