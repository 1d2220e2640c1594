// Reads a launch's arguments, and the tables that stand for structs.
#include "bind/array.h"
#include "ops/kernel/bind.h"

#include <string.h>

static lc_status pass_value(lua_State *L, int index, lc_call *call, const lc_parameter *parameter,
                            int place);

static lc_status pass_input(lua_State *L, int index, lc_call *call, const lc_parameter *parameter,
                            int place) {
    lcb_array *handle = lcb_to_array(L, index);
    lc_input input;
    input.array = handle ? lcb_live(L, handle) : NULL;
    if (handle || lcb_to_scalar(L, index, &input.scalar)) {
        return lc_pass_input(call, parameter, place, &input);
    }
    const char *wanted = parameter->kind == LC_PARAMETER_NUMBER ? "a number" : "an array";
    return LC_FAIL(LC_INVALID, "want %s, got %s", wanted, lcb_describe(L, index).text);
}

static lc_status pass_bytes(lua_State *L, int index, const lc_parameter *parameter, char *to) {
    if (lua_type(L, index) != LUA_TSTRING) {
        return LC_FAIL(LC_INVALID,
                       "want a string of %d bytes (see string.pack) for a union or a struct "
                       "whose fields cannot be read, got %s",
                       parameter->size, lcb_describe(L, index).text);
    }
    size_t length = 0;
    const char *bytes = lua_tolstring(L, index, &length);
    if (length != (size_t)parameter->size) {
        return LC_FAIL(LC_INVALID, "want a string of %d bytes, got one of %zu", parameter->size,
                       length);
    }
    memcpy(to, bytes, length);
    return LC_OK;
}

static lc_status check_list(lua_State *L, int index, int wanted, const char *noun) {
    const char *plural = wanted == 1 ? "" : "s";
    if (!lua_istable(L, index)) {
        return LC_FAIL(LC_INVALID, "want a table of %d %s%s, got %s", wanted, noun, plural,
                       lcb_describe(L, index).text);
    }
    int count = 0;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        count++;
        if (lua_isinteger(L, -2)) continue;
        const lc_label key = lcb_describe(L, -2);
        lua_pop(L, 2);
        return LC_FAIL(LC_INVALID, "want a table of %d %s%s in order, got one with %s as a key",
                       wanted, noun, plural, key.text);
    }
    if (count == wanted) return LC_OK;
    return LC_FAIL(LC_INVALID, "want a table of %d %s%s, got one of %d", wanted, noun, plural,
                   count);
}

static lc_status pass_table(lua_State *L, int index, lc_call *call, const lc_parameter *parameter,
                            int place) {
    const bool is_list = parameter->kind == LC_PARAMETER_LIST;
    const char *noun = is_list ? "element" : "field";
    if (!lua_checkstack(L, 8)) return LC_NO_HOST_MEMORY;
    LC_TRY(check_list(L, index, parameter->count, noun));
    memset(call->job.arguments + place, 0, (size_t)parameter->size); // for the padding
    for (int i = 0; i < parameter->count; i++) {
        const lc_parameter *field = &parameter->fields[is_list ? 0 : i];
        const int offset = is_list ? i * field->size : field->offset;
        lua_rawgeti(L, index, i + 1);
        const lc_status status = pass_value(L, lua_gettop(L), call, field, place + offset);
        lua_pop(L, 1);
        if (status != LC_OK) return LC_FAIL(status, "%s %d: %s", noun, i + 1, lc_message());
    }
    return LC_OK;
}

static lc_status pass_value(lua_State *L, int index, lc_call *call, const lc_parameter *parameter,
                            int place) {
    if (!lc_is_aggregate(parameter)) return pass_input(L, index, call, parameter, place);
    if (parameter->kind != LC_PARAMETER_BYTES) return pass_table(L, index, call, parameter, place);
    return pass_bytes(L, index, parameter, call->job.arguments + place);
}

lc_status lcb_pass_arguments(lua_State *L, int first, lc_call *call) {
    const lc_kernel *kernel = call->job.kernel;
    for (int i = 0; i < kernel->parameter_count; i++) {
        const lc_parameter *parameter = &kernel->parameters[i];
        const lc_status status = pass_value(L, first + i, call, parameter, parameter->offset);
        if (status == LC_OK) continue;
        return LC_FAIL(status, "argument %d of kernel '%s': %s", i + 1, kernel->name, lc_message());
    }
    return LC_OK;
}
