// Stopping work at Ctrl-C. All of this is idle unless the luacuda command has allowed interrupts.
//
// No loop polls. A thread in stoppable work is sent a signal whose handler jumps out of that work,
// so it must hold no lock and own no memory.
#pragma once

#include "base/status.h"

#include <pthread.h>
#include <stdbool.h>

// The message of LC_INTERRUPTED. It is lua5.4's own.
#define LC_INTERRUPTED_TEXT "interrupted!"

// From now on lc_interrupt stops the calling thread's work. This takes over SIGURG.
void lc_allow_interrupts(void);
bool lc_interrupts_allowed(void);

// Stops the work in progress, and all that starts before lc_clear_interrupt. Safe in a handler.
void lc_interrupt(void);
void lc_clear_interrupt(void);
bool lc_is_interrupted(void);
// Fails with LC_INTERRUPTED if an interrupt is pending.
lc_status lc_check_interrupt(void);

// Calls work(argument), and returns early, or at once, if there is an interrupt.
void lc_run_stoppable(void (*work)(void *argument), void *argument);
// Passes a pending interrupt on to another thread, which may be in stoppable work.
void lc_stop_thread(pthread_t thread);

void *lc_shield(void);
void lc_unshield(void *const *exit);

// Within stoppable work, puts an interrupt off until the end of the scope.
#define LC_SHIELDED __attribute__((cleanup(lc_unshield), unused)) void *const exit_ = lc_shield()
