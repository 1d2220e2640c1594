#include "base/lock.h"

#include <pthread.h>

static pthread_mutex_t locks[LC_LOCK_COUNT]; // on Linux, zeros are an unlocked mutex

int lc_lock(int name) {
    pthread_mutex_lock(&locks[name]);
    return name;
}

void lc_unlock(int name) { pthread_mutex_unlock(&locks[name]); }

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
