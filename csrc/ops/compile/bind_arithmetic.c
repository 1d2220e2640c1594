#include "ops/compile/bind.h"
#include "ops/compile/record.h"
#include "ops/compile/run.h"
#include "ops/elementwise/functions.h"

// An array that can be recorded as it is; else NULL.
static const lc_array *plain_array(const lcb_state *state, const lcb_array *handle) {
    if (!lc_is_deferred(&handle->array)) return lcb_is_live(handle) ? &handle->array : NULL;
    const lc_storage *storage = lcb_storage_of(state, handle->owner);
    const bool is_waiting = storage && !storage->buffer && !lcb_is_freed(handle);
    return is_waiting ? &handle->array : NULL;
}

static bool are_alike(const lc_array *a, const lc_array *b) {
    return a->dtype == b->dtype && a->device == b->device && lc_shape_equal(&a->shape, &b->shape);
}

// Sets the operands' arrays, and gives the first; NULL unless they are plain.
static const lc_array *find_operands(const lcb_state *state, lcb_array *const *handles,
                                     const lc_array **arrays) {
    for (int i = 0; i < 2; i++) {
        arrays[i] = handles[i] ? plain_array(state, handles[i]) : NULL;
        if (handles[i] && !arrays[i]) return NULL;
    }
    if (arrays[0] && arrays[1] && !are_alike(arrays[0], arrays[1])) return NULL;
    const lc_array *model = arrays[0] ? arrays[0] : arrays[1];
    return model && (model->dtype == LC_FLOAT32 || model->dtype == LC_FLOAT64) ? model : NULL;
}

bool lcb_defer_plainly(lua_State *L, lcb_state *state, lc_map_op op) {
    lcb_array *const handles[2] = {lcb_to_array(L, 1), lcb_to_array(L, 2)};
    const lc_array *arrays[3];
    double number = 0;
    if (!state->open || !find_operands(state, handles, arrays + 1)) return false;
    if (!handles[0] || !handles[1]) {
        const int index = handles[0] ? 2 : 1;
        if (lua_type(L, index) != LUA_TNUMBER) return false;
        number = lua_tonumber(L, index);
        if (!lc_suits_float32(number)) return false;
    }
    lc_array *out = &lcb_push_handle(L, state, 0, LCB_DEFERRED)->array;
    const lc_array *model = find_operands(state, handles, arrays + 1); // a finalizer may have run
    if (!model || !lcb_is_deferring(L, state) || lc_is_tape_full(state->context.tape)) {
        lua_pop(L, 1);
        return false;
    }
    out->dtype = model->dtype;
    out->device = model->device;
    out->read_only = false;
    lc_array_set_row_major(out, &model->shape);
    arrays[0] = out;
    if (!lc_defer_allocation(state->context.tape, out) ||
        lc_defer_arithmetic(&state->context, op, arrays, number) != LC_OK) {
        lua_pop(L, 1);
        return false;
    }
    lcb_hold_top(L, state);
    return true;
}
