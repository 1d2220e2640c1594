#include "base/interrupt.h"

#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>

// Few programs use it, and a stray one is ignored.
#define STOP_SIGNAL SIGURG

static atomic_bool allowed, pending;
static pthread_t listener;
// Each thread's way out of its stoppable work. A handler cannot read a _Thread_local of a library
// that was loaded late, since that may call malloc.
static pthread_key_t exit_key;

// Leaves the calling thread's stoppable work, if it has any and an interrupt is pending.
static void leave_if_interrupted(void) {
    sigjmp_buf *exit = pthread_getspecific(exit_key);
    if (!exit || !pending) return;
    pthread_setspecific(exit_key, NULL);
    siglongjmp(*exit, 1);
}

static void on_stop_signal(int number) {
    (void)number;
    leave_if_interrupted(); // NOLINT(bugprone-signal-handler): it leaves only lock-free work
}

void lc_allow_interrupts(void) {
    if (allowed || pthread_key_create(&exit_key, NULL) != 0) return;
    // SA_NODEFER, since the jump restores no signal mask.
    const struct sigaction action = {.sa_handler = on_stop_signal,
                                     .sa_flags = SA_RESTART | SA_NODEFER};
    sigaction(STOP_SIGNAL, &action, NULL);
    listener = pthread_self();
    allowed = true;
}

bool lc_interrupts_allowed(void) { return allowed; }

void lc_interrupt(void) {
    pending = true;
    if (allowed) lc_stop_thread(listener);
}

void lc_clear_interrupt(void) { pending = false; }

bool lc_is_interrupted(void) { return pending; }

lc_status lc_check_interrupt(void) {
    return pending ? LC_FAIL(LC_INTERRUPTED, LC_INTERRUPTED_TEXT) : LC_OK;
}

void lc_stop_thread(pthread_t thread) { pthread_kill(thread, STOP_SIGNAL); }

static void run_with_exit(void (*work)(void *argument), void *argument) {
    sigjmp_buf exit;
    if (sigsetjmp(exit, 0) != 0) return;
    pthread_setspecific(exit_key, &exit);
    if (!pending) work(argument);
    pthread_setspecific(exit_key, NULL);
}

void lc_run_stoppable(void (*work)(void *argument), void *argument) {
    const bool needs_exit = allowed && !pthread_getspecific(exit_key);
    if (needs_exit) {
        run_with_exit(work, argument);
    } else {
        work(argument);
    }
}

void *lc_shield(void) {
    void *exit = allowed ? pthread_getspecific(exit_key) : NULL;
    if (exit) pthread_setspecific(exit_key, NULL);
    return exit;
}

void lc_unshield(void *const *exit) {
    if (!*exit) return;
    pthread_setspecific(exit_key, *exit);
    leave_if_interrupted();
}
