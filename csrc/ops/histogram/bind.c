// cu.histogram.
#include "bind/array.h"
#include "ops/histogram/histogram.h"

static void read_range(lua_State *L, int index, lc_histogram_request *request) {
    if (lcb_list_length(L, index, "range") != 2) lcb_error(L, "range must be {lowest, highest}");
    lua_rawgeti(L, index, 1);
    lua_rawgeti(L, index, 2);
    request->has_range = true;
    request->first = lcb_number(L, -2, "each end of the range");
    request->last = lcb_number(L, -1, "each end of the range");
}

// NULL if the option is a number of bins.
static lcb_array *edges_at(lua_State *L, int index, lcb_array *array) {
    if (lua_type(L, index) == LUA_TNUMBER) return NULL;
    if (lcb_to_array(L, index)) return lcb_to_array(L, index);
    if (!lua_istable(L, index)) lcb_wrong(L, index, "bins", "a number, or the edges");
    const lc_placement placement = lc_placed(LC_FLOAT64, lcb_peek(L, array)->device);
    return lcb_push_from_table(L, index, 0, placement, LCB_INFER_DTYPE);
}

typedef struct {
    lcb_array *array, *given_edges, *weights, *counts, *edges;
} operands;

static lc_status run(lua_State *L, lc_histogram_request request, operands all) {
    request.edges = all.given_edges ? lcb_live(L, all.given_edges) : NULL;
    request.weights = all.weights ? lcb_live(L, all.weights) : NULL;
    return lc_histogram(lcb_context(L), &request, lcb_live(L, all.array), &all.counts->array,
                        &all.edges->array);
}

static int histogram(lua_State *L) {
    operands all = {.array = lcb_array_at(L, 1, "argument 1")};
    if (lua_type(L, 2) == LUA_TNUMBER) {
        lcb_error(L, "the number of bins goes in the options, as in {bins = 20}");
    }
    LCB_OPTIONS(options, L, 2, bins, range, weights, density);
    lc_histogram_request request = {
        .bins = 10,
        .is_density = options.density && lcb_boolean(L, options.density, "density"),
    };
    if (options.range) read_range(L, options.range, &request);
    if (options.weights) all.weights = lcb_array_at(L, options.weights, "weights");
    if (options.bins) all.given_edges = edges_at(L, options.bins, all.array);
    if (options.bins && !all.given_edges) {
        request.bins = lcb_integer_in(L, options.bins, "bins", 1, LC_MOST_BINS);
    }
    if (all.given_edges && options.range) lcb_error(L, "give the edges or a range, not both");
    all.counts = lcb_push_empty(L);
    all.edges = lcb_push_empty(L);
    LCB_RUN(L, run(L, request, all));
    return 2;
}

const lcb_function lcb_histogram_functions[] = {
    {"histogram", histogram, LCB_BOTH, 0},
    {0},
};
