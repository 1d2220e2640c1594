// cu.mandelbrot.
#include "bind/array.h"
#include "ops/mandelbrot/mandelbrot.h"

static void read_region(lua_State *L, int index, lc_mandelbrot_job *picture) {
    double *const bounds[] = {&picture->xmin, &picture->xmax, &picture->ymin, &picture->ymax};
    if (lcb_list_length(L, index, "region") != 4) {
        lcb_error(L, "region must be {xmin, xmax, ymin, ymax}");
    }
    for (int i = 0; i < 4; i++) {
        lua_rawgeti(L, index, i + 1);
        *bounds[i] = lcb_number(L, -1, "each bound of region");
        lua_pop(L, 1);
    }
}

static int mandelbrot(lua_State *L) {
    static const char *const precisions[] = {"float64", "float32", NULL};
    static const char *const methods[] = {"plain", "fast", NULL};
    const lc_shape size = lcb_shape(L, 1, "size");
    if (lua_istable(L, 1) && size.ndim != 2) {
        lcb_error(L, "size must be n or {rows, columns}, got %s", LC_SHAPE_TEXT(&size));
    }
    lc_mandelbrot_job picture = {.xmin = -2, .xmax = 1, .ymin = -1.5, .ymax = 1.5};
    picture.rows = size.extents[0];
    picture.columns = size.extents[size.ndim - 1];
    picture.iterations = (int32_t)lcb_integer_in(L, 2, "iterations", 0, INT32_MAX);
    LCB_OPTIONS(options, L, 3, out, device, precision, region, method);
    if (options.region) read_region(L, options.region, &picture);
    picture.single_precision =
        options.precision && lcb_choice(L, options.precision, "precision", precisions);
    picture.fast = !options.method || lcb_choice(L, options.method, "method", methods);
    const lcb_placing placing = {.out = options.out, .device = options.device};
    lc_placement placement = lcb_placement(L, placing, lc_placed(LC_INT32, LC_CPU));
    placement.dtype = LC_INT32;
    lcb_array *out = lcb_push_result(L, options.out);
    LCB_RUN(L, lc_mandelbrot(lcb_context(L), &picture, placement, lcb_live(L, out)));
    return 1;
}

const lcb_function lcb_mandelbrot_functions[] = {
    {"mandelbrot", mandelbrot, LCB_FUNCTION, 0},
    {0},
};
