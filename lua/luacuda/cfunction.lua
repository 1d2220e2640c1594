--- cu.cfunction: wraps a C function in an entry that the core can call, and has the compiler tell its types.
local ahead = require("luacuda.ahead")
local check = require("luacuda.check")
local core = require("luacuda.core")
local declarations = require("luacuda.c_declarations")
local kernel = require("luacuda.kernel")

local PRELUDE = "#include <math.h>\n#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n"

--- Each C type's class, as kernels/signature.cuh numbers them.
local CLASSES = { { "_Bool", 0 }, { "char", 1 }, { "signed char", 1 }, { "short", 1 }, { "int", 1 }, { "long", 1 },
  { "long long", 1 }, { "unsigned char", 2 }, { "unsigned short", 2 }, { "unsigned", 2 }, { "unsigned long", 2 },
  { "unsigned long long", 2 }, { "float", 3 }, { "double", 3 } }
local COMPLEX_CLASS = 5
local DEEPEST_STRUCT = 16

---@param element string a C type
---@param code string its code as a number
---@return string
local function pointer_cases(element, code)
  local pointer = ("1 + %s + 10000 * sizeof(%s)"):format(code, element)
  return ("%s *: %s, const %s *: 1000 + %s"):format(element, pointer, element, pointer)
end

