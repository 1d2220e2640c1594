--- cu.fuse: a function of numbers, applied over broadcast arrays in one pass.
local Program = require("luacuda.jit.program")
local Variants = require("luacuda.jit.variants")
local access = require("luacuda.jit.access")
local check = require("luacuda.check")
local core = require("luacuda.core")
local runtime = require("luacuda.jit.runtime")
local types = require("luacuda.jit.types")

local cu = core.functions
local DTYPES = { int = "int64", weak = "float64", f32 = "float32", f64 = "float64", bool = "bool" }

--- The address of input `number`'s element at the current place.
---@param number integer
---@param ndim integer? nil when all are contiguous
---@return string
local function address(number, ndim)
  local text = ("c->input%d.p"):format(number) .. (ndim and "" or " + place")
  for axis = 0, (ndim or 0) - 1 do
    text = ("%s + (c->index[%d] - 1) * c->input%d.s[%d]"):format(text, axis, number, axis)
  end
  return "(" .. text .. ")"
end

--- Float32 arithmetic on 16-bit floats of one dtype goes back to that dtype.
---@param of luacuda.Type
---@param operands any[]
---@return string
local function result_dtype(of, operands)
  local dtype
  for _, operand in ipairs(of.kind == "f32" and operands or {}) do
    if cu.is_array(operand) and operand.dtype:find("float") then
      dtype = (not dtype or dtype == operand.dtype) and operand.dtype or "float32"
    end
  end
  return dtype ~= "float64" and dtype or DTYPES[of.kind]
end

---@param variants luacuda.Variants
---@param operands table
---@param device string
---@param ndim integer?
---@return luacuda.Variant
local function translate(variants, operands, device, ndim)
  local program, values, declare, load = Program.new({ checked = variants.checked }), {}, {}, {}
  for i = 1, operands.n do
    values[i] = program:add_input(operands[i])
    local dtype = values[i].type.dtype
    if dtype then
      declare[#declare + 1] = ("lc_%s held%d[%d];"):format(dtype, i, runtime.DENSE_SHARE)
      load[#load + 1] = ("held%d[turn] = *%s;"):format(i, address(i))
      values[i] = access.load(dtype, ndim and address(i, ndim) or ("(held%d + turn)"):format(i))
    end
  end
  local results, body = program:call(variants.fn, values)
  local result = results[1]
  if #results ~= 1 or not DTYPES[result.type.kind] or result.type.unset then
    check.fail("the function must return one number or boolean on every path, not %s",
      #results == 1 and not result.type.unset and types.describe(result.type) or "nothing or several")
  end
  local dtype, out = result_dtype(result.type, { table.unpack(operands, 1, operands.n) }), #program.inputs + 1
  program.inputs[out], program.written[out] = program:array_type("array", dtype, ndim or 1, out), true
  body = ("%s *%s = %s;"):format(body, address(out, ndim), access.stored(dtype, result))
  local entry = (ndim and runtime.ENTRIES or runtime.DENSE)[device == "cpu" and "cpu" or "gpu"]
    :gsub("%$(%a+)", { body = body, declare = table.concat(declare, " "), load = table.concat(load, " ") })
  local variant = program:variant(device, ndim or 1, entry, ndim and 1 or runtime.DENSE_SHARE)
  variant.dtype = dtype
  return variant
end

--- The shape that the arrays broadcast to, and whether all have it and are contiguous.
---@param operands table
---@return integer[]
---@return boolean
local function common_shape(operands)
  local reversed, shape, dense, size = {}, {}, true, 1
  for _, operand in ipairs(operands) do
    local own = cu.is_array(operand) and operand.shape or {}
    for back = 1, #own do
      reversed[back] = (reversed[back] or 1) == 1 and own[#own + 1 - back] or reversed[back]
    end
  end
  for axis = 1, #reversed do
    shape[axis], size = reversed[#reversed + 1 - axis], size * reversed[#reversed + 1 - axis]
  end
  for i = 1, operands.n do
    if cu.is_array(operands[i]) then
      operands[i] = check.core(cu.broadcast_to, operands[i], shape)
      dense = dense and operands[i].contiguous
    end
  end
  return shape, dense
end

---@param variants luacuda.Variants
---@param given table
---@return luacuda.Array
local function apply(variants, given)
  local count = variants.parameters
  local has_options = given.n == count + 1 and type(given[given.n]) == "table"
  local out = has_options and check.options(given[given.n], "out").out or nil
  local operands = table.pack(table.unpack(given, 1, has_options and count or given.n))
  local _, device = variants:describe(operands)
  local shape, dense = common_shape(operands)
  if out ~= nil then
    check.array(out, "out")
  end
  local direct = out and (out.contiguous or not dense)
  for i = 1, count do
    if cu.is_array(operands[i]) then
      direct = direct and (given[i] == out or not core.overlap(given[i], out --[[@as luacuda.Array]]))
      operands[i] = dense and operands[i]:reshape(-1) or operands[i]
    end
  end
  device = device or out and out.device or "cpu"
  local ndim = not dense and #shape or nil
  local key = device .. variants:describe(operands, ndim)
  local variant, total = variants:find(key, operands, translate, device, ndim)
  out = out and check.core(cu.empty, shape, { dtype = variant.dtype, device = device, out = out })
  local target = direct and out or check.core(cu.empty, shape, { dtype = variant.dtype, device = device })
  operands[total + 1] = dense and target:reshape(-1) or target
  variants:launch(variant, dense and target.size or shape, table.unpack(operands, 1, total + 1))
  return out and not direct and out:assign(target) or target
end

---@param fn function
---@param options { check: boolean?, fma: boolean? }?
---@return fun(...): luacuda.Array
return function(fn, options)
  local variants = check.arguments("fuse", Variants.new, fn, options)
  return function(...)
    local result = check.arguments("fuse", apply, variants, table.pack(...))
    return result -- a tail call would lose the caller's line
  end
end
