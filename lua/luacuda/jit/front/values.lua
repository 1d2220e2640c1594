--- A kernel's Lua values, as nodes of the IR.
---
--- An "either" has a node for each reading, and what no use needs is dead code: that is how a value keeps Lua's
--- meaning at no cost to a loop that only adds floats to it.
local check = require("luacuda.check")
local types = require("luacuda.jit.front.types")

--- Its nodes are its entries. An either's are its value as a float, whether it is an integer, and that integer. A
--- complex number's are its parts. An array's are its base, its offset, its extents and its strides.
---@class luacuda.Value
---@field type luacuda.Type
---@field [integer] luacuda.Node
---@field items luacuda.Value[]? of a list
---@field first luacuda.Node? of an integer loop's limit: where the loop starts

local values = { NIL = { type = types["nil"] }, VARIOUS = { type = types.various } }

local DIGITS = { f32 = 24, f64 = 53 }
values.DIGITS = DIGITS

---@param node luacuda.Node
---@return luacuda.Value
function values.int(node)
  return { type = types.int, node }
end

---@param node luacuda.Node
---@return luacuda.Value
function values.bool(node)
  return { type = types.bool, node }
end

---@param width luacuda.Width
---@param node luacuda.Node
---@return luacuda.Value
function values.float(width, node)
  return { type = types.float[width], node }
end

---@param width luacuda.Width
---@param real luacuda.Node
---@param imaginary luacuda.Node
---@return luacuda.Value
function values.complex(width, real, imaginary)
  return { type = types.complex[width], real, imaginary }
end

---@param ir luacuda.Ir
---@param constant any
---@return luacuda.Value
function values.constant(ir, constant)
  if type(constant) == "boolean" then
    return values.bool(ir:boolean(constant))
  elseif type(constant) == "number" then
    local is_integer = math.type(constant) == "integer"
    return is_integer and values.int(ir:integer(constant)) or values.float("weak", ir:constant("f64", constant))
  end
  return constant == nil and values.NIL or { type = types.make({ kind = "static", value = constant }) }
end

--- The Lua value, if that is known while compiling.
---@param value luacuda.Value
---@return any
function values.known(value)
  local kind = value.type.kind
  return (kind == "int" or kind == "float") and value[1].value or value.type.value
end

--- Fails unless it is a number; a real one, unless `or_complex`.
---@param value luacuda.Value?
---@param or_complex boolean?
---@return luacuda.Value
function values.number(value, or_complex)
  if not (value and types.is_number(value.type)) then
    check.fail("want a number, got %s", value and types.describe(value.type) or "nothing")
  elseif value.type.kind == "complex" and not or_complex then
    check.fail("want a real number, got a complex one (use .real or cu.abs)")
  end
  return value --[[@as luacuda.Value]]
end

--- The width in which these are floats together.
---@param operands luacuda.Value[]
---@return luacuda.Width
function values.width(operands)
  local width = "weak" ---@type luacuda.Width
  for _, operand in ipairs(operands) do
    width = types.wider(width, operand.type.width) or width
  end
  return width
end

--- Whether a real number is an integer, and which. The second means nothing unless it is one.
---@param ir luacuda.Ir
---@param value luacuda.Value
---@return luacuda.Node is_integer
---@return luacuda.Node integer
function values.as_integer(ir, value)
  if value.type.kind == "either" then
    return value[2], value[3]
  end
  local is_integer = value.type.kind == "int"
  return ir:boolean(is_integer), is_integer and value[1] or ir:integer(0)
end

--- A boolean, true if the compiler can prove that an integer has at most `digits` bits, its sign apart.
---@param ir luacuda.Ir
---@param integer luacuda.Node
---@param digits integer
---@return luacuda.Node
function values.is_short(ir, integer, digits)
  return ir:op("known", integer, ir:integer(-(1 << digits)), ir:integer(1 << digits))
end

--- Its reading as a float is `float`, unless it is an integer that `float` is not sure to equal.
---@param ir luacuda.Ir
---@param width luacuda.Width
---@param float luacuda.Node
---@param is_integer luacuda.Node
---@param integer luacuda.Node
---@param agrees luacuda.Node
---@return luacuda.Value
function values.either(ir, width, float, is_integer, integer, agrees)
  local must_convert = is_integer.value and is_integer or ir:op("band", is_integer, ir:negation(agrees))
  float = ir:op("select", must_convert, ir:convert(integer, float.type), float)
  return { type = types.either[width], float, is_integer, integer }
end

---@param ir luacuda.Ir
---@param value luacuda.Value a real number
---@param width luacuda.Width
---@return luacuda.Node
function values.to_float(ir, value, width)
  local float = ir:convert(value[1], types.in_ir(width))
  if value.type.kind ~= "either" or float == value[1] then
    return float
  end
  return values.either(ir, width, float, value[2], value[3], values.is_short(ir, value[3], DIGITS[value[1].type]))[1]
end

---@param ir luacuda.Ir
---@param value luacuda.Value any number
---@param width luacuda.Width
---@return luacuda.Node real
---@return luacuda.Node imaginary
function values.to_parts(ir, value, width)
  local of = types.in_ir(width)
  local imaginary = value.type.kind == "complex" and ir:convert(value[2], of) or ir:constant(of, 0)
  return values.to_float(ir, value, width), imaginary
