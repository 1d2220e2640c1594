// The elementwise functions, and the operators of arrays and of complex numbers.
#include "ops/jit/bind.h"
#include "bind/deferred.h"
#include "ops/compile/bind.h"
#include "ops/elementwise/plain.h"

enum { MOST_INPUTS = 3 };

typedef struct {
    lc_function function;
    int arity;
    lcb_array *handles[MOST_INPUTS]; // NULL for a Lua value
    lc_input inputs[MOST_INPUTS];
} call;

// Reads the operands, from index 1 on.
LC_INLINE void read_call(lua_State *L, call *self, lc_function function) {
    static const char *const places[MOST_INPUTS] = {"argument 1", "argument 2", "argument 3"};
    self->function = function;
    self->arity = lc_function_arity(function);
    for (int i = 0; i < self->arity && i < MOST_INPUTS; i++) {
        self->handles[i] = lcb_to_array(L, i + 1);
        self->inputs[i].array = NULL;
        if (self->handles[i] || lcb_to_scalar(L, i + 1, &self->inputs[i].scalar)) continue;
        lcb_wrong(L, i + 1, places[i],
                  lua_istable(L, i + 1) ? "an array (cu.array makes one) or a number"
                                        : "an array or a number");
    }
}

// Lua has no functions of its own for complex numbers, so on them alone ours give Lua values.
// In an interpreted kernel they do so for any numbers, as in a compiled one.
static bool gives_lua_value(lua_State *L, const call *self) {
    bool has_complex = self->function == LC_FUNCTION_COMPLEX ||
                       self->function == LC_FUNCTION_CONJ || self->function == LC_FUNCTION_ANGLE;
    for (int i = 0; i < self->arity; i++) {
        if (self->handles[i]) return false;
        has_complex = has_complex || self->inputs[i].scalar.kind == LC_COMPLEX;
    }
    return has_complex || lcb_is_interpreting(L);
}

LC_INLINE lc_status try_call(lua_State *L, lcb_state *state, call *self, lcb_array *out) {
    for (int i = 0; i < self->arity; i++) {
        if (self->handles[i]) self->inputs[i].array = lcb_live(L, self->handles[i]);
    }
    return lc_apply_quickly(lcb_context_of(L, state), self->function, self->inputs,
                            lcb_live(L, out));
}

// `out` is that option's index, or 0.
static int push_outcome(lua_State *L, lcb_state *state, call *self, int out) {
    if (!out && gives_lua_value(L, self)) {
        lc_scalar value;
        lcb_check(L, lc_apply_to_scalars(self->function, self->inputs, &value));
        lcb_push_scalar(L, value);
        return 1;
    }
    lcb_array *result = lcb_push_deferrable_for(L, state, out);
    LCB_RUN_OR_DEFER_FOR(L, state, true, try_call(L, state, self, result));
    return 1;
}

// clip with a nil limit is maximum or minimum: this moves the other limit to second place.
static lc_function resolve_clip(lua_State *L) {
    lua_settop(L, 4);
    const bool lacks_low = lua_isnil(L, 2);
    if (!lacks_low && !lua_isnil(L, 3)) return LC_FUNCTION_CLIP;
    lua_remove(L, lacks_low ? 2 : 3);
    return lacks_low ? LC_FUNCTION_MINIMUM : LC_FUNCTION_MAXIMUM;
}

static int call_function(lua_State *L) {
    const lc_function function = (lc_function)lua_tointeger(L, LCB_OWN);
    call self;
    read_call(L, &self, function == LC_FUNCTION_CLIP ? resolve_clip(L) : function);
    LCB_OPTIONS(options, L, self.arity + 1, out);
    return push_outcome(L, lcb_state_of(L), &self, options.out);
}

static int operate(lua_State *L, lcb_state *state, lc_function function) {
    call self;
    read_call(L, &self, function);
    return push_outcome(L, state, &self, 0);
}

static int call_operator(lua_State *L) {
    return operate(L, lcb_state_of(L), (lc_function)lua_tointeger(L, LCB_OWN));
}

// Each has a function of its own, since asking Lua for an upvalue is a share of a small call.
#define ARITHMETIC_OPERATOR(name, NAME) \
    static int name(lua_State *L) { \
        lcb_state *state = lcb_state_of(L); \
        if (lcb_is_deferring(L, state) && lcb_defer_plainly(L, state, LC_MAP_##NAME)) return 1; \
        return operate(L, state, LC_FUNCTION_##NAME); \
    }
ARITHMETIC_OPERATOR(add, ADD)
ARITHMETIC_OPERATOR(subtract, SUB)
ARITHMETIC_OPERATOR(multiply, MUL)
ARITHMETIC_OPERATOR(divide, DIV)

static int refuse_order(lua_State *L) {
    lcb_error(L, "arrays cannot be compared with < <= > >=, which give one boolean; use cu.lt, "
                 "cu.le, cu.gt or cu.ge");
}

#define LISTED(NAME, name, ...) {name, #NAME},
static const struct {
    const char *name, *row;
} listed[] = {LC_MAP_FUNCTIONS(LISTED) LC_DERIVED_FUNCTIONS(LISTED)};

static int list_functions(lua_State *L) {
    lua_newtable(L);
    for (int function = 0; function < LC_COUNT(listed); function++) {
        lua_newtable(L);
        lcb_set_string(L, "name", listed[function].name);
        lcb_set_string(L, "row", listed[function].row);
        lcb_set_integer(L, "number", function);
        lcb_set_integer(L, "inputs", lc_function_arity(function));
        lua_rawseti(L, -2, function + 1);
    }
    return 1;
}

static int result_dtype(lua_State *L) {
    const lc_function function = lcb_integer_in(L, 1, "the function", 0, LC_COUNT(listed) - 1);
    lc_dtype result = LC_BOOL;
    lcb_check(L, lc_function_dtype(function, lcb_dtype(L, 2), &result));
    lua_pushstring(L, lc_dtype_name(result));
    return 1;
}

#define FUNCTION(NAME, name, ...) {name, call_function, LCB_BOTH, LC_FUNCTION_##NAME},
#define OPERATOR(name, NAME) \
    { name, call_operator, LCB_METAMETHOD | LCB_OF_COMPLEX, LC_FUNCTION_##NAME }
#define ARITHMETIC(name, function) \
    { name, function, LCB_METAMETHOD | LCB_OF_COMPLEX, 0 }

const lcb_function lcb_elementwise_functions[] = {
    ARITHMETIC("__add", add),
    ARITHMETIC("__sub", subtract),
    ARITHMETIC("__mul", multiply),
    ARITHMETIC("__div", divide),
    OPERATOR("__idiv", IDIV),
    OPERATOR("__mod", MOD),
    OPERATOR("__pow", POW),
    OPERATOR("__unm", NEG),
    OPERATOR("__band", AND),
    OPERATOR("__bor", OR),
    OPERATOR("__bxor", XOR),
    OPERATOR("__bnot", NOT),
    OPERATOR("__shl", SHL),
    OPERATOR("__shr", SHR),
    {"elementwise_functions", list_functions, LCB_INTERNAL, 0},
    {"elementwise_dtype", result_dtype, LCB_INTERNAL, 0},
    {"__lt", refuse_order, LCB_METAMETHOD, 0},
    {"__le", refuse_order, LCB_METAMETHOD, 0},
    LC_MAP_FUNCTIONS(FUNCTION) LC_DERIVED_FUNCTIONS(FUNCTION){0},
};
