// Compiles many kernels at once, into the disk cache.
#include "base/interrupt.h"
#include "bind/files.h"
#include "ops/kernel/bind.h"
#include "runtime/parallel.h"

#include <string.h>

static const char *next_string(const char *string) { return string + strlen(string) + 1; }

// A request is zero-terminated strings: "cpu" or "cuda", the name, the source, and each option.
static void compile_request(lc_piece request) {
    const char *strings[3 + LCB_MOST_COMPILER_OPTIONS];
    const char *end = (const char *)request.bytes + request.length;
    int count = 0;
    for (const char *at = request.bytes; at < end && count < LC_COUNT(strings);) {
        strings[count++] = at;
        at = next_string(at);
    }
    if (count < 3) return;
    void (*const compile)(const lc_kernel_source *) =
        strcmp(strings[0], "cpu") == 0 ? lc_cpu_compile_ahead : LC_IF_CUDA(lc_cuda_compile_ahead);
    const lc_kernel_source source = {strings[2], strings[1], strings + 3, count - 3, false};
    if (compile) compile(&source);
}

static void compile_range(const void *work, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const lc_piece *requests = work;
    for (int64_t i = begin; i < end; i++) {
        LC_SHIELDED; // a compiler holds locks, memory and files
        compile_request(requests[i]);
    }
}

// Takes a list of requests.
int lcb_compile_ahead(lua_State *L) {
    if (!lua_istable(L, 1)) lcb_wrong(L, 1, "the requests", "a list");
    const size_t count = lua_rawlen(L, 1);
    lc_piece *requests = lua_newuserdatauv(L, count * sizeof *requests, 0);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, 1, (lua_Integer)i + 1);
        requests[i] = lcb_bytes(L, -1, "each request");
        lua_pop(L, 1);
    }
    lc_parallel_for((int64_t)count, 1, lc_threads(), compile_range, requests);
    lcb_check(L, lc_check_interrupt());
    return 0;
}
