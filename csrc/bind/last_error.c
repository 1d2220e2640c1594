// An error that is found only as the state closes, when no Lua code is left to catch it.
#include "bind/state.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Whether the process is Lua's own interpreter, under a name such as lua or lua5.4.
static bool is_standalone_lua(void) {
    const char *name = program_invocation_short_name;
    return strncmp(name, "lua", 3) == 0 && name[3 + strspn(name + 3, "0123456789.-")] == '\0';
}

static void exit_with_failure(void) {
    fflush(NULL);
    _exit(EXIT_FAILURE);
}

void lcb_report_last_error(lua_State *L) {
    if (!is_standalone_lua()) { // a host's output and status are its own
        lua_warning(L, "luacuda: ", 1);
        lua_warning(L, lc_message(), 0);
        return;
    }
    fprintf(stderr, "luacuda: %s\n", lc_message());
    atexit(exit_with_failure); // after the state's other finalizers
}
