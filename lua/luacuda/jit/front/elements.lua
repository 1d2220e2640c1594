--- Loading and storing an element of any dtype, with astype's conversions.
local check = require("luacuda.check")
local dtypes = require("luacuda.jit.ir.dtypes")
local values = require("luacuda.jit.front.values")

local elements = {}

elements.PARTS = { complex64 = "float32", complex128 = "float64" }

--- Offsets in an array that is not huge. csrc/ops/jit/jit.h says which are.
elements.SMALL = { low = -(1 << 29), high = 1 << 29 }

--- Where an element is.
---@class luacuda.Address
---@field dtype string
---@field base luacuda.Node
---@field offset luacuda.Node

--- The addresses of a complex element's parts, or else its own.
---@param ir luacuda.Ir
---@param address luacuda.Address
---@return luacuda.Address[]
function elements.parts(ir, address)
  local part = elements.PARTS[address.dtype]
  if not part then
    return { address }
  end
  local real = ir:op("mul", address.offset, ir:integer(2))
  local imaginary = ir:op("add", real, ir:integer(1))
  return { { dtype = part, base = address.base, offset = real },
    { dtype = part, base = address.base, offset = imaginary } }
end

--- The value of an element, given what its parts hold.
---@param ir luacuda.Ir
---@param dtype string
---@param held luacuda.Node[]
---@return luacuda.Value
function elements.decode(ir, dtype, held)
  local node = held[1]
  if held[2] then
    return values.complex(node.type --[[@as luacuda.Width]], node, held[2])
  elseif dtype == "bool" then
    return values.bool(ir:op("ne", node, ir:integer(0)))
  elseif dtypes[dtype].is_half then
    return values.float("f32", ir:put({ op = "from_half", type = "f32", detail = dtype, node }))
  end
  return node.type == "i64" and values.int(node) or values.float(node.type --[[@as luacuda.Width]], node)
end

---@param ir luacuda.Ir
---@param address luacuda.Address
---@return luacuda.Value
function elements.load(ir, address)
  local held = {}
  for i, part in ipairs(elements.parts(ir, address)) do
    local element = dtypes[part.dtype]
    held[i] = ir:put({ op = "load", type = element.type, detail = part.dtype, bounds = element.range, part.base,
      part.offset })
  end
  return elements.decode(ir, address.dtype, held)
end

--- Towards zero; a float out of range stops at its end, and NaN gives 0.
---@param ir luacuda.Ir
---@param float luacuda.Node
---@param dtype string
---@return luacuda.Node
function elements.saturate(ir, float, dtype)
  local range = dtypes[dtype].range --[[@as luacuda.Range]]
  local low, high, top, whole = range.low, range.high, range.high + 0.0, ir:convert(float, "i64", range)
  if dtype == "uint64" then
    local half = ir:constant(float.type, 2 ^ 63)
    local upper = ir:op("bxor", ir:convert(ir:op("sub", float, half), "i64"), ir:integer(math.mininteger))
    low, high, top, whole = 0, -1, 2 ^ 64, ir:op("select", ir:op("lt", float, half), whole, upper)
  end
  local lowest = ir:op("select", ir:op("eq", float, float), ir:integer(low), ir:integer(0))
  local below_top = ir:op("select", ir:op("lt", ir:constant(float.type, low), float), whole, lowest)
  return ir:op("select", ir:op("le", ir:constant(float.type, top), float), ir:integer(high), below_top)
end

---@param ir luacuda.Ir
---@param value luacuda.Value any number
---@return luacuda.Node
function elements.is_nonzero(ir, value)
  local nonzero = ir:op("ne", value[1], ir:constant(value[1].type, 0))
  if value.type.kind == "complex" then
    return ir:op("bor", nonzero, ir:op("ne", value[2], ir:constant(value[2].type, 0)))
  end
  return nonzero
end

--- What an element of that dtype holds for a value: a node for each part. An integer's low bits are what count.
---@param ir luacuda.Ir
---@param dtype string
---@param value luacuda.Value?
---@return luacuda.Node[]
function elements.encode(ir, dtype, value)
  if value and value.type.kind == "bool" then
    value = values.int(ir:convert(value[1], "i64"))
  end
  value = values.number(value, true)
  local element = dtypes[elements.PARTS[dtype] or dtype]
  if elements.PARTS[dtype] then
    return { values.to_parts(ir, value, element.type --[[@as luacuda.Width]]) }
  elseif dtype == "bool" then
    return { ir:convert(elements.is_nonzero(ir, value), "i64") }
  elseif value.type.kind == "complex" then
    check.fail("an element of %s cannot hold a complex number (use .real or cu.abs)", dtype)
  elseif element.is_half then
    local float = value.type.kind == "float" and value[1] or values.to_float(ir, value, "f64")
    return { ir:put({ op = "to_half", type = "i64", detail = dtype, bounds = element.range, float }) }
  elseif element.type ~= "i64" then
    return { values.to_float(ir, value, element.type --[[@as luacuda.Width]]) }
  end
  local is_integer, integer = values.as_integer(ir, value)
  if is_integer.value then
    return { integer }
  end
  return { ir:op("select", is_integer, integer, elements.saturate(ir, value[1], dtype)) }
end

---@param ir luacuda.Ir
---@param address luacuda.Address
---@param value luacuda.Value
function elements.store(ir, address, value)
  local held = elements.encode(ir, address.dtype, value)
  for i, part in ipairs(elements.parts(ir, address)) do
    ir:put({ op = "store", type = "none", detail = part.dtype, part.base, part.offset, held[i] })
  end
end

return elements
