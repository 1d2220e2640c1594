#include "base/system.h"

#include "base/lock.h"
#include "base/util.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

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
