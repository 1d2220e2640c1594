--- Lua's operators.
local check = require("luacuda.check")
local complex = require("luacuda.jit.front.complex")
local types = require("luacuda.jit.front.types")
local values = require("luacuda.jit.front.values")

local operators = {}

---@param op string
---@return fun(ir: luacuda.Ir, ...: luacuda.Node): luacuda.Node
function operators.just(op)
  return function(ir, ...) return ir:op(op, ...) end
end

local just = operators.just

---@param ir luacuda.Ir
---@param digits integer
---@param a luacuda.Node
---@param b luacuda.Node
---@return luacuda.Node
local function sum_agrees(ir, digits, a, b)
  return ir:op("band", values.is_short(ir, a, digits - 1), values.is_short(ir, b, digits - 1))
end

--- Zero times a negative float is not the integers' zero.
---@param ir luacuda.Ir
---@param digits integer
---@param a luacuda.Node
---@param b luacuda.Node
---@return luacuda.Node
local function product_agrees(ir, digits, a, b)
  local zero, most = ir:integer(0), ir:integer(1 << digits // 2)
  return ir:op("band", ir:op("known", a, zero, most), ir:op("known", b, zero, most))
end

--- By the opcode, which is also the row's name in the elementwise table.
---@type table<string, luacuda.Recipe>
operators.ARITHMETIC = {
  ADD = { integers = just("add"), floats = just("add"), agrees = sum_agrees },
  SUB = { integers = just("sub"), floats = just("sub"), agrees = sum_agrees },
  MUL = { integers = just("mul"), floats = just("mul"), agrees = product_agrees },
  DIV = { floats = just("div") },
  IDIV = {
    integers = just("idiv"),
    floats = function(ir, a, b) return ir:op("floor", ir:op("div", a, b)) end,
    divides = true,
  },
  MOD = { integers = just("mod"), floats = function(ir, a, b) return ir:map("MOD", a, b) end, divides = true },
  POW = {
    floats = function(ir, a, b)
      return ir:op("select", ir:op("eq", b, ir:constant(b.type, 2)), ir:op("mul", a, a), ir:map("POW", a, b))
    end,
  },
  NEG = { integers = function(ir, a) return ir:op("sub", ir:integer(0), a) end, floats = just("neg") },
  ABS = { integers = function(ir, a) return ir:op("max", a, ir:op("sub", ir:integer(0), a)) end, floats = just("abs") },
}

--- To the left, or for a negative count to the right. A count of 64 or more gives 0.
---@param ir luacuda.Ir
---@param x luacuda.Node
---@param count luacuda.Node
---@param onward string the operation for a positive count
---@param backward string
---@return luacuda.Node
local function shift(ir, x, count, onward, backward)
  local function one_way(op, distance, otherwise)
    local shifted = ir:op(op, x, ir:op("band", distance, ir:integer(63)))
    return ir:op("select", ir:op("ult", distance, ir:integer(64)), shifted, otherwise)
  end
  local zero = ir:integer(0)
  local back = ir:op("select", ir:op("lt", count, zero), one_way(backward, ir:op("sub", zero, count), zero), zero)
  return one_way(onward, count, back)
end

---@type table<string, fun(ir: luacuda.Ir, ...: luacuda.Node): luacuda.Node>
operators.BITWISE = {
  BAND = just("band"),
  BOR = just("bor"),
  BXOR = just("bxor"),
  BNOT = function(ir, x) return ir:op("bxor", x, ir:integer(-1)) end,
  SHL = function(ir, x, count) return shift(ir, x, count, "shl", "shr") end,
  SHR = function(ir, x, count) return shift(ir, x, count, "shr", "shl") end,
}

--- An arithmetic or bitwise operator.
---@param ir luacuda.Ir
---@param op string
---@param ... luacuda.Value
---@return luacuda.Value
function operators.apply(ir, op, ...)
  local operands = { ... }
  if operators.BITWISE[op] then
    local integers = {}
    for i, operand in ipairs(operands) do
      integers[i] = values.to_integer(ir, operand)
    end
    return values.int(operators.BITWISE[op](ir, table.unpack(integers)))
  elseif complex.is_among(operands) and not operators.ARITHMETIC[op].divides then
    return complex.apply(ir, op, operands)
  end
  return values.apply(ir, operators.ARITHMETIC[op], operands)
end

---@param value luacuda.Value
---@return luacuda.Node|boolean truth a boolean if its type settles it
function operators.truth(value)
  if value.type.unset or value.type.kind == "various" then
    check.fail("a value that may be nil or of several kinds cannot be tested; keep a boolean beside it")
  end
  return value.type.kind == "bool" and value[1] or value.type.kind ~= "nil"
end

--- Compares an integer with a float exactly, as Lua does. They are in that order unless `swapped`.
---@param ir luacuda.Ir
---@param op "eq"|"lt"|"le"
---@param integer luacuda.Node
---@param float luacuda.Node
---@param swapped boolean
---@return luacuda.Node
local function compare_across(ir, op, integer, float, swapped)
  local function compare(how, a, b)
    return ir:op(how, swapped and b or a, swapped and a or b)
  end
  local rounded, wide = ir:convert(integer, "f64"), ir:convert(float, "f64")
  -- Where the integer rounds to the float, that is an integer too, or else 2^63.
  local overflows = ir:op("le", ir:constant("f64", 2 ^ 63), rounded)
  local as_integers = compare(op, integer, ir:convert(rounded, "i64"))
  local if_tied = ir:op("select", overflows, ir:boolean(op ~= "eq" and not swapped), as_integers)
  local if_exact = compare(op, rounded, wide)
  local in_general = ir:op("select", ir:op("eq", rounded, wide), if_tied, if_exact)
  return ir:op("select", values.is_short(ir, integer, values.DIGITS.f64), if_exact, in_general)
end

---@param ir luacuda.Ir
---@param op "eq"|"lt"|"le"
---@param left luacuda.Value
---@param right luacuda.Value
---@return luacuda.Node
function operators.order(ir, op, left, right)
  local left_is_integer, i = values.as_integer(ir, values.number(left))
  local right_is_integer, j = values.as_integer(ir, values.number(right))
  if left.type.kind == "int" and right.type.kind == "int" then
    return ir:op(op, i, j)
  end
  local width = values.width({ left, right })
  local x, y = values.to_float(ir, left, width), values.to_float(ir, right, width)
  local as_floats, digits = ir:op(op, x, y), values.DIGITS[x.type]
  local floats_will_do = ir:op("band", values.is_short(ir, i, digits), values.is_short(ir, j, digits))
  if floats_will_do.value then
    return as_floats
  end
  local if_left = ir:op("select", right_is_integer, ir:op(op, i, j), compare_across(ir, op, i, y, false))
  local if_not = ir:op("select", right_is_integer, compare_across(ir, op, j, x, true), as_floats)
  return ir:op("select", floats_will_do, as_floats, ir:op("select", left_is_integer, if_left, if_not))
end

---@param ir luacuda.Ir
---@param left luacuda.Value
---@param right luacuda.Value
---@return luacuda.Node|boolean
function operators.equal(ir, left, right)
  local a, b = left.type, right.type
  if types.is_number(a) and types.is_number(b) then
    if (a.kind == "complex") ~= (b.kind == "complex") then
      check.fail("in Lua a complex number never equals a real one; use cu.eq")
    end
    return a.kind == "complex" and complex.apply(ir, "EQ", { left, right })[1] or operators.order(ir, "eq", left, right)
  end
  operators.truth(left)
  operators.truth(right)
  if a.kind == b.kind and (a.ndim or a == types.list) then
    check.fail("arrays cannot be compared; compare their elements")
  elseif a.kind == "bool" and b.kind == "bool" then
    return ir:negation(ir:op("bxor", left[1], right[1]))
  end
  return a == b
end

return operators
