--- Lua's math library, in a kernel.
local check = require("luacuda.check")
local operators = require("luacuda.jit.front.operators")
local types = require("luacuda.jit.front.types")
local values = require("luacuda.jit.front.values")

--- Takes a call's arguments, and gives its results.
---@alias luacuda.Builtin fun(program: luacuda.Program, ...: luacuda.Value): ...: luacuda.Value

---@type table<string, luacuda.Builtin>
local library = {}

--- An operation on one real number, or on two.
---@param recipe luacuda.Recipe
---@param count integer
---@return luacuda.Builtin
local function by_recipe(recipe, count)
  return function(program, first, second)
    return values.apply(program.ir, recipe, { values.number(first), count == 2 and values.number(second) or nil })
  end
end

---@param row string
---@return luacuda.Recipe
local function by_row(row)
  return { floats = function(ir, ...) return ir:map(row, ...) end }
end

for _, name in ipairs({ "exp", "sin", "cos", "tan", "asin", "acos" }) do
  library[name] = by_recipe(by_row(name:upper()), 1)
end

library.sqrt = by_recipe({ floats = operators.just("sqrt") }, 1)
library.abs = by_recipe(operators.ARITHMETIC.ABS, 1)

for _, name in ipairs({ "floor", "ceil" }) do
  library[name] = function(program, x) return values.int(values.to_integer(program.ir, x, name)) end
end

function library.tointeger(program, x)
  return values.int(values.to_integer(program.ir, x))
end

for _, name in ipairs({ "min", "max" }) do
  library[name] = function(program, best, ...)
    local ir = program.ir
    best = values.number(best)
    for _, other in ipairs({ ... }) do
      if best.type.kind == "int" and values.number(other).type.kind == "int" then
        best = values.int(ir:op(name, best[1], other[1]))
      else
        local is_better = operators.order(ir, "lt", name == "min" and other or best, name == "min" and best or other)
        best = values.select(ir, is_better, other, best)
      end
    end
    return best
  end
end

for name, factor in pairs({ deg = 180 / math.pi, rad = math.pi / 180 }) do
  library[name] = function(program, x)
    return operators.apply(program.ir, "MUL", values.number(x), values.constant(program.ir, factor))
  end
end

---@param value luacuda.Value?
---@return boolean
local function is_absent(value)
  return not value or value.type.kind == "nil"
end

local LOGARITHM_TO_BASE = {
  floats = function(ir, x, base)
    local logarithm = ir:op("div", ir:map("LOG", x), ir:map("LOG", base))
    logarithm = ir:op("select", ir:op("eq", base, ir:constant(base.type, 10)), ir:map("LOG10", x), logarithm)
    return ir:op("select", ir:op("eq", base, ir:constant(base.type, 2)), ir:map("LOG2", x), logarithm)
  end,
}

function library.log(program, x, base)
  local operation = is_absent(base) and by_recipe(by_row("LOG"), 1) or by_recipe(LOGARITHM_TO_BASE, 2)
  return operation(program, x, base)
end

function library.atan(program, y, x)
  return by_recipe(by_row("ATAN2"), 2)(program, y, is_absent(x) and values.constant(program.ir, 1) or x)
end

--- With the dividend's sign.
---@param ir luacuda.Ir
---@param a luacuda.Node
---@param b luacuda.Node
---@return luacuda.Node
local function truncated_remainder(ir, a, b)
  local zero, floored = ir:integer(0), ir:op("mod", a, b)
  local signs_differ = ir:op("lt", ir:op("bxor", a, b), zero)
  return ir:op("select", ir:all(signs_differ, ir:op("ne", floored, zero)), ir:op("sub", floored, b), floored)
end

library.fmod = by_recipe({ integers = truncated_remainder, floats = by_row("FMOD").floats, divides = true }, 2)

--- The whole part is an integer if one can hold it.
function library.modf(program, x)
  local ir, width = program.ir, values.width({ values.number(x) })
  local is_integer, integer = values.as_integer(ir, x)
  local float = values.to_float(ir, x, width)
  local whole, zero = ir:op("trunc", float), ir:constant(float.type, 0)
  local fraction = ir:op("select", ir:op("eq", whole, float), zero, ir:op("sub", float, whole))
  local fits = ir:op("bor", is_integer, values.is_integer_sized(ir, whole))
  integer = ir:op("select", is_integer, integer, ir:convert(whole, "i64"))
  return { type = types.either[width], ir:op("add", whole, zero), fits, integer }, values.float(width, fraction)
end

function library.ult(program, a, b)
  local ir = program.ir
  return values.bool(ir:op("ult", values.to_integer(ir, a), values.to_integer(ir, b)))
end

function library.random(program, first, second, more)
  local ir = program.ir
  local zero, one = ir:integer(0), ir:integer(1)
  if more then
    check.fail("math.random takes at most two arguments")
  elseif not first then
    local digits = ir:op("shr", ir:op("random", zero), ir:integer(64 - values.DIGITS.f64))
    return values.float("weak", ir:op("mul", ir:convert(digits, "f64"), ir:constant("f64", 2 ^ -values.DIGITS.f64)))
  end
  local low = second and values.to_integer(ir, first) or one
  local high = values.to_integer(ir, second or first)
  local wants_all_bits = second and ir:boolean(false) or ir:op("eq", high, zero)
  ir:require(ir:op("bor", wants_all_bits, ir:op("le", low, high)), "math.random's interval is empty")
  local span = ir:op("add", ir:op("sub", high, low), one)
  return values.int(ir:op("add", ir:op("random", span), ir:op("select", wants_all_bits, zero, low)))
end

return library
