// The locks on what belongs to the whole process. They are kept together so that a fork, which
// any thread of a host program may make at any time, leaves none of them held in the child.
#pragma once

enum { LC_POOL_LOCKS = 17 };

// In the order that they may be taken.
typedef enum {
    LC_LOCK_TRANSFORMS,
    LC_LOCK_LAPACK,
    LC_LOCK_PROGRAMS,
    LC_LOCK_BUILTIN_KERNELS,
    LC_LOCK_USER_KERNELS,
    LC_LOCK_C_FUNCTIONS,
    LC_LOCK_ONCE,
    LC_LOCK_HOST_SETTINGS,
    LC_LOCK_LANES,
    LC_LOCK_IDLE_STREAMS,
    LC_LOCK_POOLS, // one a device, from here on
    LC_LOCK_COUNT = LC_LOCK_POOLS + LC_POOL_LOCKS,
} lc_lock_name;

int lc_lock(int name);
void lc_unlock(int name);

static inline void lc_unlock_scoped(const int *name) { lc_unlock(*name); }

// Holds a lock until the end of the scope.
#define LC_LOCKED(name) \
    __attribute__((cleanup(lc_unlock_scoped), unused)) const int held_ = lc_lock(name)