---@return string macro LC_CODE(value)
local function code_macro()
  local cases = {}
  for i, class in ipairs(CLASSES) do
    local code = ("10 * %d + 100 * sizeof(%s)"):format(class[2], class[1])
    cases[i] = ("%s: %s, %s"):format(class[1], code, pointer_cases(class[1], code))
  end
  for _, part in ipairs({ "float", "double" }) do
    cases[#cases + 1] = pointer_cases(part .. " _Complex", ("10 * %d + 100 * sizeof(%s)"):format(COMPLEX_CLASS, part))
  end
  return ("#define LC_CODE(v) _Generic((v), %s, const void *: 11002, default: LC_OTHER_CODE(v))"):format(
    table.concat(cases, ", "))
end

--- Its classes are the compiler's: 5 for a pointer, 12 for a struct and 13 for a union.
local WRAPPER = [[

#line 1 "luacuda's wrapper"
%s
#define LC_IS(v, class) (__builtin_classify_type(v) == (class))
#define LC_SIZED(form, v) ((form) + 10000 * (int)(sizeof(v) < 100000 ? sizeof(v) : 100000))
#define LC_OTHER_CODE(v) (LC_IS(v, 5) ? 10002 : LC_IS(v, 12) || LC_IS(v, 13) ? LC_SIZED(4, v) : 3)
#define LC_DECAYED(v) __typeof__(((void)0, (v)))
#define LC_FIELD_CODE(v) (__builtin_types_compatible_p(__typeof__(v), LC_DECAYED(v)) ? LC_CODE(v) : LC_SIZED(4, v))
#define LC_AT(path) (((struct lc_parameters *)0)->path)
#define LC_OFFSET(path, parent) (offsetof(struct lc_parameters, path) - offsetof(struct lc_parameters, parent))
#define LC_PARAMETER(n, previous) \
    typedef LC_DECAYED(LC_AT(lc_##n)) __attribute__((aligned(1), may_alias)) lc_type_##n; \
    enum { lc_start_##n = lc_end_##previous, lc_end_##n = lc_start_##n + (sizeof(lc_type_##n) + 7) / 8 * 8 };
#define LC_ARGUMENT(bytes, n) (*(lc_type_##n *)((bytes) + lc_start_##n))
struct lc_parameters { %s char lc_last; };
enum { lc_end_0 };
%s
#define LC_CALL(lc_bytes, lc_target) %s(%s)
#define LC_IS_VOID __builtin_types_compatible_p(__typeof__(LC_CALL((char *)0, 0)), void)
#define LC_RESULT(...) __builtin_choose_expr(LC_IS_VOID, (LC_CALL(__VA_ARGS__), 0), LC_CALL(__VA_ARGS__))
const int lc_codes[] = {%d, LC_IS_VOID ? 0 : LC_CODE(LC_RESULT((char *)0, 0)), %s};
void lc_entry(const char *lc_bytes, void *lc_result, void *lc_target) {
    (void)lc_target;
    const __auto_type lc_value = LC_RESULT(lc_bytes, lc_target);
    if (!LC_IS_VOID) __builtin_memcpy(lc_result, &lc_value, sizeof lc_value > 8 ? 8 : sizeof lc_value);
}
]]

--- A type's numbers, as kernels/fields.cuh gives them, in C.
---@param source string
---@param field luacuda.CField whose name is its whole path
---@param offset string
---@param depth integer 0 for a parameter
---@return string
local function describe(source, field, offset, depth)
  local path = field.name
  local value = ("LC_AT(%s)"):format(path)
  if field.rank > 0 then
    local element = describe(source, { name = path .. "[0]", type = field.type, rank = field.rank - 1 }, "0", depth)
    return ("LC_SIZED(6, %s), %s, sizeof %s / sizeof %s[0], %s"):format(value, offset, value, value, element)
  end
  local fields = depth < DEEPEST_STRUCT and declarations.fields(source, field.type)
  if not fields then
    return ("%s(%s), %s, 0"):format(depth == 0 and "LC_CODE" or "LC_FIELD_CODE", value, offset)
  end
  local numbers = { ("LC_SIZED(5, %s), %s, %d"):format(value, offset, #fields) }
  for _, inner in ipairs(fields) do
    inner.name = path .. "." .. inner.name
    numbers[#numbers + 1] = describe(source, inner, ("LC_OFFSET(%s, %s)"):format(inner.name, path), depth + 1)
  end
  return table.concat(numbers, ", ")
end

---@param source string
---@param name string
---@param is_declared boolean whether the function itself is in a library
---@return string
local function wrapper(source, name, is_declared)
  local plain = source:gsub("/%*.-%*/", " "):gsub("//[^\n]*", " ")
  local list = plain:match("[%w_*]%s*%f[%w_]" .. name .. "%s*(%b())%s*" .. (is_declared and "[;_]" or "{"))
    or check.fail("the source has no %s of a function '%s'", is_declared and "declaration" or "definition", name)
  local members, places, arguments, types = {}, {}, {}, {}
  for parameter in list:sub(2, -2):gsub("^%s*void%s*$", ""):gmatch("[^,]*[^,%s][^,]*") do
    local n = #members + 1
    local type_text = declarations.parameter_type(parameter)
      or check.fail("parameter %d of '%s' is not a number, a plain pointer or a struct", n, name)
    members[n] = ("%s lc_%d;"):format(type_text, n)
    places[n] = ("LC_PARAMETER(%d, %d)"):format(n, n - 1)
    arguments[n] = ("LC_ARGUMENT(lc_bytes, %d)"):format(n)
    types[n] = describe(plain, { name = "lc_" .. n, type = type_text, rank = 0 }, "0", 0)
  end
  local callee = is_declared and ("((__typeof__(%s) *)lc_target)"):format(name) or name
  return WRAPPER:format(code_macro(), table.concat(members, " "), table.concat(places, " "), callee,
    table.concat(arguments, ", "), #members, table.concat(types, ", "))
end

---@param source string C
---@param name string
---@param options luacuda.FunctionOptions?
---@return function
return function(source, name, options)
  local bound = check.arguments("cfunction", function()
    local given = check.options(options, "defines", "options", "library")
    local text, flags = kernel.prepare(source, given, "function.c")
    check.that(type(name) == "string" and name:find("^[%a_][%w_]*$"), "the name", "a function's name", name)
    local library = given.library
    check.that(library == nil or type(library) == "string" and library ~= "", "library", "a path", library)
    local ending = library and "\n;" or "" -- a lone declaration may lack it
    text = PRELUDE .. text .. ending .. wrapper(source .. ending, name, library ~= nil)
    -- -Bsymbolic: a name that the C library has too must still mean the user's function.
    local request = { text, name, "-Wl,-Bsymbolic", table.unpack(flags) }
    ahead.announce("cpu", table.unpack(request))
    return check.core(core.bind_native, check.core(core.native, table.unpack(request)), library)
  end)
  return bound -- a tail call would lose the caller's line
end