end

--- The integer of a float that has no fraction, or of one rounded by `rounding`. It fails if there is none.
---@param ir luacuda.Ir
---@param value luacuda.Value?
---@param rounding "floor"|"ceil"|nil
---@return luacuda.Node
function values.to_integer(ir, value, rounding)
  value = values.number(value)
  local is_integer, integer = values.as_integer(ir, value)
  if is_integer.value then
    return integer
  end
  local whole = ir:op(rounding or "floor", value[1])
  local holds = values.is_integer_sized(ir, whole)
  if not rounding then
    holds = ir:op("band", holds, ir:op("eq", whole, value[1]))
  end
  ir:require(ir:op("bor", is_integer, holds), "number has no integer representation")
  return ir:op("select", is_integer, integer, ir:convert(whole, "i64"))
end

---@param ir luacuda.Ir
---@param float luacuda.Node
---@return luacuda.Node
function values.is_integer_sized(ir, float)
  local from_least = ir:op("le", ir:constant(float.type, -2 ^ 63), float)
  return ir:op("band", from_least, ir:op("lt", float, ir:constant(float.type, 2 ^ 63)))
end

--- How an operation on real numbers is done. With no `integers`, all are floats to it.
---@class luacuda.Recipe
---@field floats fun(ir: luacuda.Ir, ...: luacuda.Node): luacuda.Node
---@field integers (fun(ir: luacuda.Ir, ...: luacuda.Node): luacuda.Node)?
---@field agrees (fun(ir: luacuda.Ir, digits: integer, ...: luacuda.Node): luacuda.Node)? that the two surely do
---@field divides boolean? a second integer of zero is an error

---@param width luacuda.Width
---@param node luacuda.Node
---@return luacuda.Value
local function of_node(width, node)
  return node.type == "bool" and values.bool(node) or node.type == "i64" and values.int(node)
    or values.float(width, node)
end

--- Does an operation on integers where all its operands are such, and on floats elsewhere.
---@param ir luacuda.Ir
---@param recipe luacuda.Recipe
---@param operands luacuda.Value[]
---@return luacuda.Value
function values.apply(ir, recipe, operands)
  local all_integers, integers, floats = ir:boolean(recipe.integers ~= nil), {}, {}
  local width, may_be_float, is_float = values.width(operands), false, not recipe.integers
  for i, operand in ipairs(operands) do
    local is_integer
    is_integer, integers[i] = values.as_integer(ir, values.number(operand))
    all_integers = ir:op("band", all_integers, is_integer)
    may_be_float, is_float = may_be_float or operand.type.kind ~= "int", is_float or operand.type.kind == "float"
  end
  local integer
  if not is_float then
    if recipe.divides then
      integers[2] = ir:op("select", all_integers, integers[2], ir:integer(1))
      ir:require(ir:op("ne", integers[2], ir:integer(0)), "integer division by zero")
    end
    integer = recipe.integers(ir, table.unpack(integers))
    if not may_be_float then
      return of_node(width, integer)
    end
  end
  for i, operand in ipairs(operands) do
    floats[i] = values.to_float(ir, operand, width)
  end
  local float = recipe.floats(ir, table.unpack(floats))
  if not integer or float.type == "bool" then
    return of_node(width, integer and ir:op("select", all_integers, integer, float) or float)
  end
  local agrees = recipe.agrees and recipe.agrees(ir, DIGITS[float.type], table.unpack(integers)) or ir:boolean(false)
  return values.either(ir, width, float, all_integers, integer, agrees)
end

--- The same value in a type that its own has joined.
---@param ir luacuda.Ir
---@param value luacuda.Value
---@param to luacuda.Type
---@return luacuda.Value
function values.coerce(ir, value, to)
  if value.type == to or to == types.various then
    return value.type == to and value or values.VARIOUS
  elseif value.type.kind == "nil" then
    value = values.constant(ir, to.kind ~= "bool" and 0)
  end
  if to.kind == "complex" then
    return { type = to, values.to_parts(ir, value, to.width) }
  elseif to.kind == "either" then
    return { type = to, values.to_float(ir, value, to.width), values.as_integer(ir, value) }
  elseif to.kind == "float" then
    return { type = to, values.to_float(ir, value, to.width) }
  end
  return { type = to, table.unpack(value) }
end

---@param ir luacuda.Ir
---@param condition luacuda.Node
---@param if_true luacuda.Value
---@param if_false luacuda.Value
---@return luacuda.Value
function values.select(ir, condition, if_true, if_false)
  local chosen = { type = types.join(if_true.type, if_false.type) }
  if_true, if_false = values.coerce(ir, if_true, chosen.type), values.coerce(ir, if_false, chosen.type)
  for i, node in ipairs(if_true) do
    chosen[i] = ir:op("select", condition, node, if_false[i])
  end
  return chosen
end

---@param a luacuda.Value
---@param b luacuda.Value
---@return boolean
function values.are_same(a, b)
  if a.type ~= b.type or a.items ~= b.items then
    return false
  end
  for i, node in ipairs(a) do
    if node ~= b[i] then
      return false
    end
  end
  return true
end

return values
