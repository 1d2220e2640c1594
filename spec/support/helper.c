// What the specs need that Lua lacks.
#include <lauxlib.h>
#include <linux/capability.h>
#include <lua.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// Calls a function in a child process. Returns whether it ended, in time, with no error.
static int in_child(lua_State *L) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(30);
        const int failed = lua_pcall(L, 0, 0, 0) != LUA_OK;
        if (failed) fprintf(stderr, "%s\n", luaL_tolstring(L, -1, NULL));
        _exit(failed);
    }
    int status = -1;
    lua_pushboolean(L, child > 0 && waitpid(child, &status, 0) == child && status == 0);
    return 1;
}

// From now on, files' permissions bind this process even if it is root's.
static int drop_privileges(lua_State *L) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[2] = {{0}};
    return syscall(SYS_capset, &header, none) == 0 ? 0 : luaL_error(L, "capset failed");
}

int luaopen_spec_helper(lua_State *L);

int luaopen_spec_helper(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"in_child", in_child}, {"drop_privileges", drop_privileges}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
