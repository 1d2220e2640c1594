--- Arithmetic on complex numbers. What is more than a line is left to the arrays' own functions.
local values = require("luacuda.jit.front.values")

local complex = {}

---@param operands luacuda.Value[]
---@return boolean
function complex.is_among(operands)
  for _, operand in ipairs(operands) do
    if operand.type.kind == "complex" then
      return true
    end
  end
  return false
end

--- Each takes the operands' parts in turn, and gives a boolean, a real number or two parts.
---@type table<string, fun(ir: luacuda.Ir, ...: luacuda.Node): luacuda.Node, luacuda.Node?>
local ROWS = {}

function ROWS.ADD(ir, a, b, c, d)
  return ir:op("add", a, c), ir:op("add", b, d)
end

function ROWS.SUB(ir, a, b, c, d)
  return ir:op("sub", a, c), ir:op("sub", b, d)
end

function ROWS.MUL(ir, a, b, c, d)
  local real = ir:op("sub", ir:op("mul", a, c), ir:op("mul", b, d))
  return real, ir:op("add", ir:op("mul", a, d), ir:op("mul", b, c))
end

function ROWS.NEG(ir, a, b)
  return ir:op("neg", a), ir:op("neg", b)
end

function ROWS.CONJ(ir, a, b)
  return a, ir:op("neg", b)
end

function ROWS.ROUND(ir, a, b)
  return ir:op("rint", a), ir:op("rint", b)
end

function ROWS.EQ(ir, a, b, c, d)
  return ir:op("band", ir:op("eq", a, c), ir:op("eq", b, d))
end

function ROWS.NE(ir, ...)
  return ir:negation(ROWS.EQ(ir, ...))
end

function ROWS.ISNAN(ir, a, b)
  return ROWS.NE(ir, a, b, a, b)
end

function ROWS.ISFINITE(ir, a, b)
  local infinity = ir:constant(a.type, math.huge)
  return ir:op("band", ir:op("lt", ir:op("abs", a), infinity), ir:op("lt", ir:op("abs", b), infinity))
end

function ROWS.ISINF(ir, a, b)
  local infinity = ir:constant(a.type, math.huge)
  return ir:op("bor", ir:op("eq", ir:op("abs", a), infinity), ir:op("eq", ir:op("abs", b), infinity))
end

function ROWS.ANGLE(ir, a, b)
  return ir:convert(ir:map("ATAN2", ir:convert(b, "f64"), ir:convert(a, "f64")), a.type)
end

---@param ir luacuda.Ir
---@param row string
---@param parts luacuda.Node[]
---@return luacuda.Node
---@return luacuda.Node?
local function by_table(ir, row, parts)
  local of, how = parts[1].type, row == "ABS" and "part" or "pair"
  local real = ir:put({ op = "complex_map", type = of, detail = row, how = how, table.unpack(parts) })
  return real, how == "pair" and ir:op("imaginary", real) or nil
end

function ROWS.POW(ir, a, b, c, d)
  local real, imaginary = by_table(ir, "POW", { a, b, c, d })
  local squares = ROWS.EQ(ir, c, d, ir:constant(c.type, 2), ir:constant(c.type, 0))
  local square_real, square_imaginary = ROWS.MUL(ir, a, b, a, b)
  return ir:op("select", squares, square_real, real), ir:op("select", squares, square_imaginary, imaginary)
end

--- A row of the elementwise table that takes complex numbers.
---@param ir luacuda.Ir
---@param row string
---@param operands luacuda.Value[]
---@return luacuda.Value
function complex.apply(ir, row, operands)
  local width, parts = values.width(operands), {}
  for i, operand in ipairs(operands) do
    parts[2 * i - 1], parts[2 * i] = values.to_parts(ir, values.number(operand, true), width)
  end
  local first, second
  if ROWS[row] then
    first, second = ROWS[row](ir, table.unpack(parts))
  else
    first, second = by_table(ir, row, parts)
  end
  return second and values.complex(width, first, second) or first.type == "bool" and values.bool(first)
    or values.float(width, first)
end

return complex
