--- The functions of `cu` that exist only in kernels: a thread's place, its memory, atomics, and what a block shares.
local access = require("luacuda.jit.front.access")
local check = require("luacuda.check")
local core = require("luacuda.core")
local dtypes = require("luacuda.jit.ir.dtypes")
local elements = require("luacuda.jit.front.elements")
local values = require("luacuda.jit.front.values")

local MOST_DIMENSIONS = 8
local BLOCK_DIGITS = 10 -- a block has at most 2^10 threads

---@type table<string, luacuda.Builtin>
local intrinsics = {}

---@param program luacuda.Program
---@return integer[] block
local function need_block(program)
  return program.form.block or check.fail("this needs a launch with {grid = ..., block = ...}")
end

--- For a function that gives x, y and z.
---@param along fun(program: luacuda.Program, axis: integer): luacuda.Node
---@return luacuda.Builtin
local function by_axis(along)
  return function(program)
    need_block(program)
    return values.int(along(program, 1)), values.int(along(program, 2)), values.int(along(program, 3))
  end
end

intrinsics.thread_index = by_axis(function(program, axis) return program:from_one(program:thread(axis)) end)
intrinsics.block_index = by_axis(function(program, axis) return program:from_one(program:block(axis)) end)
intrinsics.block_size = by_axis(function(program, axis) return program.ir:integer(program.form.block[axis]) end)
intrinsics.grid_size = by_axis(function(program, axis) return program:extent(axis) end)

function intrinsics.index(program)
  if program.is_fused then
    check.fail("a fused function has no index; use cu.jit")
  end
  local indexes = {}
  for axis = 1, program.form.rank do
    indexes[axis] = values.int(program:from_one(program:position(axis)))
  end
  return table.unpack(indexes)
end

--- The entries of a list that the kernel made or captured, or else a lone number.
---@param program luacuda.Program
---@param shape luacuda.Value?
---@return luacuda.Value[]
local function entries_of(program, shape)
  if not shape or type(shape.type.value) ~= "table" then
    return shape and shape.items or { values.number(shape) }
  end
  local entries = {}
  for i = 1, MOST_DIMENSIONS + 1 do
    local entry = program:capture(shape.type.value, i)
    if entry == values.NIL then
      break
    end
    entries[i] = entry
  end
  return entries
end

--- passes/sizes.lua settles its size.
---@param program luacuda.Program
---@param space "shared"|"private"
---@param shape luacuda.Value?
---@param named luacuda.Value? the dtype
---@return luacuda.Value
local function allocate(program, space, shape, named)
  local ir, entries = program.ir, entries_of(program, shape)
  if #entries < 1 or #entries > MOST_DIMENSIONS then
    check.fail("cu.%s's shape must have 1 to %d dimensions", space, MOST_DIMENSIONS)
  end
  local dtype = named and named.type.kind ~= "nil" and (named.type.value or false) or nil
  dtype = check.core(core.dtype_name, dtype == nil and "float64" or dtype)
  local extents, strides, stride = {}, {}, ir:integer(1)
  for axis = #entries, 1, -1 do
    extents[axis], strides[axis] = values.to_integer(ir, entries[axis]), stride
    stride = ir:op("mul", stride, extents[axis])
  end
  local part = elements.PARTS[dtype]
  local node = { op = "allocate", type = "ptr", detail = part or dtype, space = space, site = ir.site }
  table.move(extents, 1, #extents, 1, node)
  node[#node + 1] = part and ir:integer(2)
  return access.array(ir, { dtype = dtype }, ir:put(node), extents, strides)
end

function intrinsics.shared(program, shape, dtype)
  need_block(program)
  return allocate(program, "shared", shape, dtype)
end

function intrinsics.private(program, shape, dtype)
  local array = allocate(program, "private", shape, dtype)
  program.ir:op("clear", array[1])
  return array
end

function intrinsics.barrier(program)
  need_block(program)
  program.ir:put({ op = "barrier", type = "none", site = program.ir.site })
end

for _, how in ipairs({ "add", "min", "max", "exchange", "compare_exchange" }) do
  local numbers = how == "compare_exchange" and 2 or 1
  intrinsics["atomic_" .. how] = function(program, array, ...)
    local ir, given = program.ir, { ... }
    if not array or array.type.kind ~= "array" or #given ~= array.type.ndim + numbers then
      check.fail("cu.atomic_%s takes an array, an index for each dimension, and %s", how,
        numbers == 2 and "two numbers" or "a number")
    end
    local dtype = array.type.dtype --[[@as string]]
    if elements.PARTS[dtype] and how ~= "add" then
      check.fail("cu.atomic_%s takes a real array, got one of %s", how, dtype)
    end
    local address = access.address(program, array, { table.unpack(given, 1, #given - numbers) })
    local held, old = elements.encode(ir, dtype, given[#given]), {}
    local expected = numbers == 2 and elements.encode(ir, dtype, given[#given - 1])[1] or nil
    for i, part in ipairs(elements.parts(ir, address)) do
      local element = dtypes[part.dtype]
      old[i] = ir:put({ op = "atomic", type = element.type, detail = part.dtype, how = how, bounds = element.range,
        part.base, part.offset, held[i], expected })
    end
    return elements.decode(ir, dtype, old)
  end
end

for _, how in ipairs({ "sum", "min", "max" }) do
  intrinsics["block_" .. how] = function(program, x)
    need_block(program)
    local ir, result = program.ir, { type = values.number(x, how == "sum").type }
    local function reduce(node, way)
      local stays = not result[1] -- it is a barrier too
      return ir:put({ op = "reduce", type = node.type, detail = way or how, site = ir.site, stays = stays, node })
    end
    result[1] = reduce(x[1])
    if result.type.kind == "complex" then
      result[2] = reduce(x[2])
    elseif result.type.kind == "either" then -- an integer if every thread's is
      local all_integers = ir:op("ne", reduce(ir:convert(x[2], "i64"), "min"), ir:integer(0))
      local agrees = values.is_short(ir, x[3], values.DIGITS[x[1].type] - BLOCK_DIGITS)
      return values.either(ir, x.type.width, result[1], all_integers, reduce(x[3]), agrees)
    end
    return result
  end
end

return intrinsics
