#include "base/lock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

static pthread_mutex_t locks[LC_LOCK_POOLS]; // on Linux, zeros are an unlocked mutex

// Every array takes its pool's lock twice, for some nanoseconds. A flag needs half of a mutex's
// locked instructions, and no call.
static struct { _Alignas(64) atomic_bool is_held; } flags[LC_POOL_LOCKS];

__attribute__((noinline)) static void wait_for_flag(atomic_bool *is_held) {
    enum { SPINS = 1000 };
    do {
        for (long looks = 0; *is_held; looks++) { // sleeping lets a holder that lost its core run
            if (looks >= SPINS) nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
        }
    } while (atomic_exchange_explicit(is_held, true, memory_order_acquire));
}

int lc_lock(int name) {
    if (name < LC_LOCK_POOLS) {
        pthread_mutex_lock(&locks[name]);
        return name;
    }
    atomic_bool *is_held = &flags[name - LC_LOCK_POOLS].is_held;
    if (atomic_exchange_explicit(is_held, true, memory_order_acquire)) wait_for_flag(is_held);
    return name;
}

void lc_unlock(int name) {
    if (name < LC_LOCK_POOLS) {
        pthread_mutex_unlock(&locks[name]);
    } else {
        atomic_store_explicit(&flags[name - LC_LOCK_POOLS].is_held, false, memory_order_release);
    }
}

// A fork waits for the lists, which are whole only between changes. It cannot wait for the other
// locks: the driver itself forks under them. What those guard is published in one last store.
static void before_fork(void) {
    for (int name = LC_LOCK_IDLE_STREAMS; name < LC_LOCK_COUNT; name++) lc_lock(name);
}

static void in_parent(void) {
    for (int name = LC_LOCK_IDLE_STREAMS; name < LC_LOCK_COUNT; name++) lc_unlock(name);
}

static void in_child(void) {
    in_parent();
    for (int name = 0; name < LC_LOCK_IDLE_STREAMS; name++) pthread_mutex_init(&locks[name], NULL);
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(before_fork, in_parent, in_child);
}
