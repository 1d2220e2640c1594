#include "bind/selection.h"

#include "bind/deferred.h"
#include "ops/index/mask.h"
#include "ops/index/put.h"
#include "ops/take/take.h"

static const int64_t first_axis = 1;

void lcb_check_indexes(lua_State *L, int index) {
    if (lcb_is_selector(L, index) || lua_type(L, index) == LUA_TNUMBER) return;
    lcb_wrong(L, index, "the indexes", "an array, a table or a number");
}

lcb_array *lcb_indexes(lua_State *L, int index, lcb_array *indexed) {
    lcb_array *given = lcb_to_array(L, index);
    if (given) return given;
    const lc_placement placement = lc_placed(LC_INT64, lcb_peek(L, indexed)->device);
    return lcb_push_from_table(L, index, 0, placement, LCB_WHOLE_NUMBERS);
}

lcb_array *lcb_convert_stored_table(lua_State *L, int index, lcb_array *target) {
    if (!lua_istable(L, index)) return NULL;
    const lc_array *array = lcb_peek(L, target);
    const lc_placement placement = lc_placed(array->dtype, array->device);
    lcb_array *converted = lcb_push_from_table(L, index, 0, placement, LCB_GIVEN_DTYPE);
    lua_replace(L, index);
    return converted;
}

lc_input lcb_stored_value(lua_State *L, int index) {
    lcb_array *array = lcb_to_array(L, index);
    lc_input value = {.array = array ? lcb_live(L, array) : NULL};
    if (!array && !lcb_to_scalar(L, index, &value.scalar)) {
        lcb_wrong(L, index, "the value", "a number, a boolean, a table or an array");
    }
    return value;
}

static bool is_table_of_booleans(lua_State *L, int index) {
    lua_pushvalue(L, index);
    for (int depth = 0; depth < LC_MAX_DIMS && lua_istable(L, -1); depth++) {
        lua_rawgeti(L, -1, 1);
        lua_remove(L, -2);
    }
    const bool found = lua_isboolean(L, -1);
    lua_pop(L, 1);
    return found;
}

// The key, as a mask or as indexes.
static lcb_array *selector_of(lua_State *L, lcb_array *array) {
    const lc_placement inferred = lc_placed(LC_BOOL, lcb_peek(L, array)->device);
    lcb_array *selector = is_table_of_booleans(L, 2)
                              ? lcb_push_from_table(L, 2, 0, inferred, LCB_INFER_DTYPE)
                              : lcb_indexes(L, 2, array);
    const lc_dtype dtype = lcb_peek(L, selector)->dtype;
    if (lc_is_inexact(dtype)) {
        lcb_error(L, "an array that selects must be of bool or of integers, got %s",
                  lc_dtype_name(dtype));
    }
    if (dtype != LC_BOOL && is_table_of_booleans(L, 2)) {
        lcb_error(L,
                  "the table has both booleans and numbers, so it is neither a mask nor indexes");
    }
    return selector;
}

// Unlike cu.take, a[indexes] is checked inside cu.capture too.
static lc_status record_check(lc_context *context, const lc_array *array, const lc_array *indexes) {
    lc_indexing plan;
    LC_TRY(lc_plan_indexing(array, indexes, &first_axis, &plan));
    LC_TEMPORARY(outside);
    return lc_check_indexes(context, indexes, plan.from.extents[0], &outside);
}

int lcb_read_selection(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    lcb_array *selector = selector_of(L, array);
    if (lcb_peek(L, selector)->dtype == LC_BOOL) {
        lcb_array *out = lcb_push_empty(L);
        LCB_RUN(L, lc_select_masked(lcb_context(L), lcb_live(L, array), lcb_live(L, selector),
                                    &out->array));
        return 1;
    }
    if (lcb_context(L)->recording) {
        LCB_RUN(L, record_check(lcb_context(L), lcb_live(L, array), lcb_live(L, selector)));
    }
    lcb_array *out = lcb_push_deferrable(L, 0);
    LCB_RUN_OR_DEFER(L, true,
                     lc_take(lcb_context(L), lcb_live(L, array), lcb_live(L, selector), &first_axis,
                             lcb_live(L, out)));
    return 1;
}

static lc_status assign_masked(lua_State *L, lcb_array *array, lcb_array *mask) {
    return lc_assign_masked(lcb_context(L), lcb_live(L, array), lcb_live(L, mask),
                            lcb_stored_value(L, 3));
}

int lcb_write_selection(lua_State *L) {
    lcb_array *array = lcb_array_at(L, 1, "argument 1");
    lua_settop(L, 3);
    lcb_array *selector = selector_of(L, array);
    lcb_array *from_table = lcb_convert_stored_table(L, 3, array);
    lcb_array *values = lcb_to_array(L, 3);
    if (lcb_peek(L, selector)->dtype != LC_BOOL) {
        LCB_RUN(L, lc_put(lcb_context(L), &(lc_put_request){.axis = &first_axis},
                          lcb_live(L, array), lcb_live(L, selector), lcb_stored_value(L, 3)));
    } else if (values && lc_varies_under_mask(lcb_peek(L, array), lcb_peek(L, selector),
                                              lcb_peek(L, values))) {
        LCB_RUN(L, assign_masked(L, array, selector));
    } else {
        LCB_RUN_OR_DEFER(L, false, assign_masked(L, array, selector));
    }
    if (from_table) lcb_free(L, from_table);
    return 0;
}
