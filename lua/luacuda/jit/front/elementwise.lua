--- The elementwise functions of `cu`, on a kernel's numbers. The core says which there are and what they take. Those
--- that are a few instructions are written out here, and any other is its row of the arrays' table.
local check = require("luacuda.check")
local complex = require("luacuda.jit.front.complex")
local core = require("luacuda.core")
local elements = require("luacuda.jit.front.elements")
local operators = require("luacuda.jit.front.operators")
local values = require("luacuda.jit.front.values")

local just, ARITHMETIC = operators.just, operators.ARITHMETIC

---@param _ luacuda.Ir
---@param x luacuda.Node
---@return luacuda.Node
local function itself(_, x)
  return x
end

---@param op string
---@param swapped boolean?
---@return luacuda.Recipe
local function comparison(op, swapped)
  local function compare(ir, a, b)
    return ir:op(op, swapped and b or a, swapped and a or b)
  end
  return { integers = compare, floats = compare }
end

--- By zero it gives 0.
---@param row string
---@return luacuda.Recipe
local function division(row)
  local function integers(ir, a, b)
    local zero = ir:integer(0)
    local by_zero = ir:op("eq", b, zero)
    return ir:op("select", by_zero, zero, ARITHMETIC[row].integers(ir, a, ir:op("select", by_zero, ir:integer(1), b)))
  end
  return { integers = integers, floats = ARITHMETIC[row].floats }
end

--- It passes a NaN on, whichever operand that is.
---@param op "min"|"max"
---@return luacuda.Recipe
local function extreme(op)
  local function floats(ir, a, b)
    local is_first = op == "min" and ir:op("lt", a, b) or ir:op("lt", b, a)
    return ir:op("select", ir:op("bor", ir:op("ne", a, a), is_first), a, b)
  end
  return { integers = just(op), floats = floats }
end

---@param ir luacuda.Ir
---@param x luacuda.Node
---@return luacuda.Node
local function sign(ir, x)
  local zero, one = ir:constant(x.type, 0), ir:constant(x.type, 1)
  local otherwise = x.type == "i64" and zero or ir:op("abs", x) -- which keeps a NaN
  otherwise = ir:op("select", ir:op("lt", x, zero), ir:constant(x.type, -1), otherwise)
  return ir:op("select", ir:op("lt", zero, x), one, otherwise)
end

---@param ir luacuda.Ir
---@param x luacuda.Node
---@return luacuda.Node
local function sign_bit(ir, x)
  return ir:op("lt", ir:map("COPYSIGN", ir:constant(x.type, 1), x), ir:constant(x.type, 0))
end

---@type table<string, luacuda.Recipe>
local RECIPES = {
  IDIV = division("IDIV"),
  MOD = division("MOD"),
  EQ = comparison("eq"),
  NE = comparison("ne"),
  LT = comparison("lt"),
  LE = comparison("le"),
  GT = comparison("lt", true),
  GE = comparison("le", true),
  MINIMUM = extreme("min"),
  MAXIMUM = extreme("max"),
  SQRT = { floats = just("sqrt") },
  FLOOR = { integers = itself, floats = just("floor") },
  CEIL = { integers = itself, floats = just("ceil") },
  ROUND = { integers = itself, floats = just("rint") },
  TRUNC = { integers = itself, floats = just("trunc") },
  SIGN = { integers = sign, floats = sign },
  SIGNBIT = { floats = sign_bit },
  CONJ = { integers = itself, floats = itself },
  ISNAN = { floats = function(ir, x) return ir:op("ne", x, x) end },
  ISFINITE = { floats = function(ir, x) return ir:op("lt", ir:op("abs", x), ir:constant(x.type, math.huge)) end },
  ISINF = { floats = function(ir, x) return ir:op("eq", ir:op("abs", x), ir:constant(x.type, math.huge)) end },
}

local BITWISE = { AND = "BAND", OR = "BOR", XOR = "BXOR", NOT = "BNOT", SHL = "SHL", SHR = "SHR" }

--- Those that are no one recipe.
---@type table<string, fun(ir: luacuda.Ir, operands: luacuda.Value[], condition: luacuda.Node): luacuda.Value>
local OTHERS = {}

function OTHERS.WHERE(ir, operands, condition)
  if complex.is_among(operands) then
    return values.select(ir, condition, operands[1], operands[2])
  end
  local function choose(_, a, b) return ir:op("select", condition, a, b) end
  return values.apply(ir, { integers = choose, floats = choose }, operands)
end

