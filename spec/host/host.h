// A host program for the specs, as a Lua module. It has its own copy of the static library, which
// only the states that it opens use. Those get these functions as the global `host`.
#pragma once

#include <lauxlib.h>
#include <luacuda.h>

extern const luaL_Reg host_fault_functions[], host_tensor_functions[], host_process_functions[],
    host_machine_functions[];

// Lua's allocator in the host's states; it fails when host.failing says so.
void *host_allocate(void *unused, void *block, size_t old_size, size_t size);

// dlopen and dlsym, past the wrappers of faults.c.
void *host_driver_function(const char *name);

// Declares both ends of a function that the linker's --wrap intercepts.
#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
