// The threads that help callers of lc_parallel_for. They belong to the process, start when first
// needed and never end. A caller invites some, and waits only for those that accepted: one that has
// lost its core costs nothing.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { LC_MAX_THREADS = 1024 };

typedef struct lc_helper lc_helper;

typedef struct {
    void (*run)(void *argument, int number);
    void *argument;
    int number;
} lc_duty;

// A helper is overdue when it has stayed away for longer than waking takes. That shows a lost core
// even where its own clock does not: some hypervisors count stolen time as running.
typedef enum { LC_ACCEPTED, LC_WITHDRAWN, LC_OVERDUE } lc_withdrawal;

// Offers `duty` to up to `wanted` helpers that no other caller has, numbering them from 1. Returns
// how many it put in `invited`, which is fewer if the system refuses a thread. Each of them must be
// passed to lc_withdraw, and if it has accepted to lc_await.
int lc_invite(lc_duty duty, int wanted, lc_helper **invited);
// Takes an invitation back, unless the helper has accepted it.
lc_withdrawal lc_withdraw(lc_helper *helper);
// Waits until the helper has done its duty, spinning until the clock reads `spin_until` and then
// sleeping. Returns for how much of that sleep the helper had no core, in seconds.
double lc_await(lc_helper *helper, double spin_until);

typedef struct {
    uint64_t invitations;
    double waited; // seconds awake and without a core, give or take a constant
} lc_helper_record;

// Fills a record for each helper so far, always in the same order, and returns their number.
int lc_read_helpers(lc_helper_record records[LC_MAX_THREADS]);
