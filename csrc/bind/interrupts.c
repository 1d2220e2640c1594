// Ctrl-C in the luacuda command. It stops the library's work, and raises an error in the running
// coroutine through a hook. Nothing here runs unless that command asks for it.
#include "bind/interrupts.h"

#include "base/interrupt.h"
#include "bind/state.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>

static _Atomic(lua_State *) running;
static volatile sig_atomic_t is_muted;
static unsigned raised; // how many interrupts have become errors
static lua_CFunction lua_own_resume, lua_own_close;

void lcb_mute_interrupts(bool muted) { is_muted = muted; }

void lcb_raise_interrupt(lua_State *L) {
    lc_clear_interrupt();
    raised++;
    lua_pushliteral(L, LC_INTERRUPTED_TEXT);
    lua_error(L);
    __builtin_unreachable();
}

static void on_hook(lua_State *L, lua_Debug *unused) {
    (void)unused;
    lua_sethook(L, NULL, 0, 0);
    if (lc_is_interrupted()) lcb_raise_interrupt(L); // unless another coroutine or a binding has
}

static void set_hook(void) {
    lua_sethook(running, on_hook, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
}

// A second Ctrl-C before the first is heard, as in the user's own C, ends the process.
// NOLINTBEGIN(bugprone-signal-handler): Lua's manual allows lua_sethook in a handler
static void on_interrupt(int number) {
    if (lc_is_interrupted() && !is_muted) {
        signal(number, SIG_DFL);
        raise(number);
    }
    if (!is_muted) set_hook();
    lc_interrupt();
}
// NOLINTEND(bugprone-signal-handler)

static void switch_to(lua_State *thread) {
    running = thread;
    if (lc_is_interrupted()) set_hook();
}

// Calls one of Lua's own functions that run the coroutine at index 1. A hook must be set on the
// thread that runs, and Lua does not tell which that is.
static int run_coroutine(lua_State *L, lua_CFunction function) {
    lua_State *caller = running;
    switch_to(lua_tothread(L, 1));
    const int count = function(L);
    switch_to(caller);
    return count;
}

static bool is_interrupt(lua_State *L, int index) {
    const char *text = lua_type(L, index) == LUA_TSTRING ? lua_tostring(L, index) : "";
    return strstr(text, LC_INTERRUPTED_TEXT) != NULL;
}

// The same, but an interrupt that ends the coroutine goes on to the caller.
static int run_or_raise(lua_State *L, lua_CFunction function) {
    const unsigned raised_before = raised;
    const int count = run_coroutine(L, function);
    const bool failed = !lua_toboolean(L, -count);
    return failed && raised != raised_before && is_interrupt(L, -1) ? lua_error(L) : count;
}

static int resume(lua_State *L) {
    luaL_argexpected(L, lua_isthread(L, 1), 1, "coroutine");
    return run_or_raise(L, lua_own_resume);
}

static int close_coroutine(lua_State *L) {
    lua_State *thread = lua_tothread(L, 1);
    const bool has_variables_to_close = thread && lua_status(thread) != LUA_OK;
    return has_variables_to_close ? run_or_raise(L, lua_own_close) : lua_own_close(L);
}

// Raises a coroutine's error, which is at the top of the stack, as coroutine.wrap does.
static int pass_error_on(lua_State *L, lua_State *thread) {
    int status = lua_status(thread);
    if (status != LUA_OK &&
        status != LUA_YIELD) { // its to-be-closed variables may change the error
        lua_xmove(L, thread, 1);
        lua_State *caller = running;
        switch_to(thread);
        status = lua_resetthread(thread);
        switch_to(caller);
        lua_xmove(thread, L, 1);
    }
    if (status == LUA_ERRMEM || lua_type(L, -1) != LUA_TSTRING) return lua_error(L);
    luaL_where(L, 1);
    lua_insert(L, -2);
    lua_concat(L, 2);
    return lua_error(L);
}

static int resume_wrapped(lua_State *L) {
    lua_State *thread = lua_tothread(L, lua_upvalueindex(1));
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    const int count = run_coroutine(L, lua_own_resume);
    return lua_toboolean(L, -count) ? count - 1 : pass_error_on(L, thread);
}

static int wrap(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_State *thread = lua_newthread(L);
    lua_pushvalue(L, 1);
    lua_xmove(L, thread, 1);
    lua_pushcclosure(L, resume_wrapped, 1);
    return 1;
}

static void follow_coroutines(lua_State *L) {
    static const luaL_Reg replacements[] = {
        {"resume", resume}, {"wrap", wrap}, {"close", close_coroutine}, {0}};
    if (lua_own_resume || lua_getglobal(L, "coroutine") != LUA_TTABLE) return;
    lua_getfield(L, -1, "resume");
    lua_getfield(L, -2, "close");
    lua_own_resume = lua_tocfunction(L, -2);
    lua_own_close = lua_tocfunction(L, -1);
    lua_pop(L, 2);
    if (lua_own_resume && lua_own_close) luaL_setfuncs(L, replacements, 0);
}

static int catch_interrupts(lua_State *L) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    running = lua_tothread(L, -1);
    follow_coroutines(L);
    lc_allow_interrupts();
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask); // the signal that stops work must come after this handler
    sigaction(SIGINT, &action, NULL);
    return 0;
}

const lcb_function lcb_interrupt_functions[] = {
    {"catch_interrupts", catch_interrupts, LCB_INTERNAL, 0},
    {0},
};
