// The REPL's line editing, through the system's readline or libedit.
#include "base/interrupt.h"
#include "base/system.h"
#include "bind/arguments.h"
#include "bind/interrupts.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// The part of readline's interface that libedit has too. Its headers are not needed to build.
typedef struct {
    char *(*readline)(const char *prompt);
    void (*add_history)(const char *line);
    char **(*rl_completion_matches)(const char *text, char *(*next)(const char *, int));
    char **(**rl_attempted_completion_function)(const char *text, int start, int end);
    int (**rl_getc_function)(FILE *input);
    const char **rl_completer_word_break_characters, **rl_basic_word_break_characters;
    int *rl_attempted_completion_over, *rl_completion_append_character, *rl_catch_signals;
} line_editor;

static line_editor editor;
static lua_State *reader; // in read_line, with the completing function at index 2

// Ctrl-C ends the line, which read_line then throws away.
static int next_key(FILE *input) {
    struct pollfd ready = {fileno(input), POLLIN, 0};
    while (!lc_is_interrupted()) {
        if (poll(&ready, 1, 200) <= 0) continue;
        unsigned char key = 0;
        const ssize_t count = read(ready.fd, &key, 1);
        if (count > 0) return key;
        if (count == 0 || errno != EINTR) return EOF;
    }
    return '\n';
}

static char *next_match(const char *text, int number) {
    (void)text;
    char *match =
        lua_rawgeti(reader, 3, number + 1) == LUA_TSTRING ? strdup(lua_tostring(reader, -1)) : NULL;
    lua_pop(reader, 1);
    return match;
}

static int call_completer(lua_State *L) {
    lua_pushstring(L, lua_touserdata(L, 2));
    lua_remove(L, 2);
    lua_call(L, 1, 1);
    return 1;
}

static char **complete(const char *text, int start, int end) {
    (void)start, (void)end;
    *editor.rl_attempted_completion_over = 1;
    *editor.rl_completion_append_character = '\0';
    lua_settop(reader, 2);
    lua_pushcfunction(reader,
                      call_completer); // protected: an error must not jump out of the editor
    lua_pushvalue(reader, 2);
    lua_pushlightuserdata(reader, (void *)text);
    if (lua_pcall(reader, 2, 1, 0) != LUA_OK || !lua_istable(reader, 3)) return NULL;
    return editor.rl_completion_matches(text, next_match);
}

#define SYMBOL(name) LC_SYMBOL(line_editor, name)

static lc_status open_editor(void) {
    static const char *const files[] = {"libreadline.so.8", "libedit.so.2", "libedit.so.0"};
    static const lc_symbol symbols[] = {
        SYMBOL(readline) SYMBOL(add_history) SYMBOL(rl_completion_matches)
            SYMBOL(rl_attempted_completion_function) SYMBOL(rl_getc_function)
                SYMBOL(rl_completer_word_break_characters) SYMBOL(rl_basic_word_break_characters)
                    SYMBOL(rl_attempted_completion_over) SYMBOL(rl_completion_append_character)
                        SYMBOL(rl_catch_signals)};
    void *library = NULL;
    for (int i = 0; !library && i < LC_COUNT(files); i++) {
        library = dlopen(files[i], RTLD_NOW | RTLD_LOCAL);
    }
    if (!library) {
        return LC_FAIL(LC_UNAVAILABLE, "install libreadline8 or libedit2 for line editing");
    }
    LC_TRY(lc_load_symbols(library, symbols, LC_COUNT(symbols), &editor));
    *editor.rl_catch_signals = 0;
    *editor.rl_getc_function = next_key;
    *editor.rl_attempted_completion_function = complete;
    *editor.rl_completer_word_break_characters = *editor.rl_basic_word_break_characters =
        " \t\"'()[]{},;+-*/%^#&|~<>=?";
    return LC_OK;
}

static void need_editor(lua_State *L) {
    static lc_once opened;
    lcb_check(L, lc_run_once(&opened, open_editor));
}

// Takes a prompt, and a function from a word to its completions. Returns the line, nil at the end
// of input, or false after Ctrl-C.
static int read_line(lua_State *L) {
    need_editor(L);
    const char *prompt = lcb_string(L, 1, "the prompt");
    reader = L;
    lcb_mute_interrupts(true);
    char *line = editor.readline(prompt);
    const bool cancelled = lc_is_interrupted();
    lc_clear_interrupt();
    lcb_mute_interrupts(false);
    if (cancelled) {
        lua_pushboolean(L, false);
    } else {
        lua_pushstring(L, line);
    }
    free(line);
    return 1;
}

// With nil, only opens the editor.
static int add_history(lua_State *L) {
    need_editor(L);
    if (!lua_isnoneornil(L, 1)) editor.add_history(lcb_string(L, 1, "the line"));
    return 0;
}

const lcb_function lcb_console_functions[] = {
    {"read_line", read_line, LCB_INTERNAL, 0},
    {"add_history", add_history, LCB_INTERNAL, 0},
    {0},
};
