--- Indexing: arrays' rows, elements and fields, shapes, complex numbers' parts, and captured tables.
local check = require("luacuda.check")
local elements = require("luacuda.jit.front.elements")
local types = require("luacuda.jit.front.types")
local values = require("luacuda.jit.front.values")

local access = {}

local FIRST_EXTENT = 3 -- among an array's nodes

---@param ir luacuda.Ir
---@param model { dtype: string, is_huge: boolean? }
---@param base luacuda.Node
---@param extents luacuda.Node[]
---@param strides luacuda.Node[]
---@return luacuda.Value
function access.array(ir, model, base, extents, strides)
  local of = types.make({ kind = "array", dtype = model.dtype, ndim = #extents, is_huge = model.is_huge or nil })
  local array = { type = of, base, ir:integer(0), table.unpack(extents) }
  return table.move(strides, 1, #strides, #array + 1, array)
end

--- From 0.
---@param program luacuda.Program
---@param index luacuda.Value
---@param extent luacuda.Node
---@return luacuda.Node
local function position_of(program, index, extent)
  local ir = program.ir
  local position = ir:op("add", values.to_integer(ir, index), ir:integer(-1))
  if program.checked then
    ir:put({ op = "index", type = "none", site = ir.site, position, extent })
  end
  return position
end

--- The array less its first axis, at a position along that.
---@param ir luacuda.Ir
---@param array luacuda.Value
---@param position luacuda.Node
---@return luacuda.Value
function access.row(ir, array, position)
  local of = array.type
  local first_stride = FIRST_EXTENT + of.ndim
  local extents = { table.unpack(array, FIRST_EXTENT + 1, first_stride - 1) }
  local row = access.array(ir, of, array[1], extents, { table.unpack(array, first_stride + 1) })
  local bounds = not of.is_huge and elements.SMALL or nil
  row[2] = ir:put({ op = "offset", type = "i64", bounds = bounds, array[2], position, array[first_stride] })
  return row
end

--- Of the element that one index an axis names.
---@param program luacuda.Program
---@param array luacuda.Value
---@param indexes luacuda.Value[]
---@return luacuda.Address
function access.address(program, array, indexes)
  for _, index in ipairs(indexes) do
    array = access.row(program.ir, array, position_of(program, index, array[FIRST_EXTENT]))
  end
  return { dtype = array.type.dtype, base = array[1], offset = array[2] }
end

---@param ir luacuda.Ir
---@param array luacuda.Value
---@param name string
---@return luacuda.Value
local function field(ir, array, name)
  local of = array.type
  local shape = { table.unpack(array, FIRST_EXTENT, FIRST_EXTENT + of.ndim - 1) }
  if name == "shape" then
    shape.type = types.make({ kind = "shape", ndim = of.ndim })
    return shape
  elseif name == "size" then
    local size = ir:integer(1)
    for _, extent in ipairs(shape) do
      size = ir:op("mul", size, extent)
    end
    return values.int(size)
  elseif name ~= "ndim" and name ~= "dtype" then
    check.fail("in a kernel an array has only shape, ndim, size and dtype, not '%s'; write a[i][j]", name)
  end
  return values.constant(ir, of[name])
end

---@param program luacuda.Program
---@param shape luacuda.Value
---@param index luacuda.Value
---@return luacuda.Value
local function extent_of(program, shape, index)
  local ir = program.ir
  local position, extent = position_of(program, index, ir:integer(#shape)), shape[1]
  for axis = 2, #shape do
    extent = ir:op("select", ir:op("eq", position, ir:integer(axis - 1)), shape[axis], extent)
  end
  return values.int(extent)
end

---@param program luacuda.Program
---@param object luacuda.Value
---@param key luacuda.Value
---@return luacuda.Value
function access.get(program, object, key)
  local ir, of, known = program.ir, object.type, values.known(key)
  if of.kind == "static" and type(of.value) == "table" then
    return known ~= nil and program:capture(of.value, known)
      or check.fail("a Lua table can only be read with a constant key; make it an array with cu.array")
  elseif of.kind == "complex" and (known == "real" or known == "imag") then
    return values.float(of.width, object[known == "real" and 1 or 2])
  elseif of.kind == "array" and type(known) == "string" then
    return field(ir, object, known)
  elseif (of.ndim or 0) == 0 then
    check.fail("cannot index %s", of.ndim and "a 0-d array; pass a:reshape(1)" or types.describe(of))
  elseif of.kind == "shape" then
    return extent_of(program, object, key)
  elseif of.ndim == 1 then
    return elements.load(ir, access.address(program, object, { key }))
  end
  return access.row(ir, object, position_of(program, key, object[FIRST_EXTENT]))
end

---@param program luacuda.Program
---@param object luacuda.Value
---@param key luacuda.Value
---@param given luacuda.Value
function access.put(program, object, key, given)
  local of = object.type
  if of.kind == "array" and of.ndim ~= 1 then
    check.fail("only an element can be assigned; give an index for each dimension")
  elseif of.kind ~= "array" then
    check.fail("a kernel can assign only to its locals and to arrays' elements, not to %s", types.describe(of))
  end
  elements.store(program.ir, access.address(program, object, { key }), given)
end

---@param ir luacuda.Ir
---@param object luacuda.Value
---@return luacuda.Value
function access.length(ir, object)
  local of = object.type
  if (of.ndim or 0) == 0 then
    check.fail("# takes an array with a dimension, got %s", types.describe(of))
  end
  return values.int(of.kind == "shape" and ir:integer(of.ndim) or object[FIRST_EXTENT])
end

return access
