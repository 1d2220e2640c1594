#include "runtime/helpers.h"

#include "base/interrupt.h"
#include "base/util.h"

#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

// A loop's next call comes sooner than this, and a helper that slept would come too late for it.
#define SPIN_SECONDS 1e-3
// What waking takes on an idle virtual machine. It is not counted as waiting for a core.
#define WAKING_SECONDS 200e-6
enum { PAUSES_BETWEEN_YIELDS = 128, NAP_NANOSECONDS = 50000 };

typedef enum { IDLE, ASLEEP, INVITED, WORKING } helper_state;

struct lc_helper {
    _Alignas(128) _Atomic helper_state state;
    atomic_bool hired; // by a caller, who alone writes the fields below
    lc_duty duty;
    double due; // by when it should accept an invitation, or 0 if it accepted the last one
    _Atomic uint64_t invitations;
    atomic_bool started;
    pthread_t thread;
    clockid_t cpu_clock;
    sem_t alarm;
    // Seconds of the clock that it was unborn or asleep. While it sleeps, that less the time at
    // which it fell asleep, and so negative.
    _Atomic double absent;
};

static lc_helper helpers[LC_MAX_THREADS];

static void pause_briefly(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static bool change_state(lc_helper *self, helper_state from, helper_state to) {
    return atomic_compare_exchange_strong(&self->state, &from, to);
}

// Watches for an invitation for SPIN_SECONDS, and returns whether it accepted one. It yields first:
// on a core that another thread wants, its turn then ends here and not in the middle of a duty.
static bool accept_while_spinning(lc_helper *self) {
    const double deadline = lc_now() + SPIN_SECONDS;
    do {
        sched_yield();
        for (int turn = 0; turn < PAUSES_BETWEEN_YIELDS; turn++) {
            if (self->state == INVITED && change_state(self, INVITED, WORKING)) return true;
            pause_briefly();
        }
    } while (lc_now() < deadline);
    return false;
}

// Returns at the next invitation, or at once if there is one.
static void sleep_until_invited(lc_helper *self) {
    const double absent = self->absent;
    self->absent = absent - lc_now();
    if (!change_state(self, IDLE, ASLEEP)) {
        self->absent = absent;
        return;
    }
    while (sem_wait(&self->alarm) != 0) { // a signal came
    }
}

static void *serve(void *argument) {
    lc_helper *self = argument;
    for (;;) {
        if (!accept_while_spinning(self)) {
            sleep_until_invited(self);
            if (!change_state(self, INVITED, WORKING)) continue;
        }
        self->duty.run(self->duty.argument, self->duty.number);
        atomic_store_explicit(&self->state, IDLE, memory_order_release);
    }
    return NULL;
}

// Starts the helper's thread, which leaves the host's signals to the host's own threads.
static bool start(lc_helper *self) {
    static const int own_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGURG, SIGPROF};
    sigset_t blocked;
    sigset_t callers;
    sigfillset(&blocked);
    for (int i = 0; i < LC_COUNT(own_signals); i++) sigdelset(&blocked, own_signals[i]);
    sem_init(&self->alarm, 0, 0);
    self->absent = lc_now() + WAKING_SECONDS;
    pthread_sigmask(SIG_SETMASK, &blocked, &callers);
    const int problem = pthread_create(&self->thread, NULL, serve, self);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    if (problem) return false;
    pthread_getcpuclockid(self->thread, &self->cpu_clock);
    self->started = true;
    return true;
}

static void dismiss(lc_helper *self) {
    atomic_store_explicit(&self->hired, false, memory_order_release);
}

static void offer(lc_helper *self, lc_duty duty) {
    self->duty = duty;
    atomic_store_explicit(&self->invitations, self->invitations + 1, memory_order_relaxed);
    if (atomic_exchange(&self->state, INVITED) != ASLEEP) return;
    self->due = lc_now() + WAKING_SECONDS;
    self->absent = self->absent + self->due;
    sem_post(&self->alarm);
}

int lc_invite(lc_duty duty, int wanted, lc_helper **invited) {
    int count = 0;
    for (int i = 0; i < wanted; i++) __builtin_prefetch(&helpers[i], 1);
    for (lc_helper *next = helpers; count < wanted && next < helpers + LC_MAX_THREADS; next++) {
        if (atomic_exchange(&next->hired, true)) continue;
        if (!next->started && !start(next)) {
            dismiss(next);
            break;
        }
        invited[count++] = next;
        duty.number = count;
        offer(next, duty);
    }
    return count;
}

lc_withdrawal lc_withdraw(lc_helper *helper) {
    if (helper->state != INVITED || !change_state(helper, INVITED, IDLE)) return LC_ACCEPTED;
    const double now = lc_now();
    if (helper->due == 0) helper->due = now + WAKING_SECONDS;
    const bool is_overdue = now > helper->due;
    dismiss(helper);
    return is_overdue ? LC_OVERDUE : LC_WITHDRAWN;
}

// Sleeping frees the caller's core, which may be the one that the helper is waiting for.
static double nap_until_done(const lc_helper *self) {
    const double start = lc_now();
    const double cpu_at_start = lc_read_clock(self->cpu_clock);
    while (self->state == WORKING) {
        if (lc_is_interrupted()) lc_stop_thread(self->thread);
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    }
    const double worked = lc_read_clock(self->cpu_clock) - cpu_at_start;
    return lc_now() - start - worked;
}

double lc_await(lc_helper *helper, double spin_until) {
    while (helper->state == WORKING && lc_now() < spin_until) pause_briefly();
    const double stalled = helper->state == WORKING ? nap_until_done(helper) : 0;
    if (helper->due != 0) helper->due = 0; // a needless write would take its cache line from it
    dismiss(helper);
    return stalled;
}

int lc_read_helpers(lc_helper_record records[LC_MAX_THREADS]) {
    int count = 0;
    for (; count < LC_MAX_THREADS && helpers[count].started; count++) {
        const lc_helper *self = &helpers[count];
        const double absent = self->absent;
        const double awake = absent < 0 ? -absent : lc_now() - absent;
        records[count].invitations = self->invitations;
        records[count].waited = awake - lc_read_clock(self->cpu_clock);
    }
    return count;
}
