// A machine that the specs control: its control groups, its threads and its clock. The linker's
// --wrap sends the library's calls here.
// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
#include "host.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

WRAPPED(fopen);
WRAPPED(pthread_create);
WRAPPED(clock_gettime);

static atomic_long skipped_seconds;

// SPEC_ROOT is a folder that stands for / in the paths of control groups.
FILE *__wrap_fopen(const char *restrict path, const char *restrict mode) {
    const char *root = getenv("SPEC_ROOT");
    if (!root || !strstr(path, "/cgroup")) return __real_fopen(path, mode);
    char moved[2 * PATH_MAX];
    snprintf(moved, sizeof moved, "%s%s", root, path);
    return __real_fopen(moved, mode);
}

static void *never_run(void *unused) {
    for (;;) pause();
    return unused;
}

// With SPEC_THREADS=refused none can be made. With SPEC_THREADS=starved none gets a core, nor with
// "stolen", under which their clocks run as if they had one: a hypervisor can do that.
int __wrap_pthread_create(pthread_t *restrict thread, const pthread_attr_t *restrict attributes,
                          void *(*start)(void *), void *restrict argument) {
    const char *fate = getenv("SPEC_THREADS");
    if (fate && strcmp(fate, "refused") == 0) return EAGAIN;
    return __real_pthread_create(thread, attributes, fate ? never_run : start, argument);
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
    const bool is_threads_clock = clock < 0 || clock == CLOCK_THREAD_CPUTIME_ID;
    const char *fate = is_threads_clock ? getenv("SPEC_THREADS") : NULL;
    if (fate && strcmp(fate, "stolen") == 0) clock = CLOCK_MONOTONIC;
    const int status = __real_clock_gettime(clock, time);
    if (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE) {
        time->tv_sec += skipped_seconds;
    }
    return status;
}

static int skip_seconds(lua_State *L) {
    skipped_seconds += luaL_checkinteger(L, 1);
    return 0;
}

const luaL_Reg host_machine_functions[] = {{"skip_seconds", skip_seconds}, {NULL, NULL}};
// NOLINTEND(bugprone-reserved-identifier)
