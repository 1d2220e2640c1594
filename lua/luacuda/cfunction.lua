--- cu.cfunction: wraps a C function in an entry that the core can call, and has the compiler tell its types.
local ahead = require("luacuda.ahead")
local check = require("luacuda.check")
local core = require("luacuda.core")
local kernel = require("luacuda.kernel")

local PRELUDE = "#include <math.h>\n#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n"

--- Each C type's class, as kernels/signature.cuh numbers them.
local CLASSES = { { "_Bool", 0 }, { "char", 1 }, { "signed char", 1 }, { "short", 1 }, { "int", 1 }, { "long", 1 },
  { "long long", 1 }, { "unsigned char", 2 }, { "unsigned short", 2 }, { "unsigned", 2 }, { "unsigned long", 2 },
  { "unsigned long long", 2 }, { "float", 3 }, { "double", 3 } }
local COMPLEX_CLASS = 5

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
  return ("#define LC_CODE(v) _Generic((v), %s, default: __builtin_classify_type(v) == 5 ? 10002 : 3)\n"):format(
    table.concat(cases, ", "))
end

local WRAPPER = [[

#line 1 "luacuda's wrapper"
%s
struct lc_parameters { %s char lc_last; };
#define LC_TYPE(field) __typeof__(((struct lc_parameters *)0)->field)
#define LC_CALL(lc_words) %s(%s)
#define LC_IS_VOID __builtin_types_compatible_p(__typeof__(LC_CALL((const uint64_t *)0)), void)
#define LC_RESULT(lc_words) __builtin_choose_expr(LC_IS_VOID, (LC_CALL(lc_words), 0), LC_CALL(lc_words))
const int lc_codes[] = {%d, LC_IS_VOID ? 0 : LC_CODE(LC_RESULT((const uint64_t *)0))%s};
void lc_entry(const uint64_t *lc_words, void *lc_result) {
    const __auto_type lc_value = LC_RESULT(lc_words);
    if (!LC_IS_VOID) __builtin_memcpy(lc_result, &lc_value, sizeof lc_value > 8 ? 8 : sizeof lc_value);
}
]]

---@param source string
---@param name string
---@return string
local function wrapper(source, name)
  local plain = source:gsub("/%*.-%*/", " "):gsub("//[^\n]*", " ")
  local list = plain:match("[%w_*]%s*%f[%w_]" .. name .. "%s*(%b())%s*{")
    or check.fail("the source has no definition of a function '%s'", name)
  local fields, arguments, codes = {}, {}, {}
  for declaration in list:sub(2, -2):gsub("^%s*void%s*$", ""):gmatch("[^,]*[^,%s][^,]*") do
    local field = declaration:gsub("([%w_]+)%s*%b[]%s*$", "*%1") -- an array parameter is a pointer
    local field_name = not field:find("[(%[]") and field:match("[%s*]([%a_][%w_]*)%s*$")
      or check.fail("parameter %d of '%s' is neither a number nor a plain pointer", #fields + 1, name)
    local argument = ("*(LC_TYPE(%s) *)(lc_words + %d)"):format(field_name, #fields)
    fields[#fields + 1], arguments[#arguments + 1] = field .. ";", argument
    codes[#codes + 1] = (", LC_CODE(((struct lc_parameters *)0)->%s)"):format(field_name)
  end
  return WRAPPER:format(code_macro(), table.concat(fields, " "), name, table.concat(arguments, ", "), #fields,
    table.concat(codes))
end

---@param source string C
---@param name string
---@param options luacuda.SourceOptions?
---@return function
return function(source, name, options)
  local compiled = check.arguments("cfunction", function()
    local text, flags = kernel.prepare(source, options, "function.c")
    check.that(type(name) == "string" and name:find("^[%a_][%w_]*$"), "the name", "a function's name", name)
    -- -Bsymbolic: a name that the C library has too must still mean the user's function.
    local request = { PRELUDE .. text .. wrapper(source, name), name, "-Wl,-Bsymbolic", table.unpack(flags) }
    ahead.announce("cpu", table.unpack(request))
    return check.core(core.native, table.unpack(request))
  end)
  return core.bind_native(compiled)
end
