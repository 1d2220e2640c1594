// The host program's own side: its settings, its memory, and its calls to the CUDA driver.
#include "host.h"

#include <dirent.h>
#include <fenv.h>
#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_WORDS = 6 };

static void on_signal(int number) { (void)number; }

static int catch_signals(lua_State *L) {
    static const int numbers[] = {SIGINT,  SIGTERM, SIGHUP,  SIGPIPE,
                                  SIGCHLD, SIGUSR1, SIGXCPU, SIGXFSZ};
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_NODEFER};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        sigaction(numbers[i], &action, NULL);
    }
    (void)L;
    return 0;
}

// A line for each setting that a library might disturb.
static int settings(lua_State *L) {
    luaL_Buffer lines;
    luaL_buffinit(L, &lines);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) != 0) continue;
        const bool is_handled = action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
        lua_pushfstring(L, "signal %d: %p %d %d\n", number, action.sa_handler,
                        is_handled ? action.sa_flags : 0, sigismember(&blocked, number));
        luaL_addvalue(&lines);
    }
    for (char **variable = environ; *variable; variable++) {
        lua_pushfstring(L, "%s\n", *variable);
        luaL_addvalue(&lines);
    }
    struct rlimit stack;
    getrlimit(RLIMIT_STACK, &stack);
    void *context = NULL;
    int (*current_context)(void **) = host_driver_function("cuCtxGetCurrent");
    if (current_context) current_context(&context);
    lua_pushfstring(L, "locale %s %p\nstack %I\nrounding %d\ncontext %p\n", setlocale(LC_ALL, NULL),
                    uselocale(NULL), (lua_Integer)stack.rlim_cur, fegetround(), context);
    luaL_addvalue(&lines);
    luaL_pushresult(&lines);
    return 1;
}

static lua_Integer count_entries(const char *folder) {
    lua_Integer count = 0;
    DIR *listing = opendir(folder);
    if (!listing) abort();
    while (readdir(listing)) count++;
    closedir(listing);
    return count;
}

// Open descriptors, threads, and the bytes that anyone holds of malloc.
static int usage(lua_State *L) {
    const struct mallinfo2 heap = mallinfo2();
    lua_pushinteger(L, count_entries("/proc/self/fd"));
    lua_pushinteger(L, count_entries("/proc/self/task"));
    lua_pushinteger(L, (lua_Integer)heap.uordblks + (lua_Integer)heap.hblkhd);
    return 3;
}

// The address of a string's bytes, which the host may lend or have the driver write.
static int address_of(lua_State *L) {
    lua_pushinteger(L, (intptr_t)luaL_checkstring(L, 1));
    return 1;
}

static int peek(lua_State *L) {
    lua_pushlstring(L, (const char *)(intptr_t)luaL_checkinteger(L, 1),
                    (size_t)luaL_checkinteger(L, 2));
    return 1;
}

// Calls a function of the driver's with integers. `true` stands for a result, and "usleep" for that
// function.
static int driver(lua_State *L) {
    int (*function)(uintptr_t, ...) = host_driver_function(luaL_checkstring(L, 1));
    uintptr_t words[MOST_WORDS] = {0};
    uintptr_t results[MOST_WORDS] = {0};
    int count = 0;
    if (!function) return luaL_error(L, "the driver has no %s", lua_tostring(L, 1));
    for (int i = 0; i < lua_gettop(L) - 1 && i < MOST_WORDS; i++) {
        words[i] = lua_isboolean(L, 2 + i)             ? (uintptr_t)&results[count++]
                   : lua_type(L, 2 + i) == LUA_TSTRING ? (uintptr_t)usleep
                                                       : (uintptr_t)lua_tointeger(L, 2 + i);
    }
    const int status = function(words[0], words[1], words[2], words[3], words[4], words[5]);
    if (status != 0) return luaL_error(L, "%s gave %d", lua_tostring(L, 1), status);
    for (int i = 0; i < count; i++) lua_pushinteger(L, (lua_Integer)results[i]);
    return count;
}

const luaL_Reg host_process_functions[] = {
    {"catch_signals", catch_signals},
    {"settings", settings},
    {"usage", usage},
    {"address_of", address_of},
    {"peek", peek},
    {"driver", driver},
    {NULL, NULL},
};
