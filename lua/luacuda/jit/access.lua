--- Reading and writing `a[i]`, `a.shape` and captured tables' fields, as C.
local check = require("luacuda.check")
local operators = require("luacuda.jit.operators")
local types = require("luacuda.jit.types")

local value = operators.value

local access = {}

---@param program luacuda.Program
---@param index luacuda.Value
---@param extent string
---@param site string
---@return string position from 0
local function position(program, index, extent, site)
  local whole = operators.integer(index, site)
  return program.checked and ("lc_check(c, %s, %s, %s)"):format(whole, extent, site) or ("(%s - 1)"):format(whole)
end

--- The address of the element that one index an axis names.
---@param program luacuda.Program
---@param array luacuda.Value
---@param indexes luacuda.Value[]
---@param site string
---@return string
function access.address(program, array, indexes, site)
  local address = array.text .. ".p"
  for axis, index in ipairs(indexes) do
    local extent = ("%s.n[%d]"):format(array.text, axis - 1)
    address = ("%s + %s * %s.s[%d]"):format(address, position(program, index, extent, site), array.text, axis - 1)
  end
  return "(" .. address .. ")"
end

---@param dtype string
---@param address string
---@return luacuda.Value
function access.load(dtype, address)
  return value(types.of_element(dtype), "lc_load_%s(*%s)", dtype, address)
end

--- The bits that an element of `dtype` holds for a value.
---@param dtype string
---@param given luacuda.Value
---@return string
function access.stored(dtype, given)
  local is_whole = given.type.kind == "bool" or operators.number(given).type.kind == "int"
  return ("lc_%s_as_%s(%s)"):format(is_whole and "whole" or "real", dtype, given.text)
end

---@param program luacuda.Program
---@param array luacuda.Value
---@param name string
---@return luacuda.Value
local function field(program, array, name)
  local of, extents = array.type, { "(int64_t)1" }
  for axis = 1, of.ndim do
    extents[axis + 1] = ("%s.n[%d]"):format(array.text, axis - 1)
  end
  return name == "shape" and { type = program:array_type("shape", of.dtype, of.ndim), text = array.text }
    or name == "ndim" and operators.constant(of.ndim)
    or name == "dtype" and operators.constant(of.dtype)
    or name == "size" and value(types.int, "%s", table.concat(extents, " * "))
    or check.fail("in a kernel an array has only shape, ndim, size and dtype, not '%s'; write a[i][j]", name)
end

---@param program luacuda.Program
---@param object luacuda.Value
---@param key luacuda.Value
---@param site string
---@return luacuda.Value
function access.get(program, object, key, site)
  local of = object.type
  if of.kind == "static" and type(of.value) == "table" then
    return key.type.value ~= nil and program:capture(of.value, key.type.value)
      or check.fail("a Lua table can only be read with a constant key; make it an array with cu.array")
  elseif of.kind == "array" and type(key.type.value) == "string" then
    return field(program, object, key.type.value)
  elseif (of.ndim or 0) == 0 then
    check.fail("cannot index %s", of.ndim and "a 0-d array; pass a:reshape(1)" or types.describe(of))
  elseif of.kind == "shape" then
    return value(types.int, "%s.n[%s]", object.text, position(program, key, tostring(of.ndim), site))
  end
  local address = access.address(program, object, { key }, site)
  if of.ndim == 1 then
    return access.load(of.dtype, address)
  end
  local row = program:array_type("array", of.dtype, of.ndim - 1, of.root)
  return value(row, "make_%s(%s, %s.n + 1, %s.s + 1)", types.in_c(row), address, object.text, object.text)
end

---@param program luacuda.Program
---@param object luacuda.Value
---@param key luacuda.Value
---@param given luacuda.Value
---@param site string
---@return string statement
function access.put(program, object, key, given, site)
  local of = object.type
  if of.kind ~= "array" or of.ndim ~= 1 then
    check.fail(of.kind == "array" and "only an element can be assigned; give an index for each dimension"
      or "a kernel can assign only to its locals and to arrays' elements")
  end
  program.written[of.root] = true
  return ("*%s = %s;"):format(access.address(program, object, { key }, site), access.stored(of.dtype, given))
end

return access
