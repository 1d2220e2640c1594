// cu.convolve.
#include "bind/array.h"
#include "ops/convolve/convolve.h"

static int convolve(lua_State *L) {
    static const char *const modes[] = {"full", "same", "valid", NULL};
    static const char *const methods[] = {"auto", "direct", "fft", NULL};
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    lcb_array *kernel = lcb_array_at(L, 2, "the kernel");
    LCB_OPTIONS(options, L, 3, out, mode, method);
    lc_convolve_options chosen = {LC_MODE_FULL, LC_METHOD_AUTO};
    if (options.mode) chosen.mode = lcb_choice(L, options.mode, "mode", modes);
    if (options.method) chosen.method = lcb_choice(L, options.method, "method", methods);
    lcb_array *out = lcb_push_result(L, options.out);
    LCB_RUN(L, lc_convolve(lcb_context(L), lcb_live(L, array), lcb_live(L, kernel), chosen,
                           lcb_live(L, out)));
    return 1;
}

const lcb_function lcb_convolve_functions[] = {
    {"convolve", convolve, LCB_BOTH, 0},
    {0},
};
