#include "base/settings.h"

#include "base/lock.h"
#include "base/system.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

char **lc_environment(void) { return __atomic_load_n(&environ, __ATOMIC_ACQUIRE); }

lc_status lc_open_with_variables(const char *library, const char *const *variables, int count,
                                 void **handle) {
    static void **kept; // each stand-in, after a link to the last: another thread may be reading it
    char **own = lc_environment();
    size_t length = 0;
    while (own && own[length]) length++;
    void **block = calloc(1 + (size_t)count + length + 1, sizeof *block);
    if (!block) return LC_NO_HOST_MEMORY;
    block[0] = kept;
    kept = block;

    char **stand_in = (char **)block + 1;
    // Ours go first, since getenv stops at the first match.
    memcpy(stand_in, variables, (size_t)count * sizeof *stand_in);
    if (own) memcpy(stand_in + count, own, length * sizeof *own);
    __atomic_store_n(&environ, stand_in, __ATOMIC_RELEASE);
    *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    __atomic_store_n(&environ, own, __ATOMIC_RELEASE);
    return LC_OK;
}

static const int signals[] = {SIGINT, SIGTERM, SIGXFSZ};

static struct {
    int guards, fork_depth;
    struct sigaction actions[LC_COUNT(signals)];
    struct rlimit stack;
    char numeric[128];
} saved;

locale_t lc_guard_settings(void) {
    LC_LOCKED(LC_LOCK_HOST_SETTINGS);
    if (saved.fork_depth != lc_fork_depth()) saved.guards = 0; // the parent's other threads'
    saved.fork_depth = lc_fork_depth();
    if (saved.guards++ > 0) return uselocale(NULL);
    for (int i = 0; i < LC_COUNT(signals); i++) sigaction(signals[i], NULL, &saved.actions[i]);
    getrlimit(RLIMIT_STACK, &saved.stack);
    snprintf(saved.numeric, sizeof saved.numeric, "%s", setlocale(LC_NUMERIC, NULL));
    return uselocale(NULL);
}

void lc_restore_settings(const locale_t *thread_locale) {
    uselocale(*thread_locale);
    LC_LOCKED(LC_LOCK_HOST_SETTINGS);
    if (--saved.guards > 0) return;
    for (int i = 0; i < LC_COUNT(signals); i++) {
        struct sigaction now;
        sigaction(signals[i], NULL, &now);
        // Another handler is one that the host has set meanwhile.
        if (now.sa_handler == saved.actions[i].sa_handler) {
            sigaction(signals[i], &saved.actions[i], NULL);
        }
    }
    setrlimit(RLIMIT_STACK, &saved.stack);
    const bool was_reset =
        strcmp(setlocale(LC_NUMERIC, NULL), "C") == 0 && strcmp(saved.numeric, "C") != 0;
    if (was_reset) setlocale(LC_NUMERIC, saved.numeric);
}
