// The host program's process-wide settings, which the libraries that we call read or disturb.
#pragma once

#include "base/status.h"

#include <locale.h>

// `environ`, read so that it cannot tear against lc_open_with_variables.
char **lc_environment(void);

// dlopen, for a library that reads variables ("NAME=value", which must outlive the process) as it
// loads. The host's own environment is never written, so its threads can go on reading it.
// `handle` is what dlopen returns.
lc_status lc_open_with_variables(const char *library, const char *const *variables, int count,
                                 void **handle);

// Around a call of NVRTC, which the last of several at once undoes. It puts signal handlers back
// with signal(), which loses their flags; it raises the stack's limit; and version 12 leaves
// LC_NUMERIC, and the thread's own locale, set to C.
locale_t lc_guard_settings(void);
void lc_restore_settings(const locale_t *thread_locale);

#define LC_SETTINGS_GUARDED \
    __attribute__((cleanup(lc_restore_settings), unused)) const locale_t guarded_ = \
        lc_guard_settings()
