// cu.fft.
#include "bind/array.h"
#include "ops/fft/fft.h"

// A transform's code is its kind, and perhaps these.
enum { KIND = 3, HERMITIAN = 4, TWO_AXES = 8 };

static int own_code(lua_State *L) { return (int)lua_tointeger(L, LCB_OWN); }

// Completes the request from the function's code and the option at `norm`, and runs it.
static int transform(lua_State *L, lcb_array *array, lc_fft_request request, int norm, int out) {
    static const char *const norms[] = {"backward", "ortho", "forward", NULL};
    request.kind = (lc_fft_kind)(own_code(L) & KIND);
    request.is_hermitian = own_code(L) & HERMITIAN;
    if (norm) request.norm = (lc_fft_norm)lcb_choice(L, norm, "norm", norms);
    lcb_array *result = lcb_push_result(L, out);
    LCB_RUN(L, lc_fft(lcb_context(L), lcb_live(L, array), &request, lcb_live(L, result)));
    return 1;
}

static int along_axis(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    LCB_OPTIONS(options, L, 2, out, n, axis, norm);
    const lc_shape axes = {1, {options.axis ? lcb_integer(L, options.axis, "axis") : -1}};
    const lc_shape lengths = {1, {options.n ? lcb_integer_in(L, options.n, "n", 1, INT64_MAX) : 0}};
    const lc_fft_request request = {.axes = &axes, .lengths = options.n ? &lengths : NULL};
    return transform(L, array, request, options.norm, options.out);
}

// Reads the list at an option's index into `storage`, or gives NULL if there is no such option.
static const lc_shape *optional_list(lua_State *L, int index, const char *what, lc_shape *storage) {
    if (!index) return NULL;
    *storage = lcb_shape(L, index, what);
    return storage;
}

static int along_axes(lua_State *L) {
    static const lc_shape last_two = {2, {-2, -1}};
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    LCB_OPTIONS(options, L, 2, out, s, axes, norm);
    lc_shape axes;
    lc_shape lengths;
    lc_fft_request request = {0};
    request.axes = optional_list(L, options.axes, "axes", &axes);
    request.lengths = optional_list(L, options.s, "s", &lengths);
    if (!request.axes && own_code(L) & TWO_AXES) request.axes = &last_two;
    return transform(L, array, request, options.norm, options.out);
}

static int frequencies(lua_State *L) {
    const int64_t length = lcb_integer_in(L, 1, "n", 1, INT64_MAX);
    if (lua_type(L, 2) == LUA_TNUMBER) {
        lcb_error(L, "the options must be a table, got a number (the spacing is {d = ...})");
    }
    LCB_OPTIONS(options, L, 2, LCB_PLACING, d);
    const double spacing = options.d ? lcb_number(L, options.d, "d") : 1;
    const lc_placement placement =
        lcb_placement(L, LCB_PLACING_OF(options), lc_placed(LC_FLOAT64, LC_CPU));
    lcb_array *out = lcb_push_result(L, options.out);
    LCB_RUN(L, lc_fft_frequencies(lcb_context(L), length, spacing, own_code(L), placement,
                                  lcb_live(L, out)));
    return 1;
}

static int shift(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    LCB_OPTIONS(options, L, 2, out, axes);
    lc_shape storage;
    const lc_shape *axes = optional_list(L, options.axes, "axes", &storage);
    lcb_array *out = lcb_push_result(L, options.out);
    LCB_RUN(L,
            lc_fft_shift(lcb_context(L), lcb_live(L, array), axes, own_code(L), lcb_live(L, out)));
    return 1;
}

const lcb_function lcb_fft_functions[] = {
    {"fft.fft", along_axis, LCB_FUNCTION, LC_FFT_FORWARD},
    {"fft.ifft", along_axis, LCB_FUNCTION, LC_FFT_BACKWARD},
    {"fft.rfft", along_axis, LCB_FUNCTION, LC_FFT_FROM_REAL},
    {"fft.irfft", along_axis, LCB_FUNCTION, LC_FFT_TO_REAL},
    {"fft.hfft", along_axis, LCB_FUNCTION, LC_FFT_TO_REAL | HERMITIAN},
    {"fft.ihfft", along_axis, LCB_FUNCTION, LC_FFT_FROM_REAL | HERMITIAN},
    {"fft.fft2", along_axes, LCB_FUNCTION, LC_FFT_FORWARD | TWO_AXES},
    {"fft.ifft2", along_axes, LCB_FUNCTION, LC_FFT_BACKWARD | TWO_AXES},
    {"fft.rfft2", along_axes, LCB_FUNCTION, LC_FFT_FROM_REAL | TWO_AXES},
    {"fft.irfft2", along_axes, LCB_FUNCTION, LC_FFT_TO_REAL | TWO_AXES},
    {"fft.fftn", along_axes, LCB_FUNCTION, LC_FFT_FORWARD},
    {"fft.ifftn", along_axes, LCB_FUNCTION, LC_FFT_BACKWARD},
    {"fft.rfftn", along_axes, LCB_FUNCTION, LC_FFT_FROM_REAL},
    {"fft.irfftn", along_axes, LCB_FUNCTION, LC_FFT_TO_REAL},
    {"fft.fftfreq", frequencies, LCB_FUNCTION, false},
    {"fft.rfftfreq", frequencies, LCB_FUNCTION, true},
    {"fft.fftshift", shift, LCB_FUNCTION, false},
    {"fft.ifftshift", shift, LCB_FUNCTION, true},
    {0},
};
