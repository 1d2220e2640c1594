#include "bind/options.h"

#include "bind/array.h"

#include <string.h>

enum { LONGEST_COMPARED = 31 };

// The name after the first in a list, or the list's end.
static const char *next_name(const char *names) {
    while (*names && *names != ' ') names++;
    return *names ? names + 1 : names;
}

// Levenshtein's, over the first LONGEST_COMPARED bytes of each.
static int64_t edit_distance(const char *given, const char *name, int64_t name_length) {
    const int64_t rows = (int64_t)strnlen(given, LONGEST_COMPARED);
    const int64_t columns = lc_min(name_length, LONGEST_COMPARED);
    int64_t row[LONGEST_COMPARED + 1];
    for (int64_t j = 0; j <= LONGEST_COMPARED; j++) row[j] = j;
    for (int64_t i = 0; i < rows; i++) {
        int64_t diagonal = row[0]++;
        for (int64_t j = 1; j <= columns; j++) {
            const int64_t replaced = diagonal + (given[i] != name[j - 1]);
            diagonal = row[j];
            row[j] = lc_min(replaced, 1 + lc_min(row[j], row[j - 1]));
        }
    }
    return row[columns];
}

// Our name for an option that other libraries call `given`, or else `given`.
static const char *our_name_for(const char *given) {
    static const char *const pairs[][2] = {
        {"dim", "axis"},        {"dims", "axis"},     {"axes", "axis"},
        {"correction", "ddof"}, {"number", "loops"},  {"repeat", "samples"},
        {"cmap", "colormap"},   {"sep", "separator"}, {"pin_memory", "pinned"}};
    for (int i = 0; i < LC_COUNT(pairs); i++) {
        if (strcmp(given, pairs[i][0]) == 0) return pairs[i][1];
    }
    return given;
}

// Raises for the key at `index`, and suggests the nearest of `names`.
static _Noreturn void unknown_option(lua_State *L, int index, const char *names) {
    if (lua_type(L, index) != LUA_TSTRING) {
        lcb_error(L, "options have names (%s), but one key is %s", names,
                  lcb_describe(L, index).text);
    }
    const char *given = lua_tostring(L, index);
    const char *nearest = names;
    int64_t least = INT64_MAX;
    for (const char *name = names; *name; name = next_name(name)) {
        const int64_t length = (int64_t)strcspn(name, ",");
        const bool is_synonym = edit_distance(our_name_for(given), name, length) == 0;
        const int64_t distance = is_synonym ? 0 : edit_distance(given, name, length);
        if (distance >= least) continue;
        least = distance;
        nearest = name;
    }
    lcb_error(L, "unknown option '%.60s'; did you mean '%.*s'? (the options are %s)", given,
              (int)strcspn(nearest, ","), nearest, names);
}

// Whether a list of names starts with this one.
static bool starts_with_name(const char *names, const char *given, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (names[i] != given[i] || names[i] == ',' || names[i] == '\0') return false;
    }
    return names[length] == ',' || names[length] == '\0';
}

// The position in `names` of the key at `index`. Raises if it is not there.
static int find_option(lua_State *L, int index, const char *names) {
    size_t length = 0;
    const char *given = lua_type(L, index) == LUA_TSTRING ? lua_tolstring(L, index, &length) : "";
    int position = 0;
    for (const char *name = names; *name; name = next_name(name)) {
        if (starts_with_name(name, given, length)) return position;
        position++;
    }
    unknown_option(L, index, names);
}

void lcb_read_given_options(lua_State *L, int index, const char *names, int *places) {
    if (!lua_istable(L, index)) lcb_wrong(L, index, "the options", "a table");
    for (lua_pushnil(L); lua_next(L, index); lua_insert(L, -2)) {
        places[find_option(L, -2, names)] = lua_gettop(L) - 1;
    }
}

// The dtype and device of the array at `index`.
static lc_placement placed_like(lua_State *L, int index, const char *what) {
    const lc_array *model = lcb_peek(L, lcb_array_at(L, index, what));
    return lc_placed(model->dtype, model->device);
}

lc_placement lcb_placement(lua_State *L, lcb_placing options, lc_placement placement) {
    if (options.out) placement = placed_like(L, options.out, "out");
    if (options.like) placement = placed_like(L, options.like, "like");
    if (options.dtype) placement.dtype = lcb_dtype(L, options.dtype);
    if (options.device) placement.device = lcb_device(L, options.device);
    if (options.pinned) {
        placement.pinning = lcb_boolean(L, options.pinned, "pinned") ? LC_PIN_NOW : LC_PIN_NEVER;
    }
    return placement;
}

void lcb_refuse_loose_extent(lua_State *L, int index) {
    if (lua_type(L, index) != LUA_TNUMBER) return;
    lcb_error(L, "the options must be a table, got a number (a shape is one list, as in {2, 3})");
}

// Takes an options table or nil, and the list of names that it may have.
static int check_options(lua_State *L) {
    const char *names = lcb_string(L, 2, "the names");
    if (lua_isnoneornil(L, 1)) return 0;
    if (!lua_istable(L, 1)) lcb_wrong(L, 1, "the options", "a table");
    for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) find_option(L, -2, names);
    return 0;
}

const lcb_function lcb_option_functions[] = {
    {"check_options", check_options, LCB_INTERNAL, 0},
    {0},
};
