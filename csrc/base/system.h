// The process's forks, and the libraries that it opens at run time.
#pragma once

#include "base/status.h"
#include "base/util.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How many forks lie between this process and the one that loaded the module. A child has lost
// its parent's threads and GPU contexts.
int lc_fork_depth(void);
static inline bool lc_was_forked(void) { return lc_fork_depth() > 0; }

// A function pointer at `offset` in a table, to be filled from a library.
typedef struct {
    const char *name;
    size_t offset;
} lc_symbol;

// A library's header may rename a function to a versioned one. These follow it, so each pointer has
// the type of the very symbol that is looked up.
#define LC_SYMBOL_FIELD(name) __typeof__(name) *(name);
#define LC_SYMBOL(table, name) {LC_QUOTE(name), offsetof(table, name)},

lc_status lc_load_symbols(void *library, const lc_symbol *symbols, int count, void *table);

// The outcome of something that is tried once a process, such as opening a library.
typedef struct {
    _Atomic int state;
    lc_status status;
    char message[512];
} lc_once;

// Runs `attempt` the first time; later calls repeat its status and message, unless it only lacked
// memory. Attempts do not nest.
lc_status lc_run_once(lc_once *once, lc_status (*attempt)(void));
