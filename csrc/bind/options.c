#include "bind/options.h"

#include "bind/array.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define OPTION_NAME(name) #name,
static const char *const option_names[] = {LCB_OPTIONS(OPTION_NAME)};

// Levenshtein's, over the first 31 bytes of each.
static int64_t edit_distance(const char *a, const char *b) {
    int64_t row[32];
    const int64_t columns = (int64_t)strnlen(b, 31), rows = (int64_t)strnlen(a, 31);
    for (int64_t j = 0; j < 32; j++) row[j] = j;
    for (int64_t i = 0; i < rows; i++) {
        int64_t diagonal = row[0]++;
        for (int64_t j = 1; j <= columns; j++) {
            const int64_t replaced = diagonal + (a[i] != b[j - 1]);
            diagonal = row[j];
            row[j] = lc_min(replaced, 1 + lc_min(row[j], row[j - 1]));
        }
    }
    return row[columns];
}

static _Noreturn void unknown_option(lua_State *L, int index, const char *const *names, int count) {
    char list[256] = "";
    for (size_t i = 0, used = 0; i < (size_t)count && used < sizeof list; i++) {
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", names[i]);
    }
    if (lua_type(L, index) != LUA_TSTRING) {
        lcb_error(L, "options have names (%s), but one key is %s", list,
                  lcb_describe(L, index).text);
    }
    const char *given = lua_tostring(L, index), *nearest = "";
    int64_t least = INT_MAX;
    for (int i = 0; i < count; i++) {
        const int64_t distance = edit_distance(given, names[i]);
        if (distance < least) least = distance, nearest = names[i];
    }
    lcb_error(L, "unknown option '%.60s'; did you mean '%s'? (the options are %s)", given, nearest,
              list);
}

static int find_option(lua_State *L, int key, unsigned allowed) {
    size_t length = 0;
    const char *given = lua_type(L, key) == LUA_TSTRING ? lua_tolstring(L, key, &length) : "";
    const char *names[LCB_OPTION_COUNT];
    int count = 0;
    for (; allowed; allowed &= allowed - 1) {
        const int option = __builtin_ctz(allowed);
        const char *name = names[count++] = option_names[option];
        if (name[0] == given[0] && strcmp(name, given) == 0 && strlen(name) == length)
            return option;
    }
    unknown_option(L, key, names, count);
}

lcb_options lcb_read_options(lua_State *L, int index, unsigned allowed) {
    lcb_options options = {0};
    if (lua_isnoneornil(L, index)) return options;
    if (!lua_istable(L, index)) lcb_wrong(L, index, "the options", "a table");
    for (lua_pushnil(L); lua_next(L, index); lua_insert(L, -2)) {
        options.all[find_option(L, -2, allowed)] = lua_gettop(L) - 1;
    }
    return options;
}

lc_placement lcb_placement(lua_State *L, const lcb_options *options, lc_placement placement) {
    const int models[] = {options->out, options->like};
    for (int i = 0; i < LC_COUNT(models); i++) {
        if (!models[i]) continue;
        const lc_array *model = lcb_live(L, lcb_array_at(L, models[i], i ? "like" : "out"));
        placement = lc_placed(model->dtype, model->device);
    }
    if (options->dtype) placement.dtype = lcb_dtype(L, options->dtype);
    if (options->device) placement.device = lcb_device(L, options->device);
    if (options->pinned) {
        placement.pinning = lcb_boolean(L, options->pinned, "pinned") ? LC_PIN_NOW : LC_PIN_NEVER;
    }
    return placement;
}

// Takes an options table or nil, then the names that it may have.
static int check_options(lua_State *L) {
    const char *names[16];
    const int count = (int)lc_min(lua_gettop(L) - 1, LC_COUNT(names));
    if (lua_isnoneornil(L, 1)) return 0;
    if (!lua_istable(L, 1)) lcb_wrong(L, 1, "the options", "a table");
    for (int i = 0; i < count; i++) names[i] = lcb_string(L, 2 + i, "a name");
    for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) {
        int i = 0;
        while (i < count && !lua_rawequal(L, -2, 2 + i)) i++;
        if (i == count) unknown_option(L, -2, names, count);
    }
    return 0;
}

const lcb_function lcb_option_functions[] = {
    {"check_options", check_options, LCB_INTERNAL, 0},
    {0},
};