function OTHERS.CLIP(ir, operands)
  local function clip(way)
    return function(_, x, low, high) return RECIPES.MINIMUM[way](ir, RECIPES.MAXIMUM[way](ir, x, low), high) end
  end
  return values.apply(ir, { integers = clip("integers"), floats = clip("floats") }, operands)
end

function OTHERS.COMPLEX(ir, operands)
  local width = values.width(operands)
  return values.complex(width, values.to_float(ir, operands[1], width), values.to_float(ir, operands[2], width))
end

function OTHERS.POSITIVE(_, operands)
  return operands[1]
end

function OTHERS.SQUARE(ir, operands)
  return operators.apply(ir, "MUL", operands[1], operands[1])
end

function OTHERS.RECIPROCAL(ir, operands)
  return operators.apply(ir, "DIV", values.constant(ir, 1), operands[1])
end

for row, op in pairs({ LOGICAL_AND = "band", LOGICAL_OR = "bor", LOGICAL_XOR = "bxor" }) do
  OTHERS[row] = function(ir, operands)
    return values.bool(ir:op(op, elements.is_nonzero(ir, operands[1]), elements.is_nonzero(ir, operands[2])))
  end
end

function OTHERS.LOGICAL_NOT(ir, operands)
  return values.bool(ir:negation(elements.is_nonzero(ir, operands[1])))
end

---@param ir luacuda.Ir
---@param row string
---@param operands luacuda.Value[] numbers
---@param condition luacuda.Node
---@return luacuda.Value
local function compute(ir, row, operands, condition)
  if OTHERS[row] then
    return OTHERS[row](ir, operands, condition)
  elseif BITWISE[row] then
    return operators.apply(ir, BITWISE[row], table.unpack(operands))
  elseif complex.is_among(operands) then
    return complex.apply(ir, row, operands)
  end
  local recipe = RECIPES[row] or ARITHMETIC[row] or { floats = function(_, ...) return ir:map(row, ...) end }
  return values.apply(ir, recipe, operands)
end

--- The dtype of arrays that the function takes if and only if it takes these.
---@param row string
---@param operands luacuda.Value[]
---@return string
local function dtype_like(row, operands)
  for _, operand in ipairs(operands) do
    if operand.type.kind ~= "bool" then
      return complex.is_among(operands) and "complex128" or BITWISE[row] and "int64" or "float64"
    end
  end
  return "bool"
end

---@param ir luacuda.Ir
---@param about luacuda.Elementwise
---@param ... luacuda.Value
---@return luacuda.Value
local function call(ir, about, ...)
  local operands, condition = { ... }, ir:boolean(true)
  if #operands ~= about.inputs then
    check.fail("in a kernel cu.%s takes %d argument%s, got %d", about.name, about.inputs,
      about.inputs > 1 and "s" or "", #operands)
  elseif about.row == "WHERE" then
    local first = table.remove(operands, 1)
    condition = first.type.kind == "bool" and first[1] or elements.is_nonzero(ir, values.number(first, true))
  end
  local dtype = dtype_like(about.row, operands)
  local result_dtype = check.about("cu." .. about.name, check.core, core.elementwise_dtype, about.number, dtype)
  for i, operand in ipairs(operands) do
    local is_boolean = operand.type.kind == "bool"
    operands[i] = is_boolean and values.int(ir:convert(operand[1], "i64")) or values.number(operand, true)
  end
  local result = compute(ir, about.row, operands, condition)
  if result_dtype == "bool" and result.type.kind == "int" then
    local integer = about.row == "NOT" and ir:op("band", result[1], ir:integer(1)) or result[1]
    return values.bool(ir:op("ne", integer, ir:integer(0)))
  end
  return result
end

---@type table<string, luacuda.Builtin>
local functions = {}

for _, about in ipairs(core.elementwise_functions()) do
  functions[about.name] = function(program, ...) return call(program.ir, about, ...) end
end

local clip = functions.clip

function functions.clip(program, x, low, high, ...)
  if low and low.type.kind == "nil" then
    return functions.minimum(program, x, high, ...)
  elseif low and (not high or high.type.kind == "nil") then
    return functions.maximum(program, x, low, ...)
  end
  return clip(program, x, low, high, ...)
end

function functions.real(_, z)
  return values.number(z, true).type.kind == "complex" and values.float(z.type.width, z[1]) or z
end

function functions.imag(program, z)
  if values.number(z, true).type.kind == "complex" then
    return values.float(z.type.width, z[2])
  end
  local function zero(ir, x) return ir:constant(x.type, 0) end
  return values.apply(program.ir, { integers = zero, floats = zero }, { z })
end

return functions
