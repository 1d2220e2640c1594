--- What the functions of shapes share in reading their arguments.
local check = require("luacuda.check")

local arguments = {}

arguments.MOST_DIMENSIONS = 8

--- Reads a run of arrays, which a table of options may end.
---@param given table as from table.pack
---@param ... string the options' names
---@return luacuda.Array[]
---@return table options
function arguments.arrays_and_options(given, ...)
  local last = given[given.n]
  local has_options = given.n > 1 and (last == nil or type(last) == "table" and rawget(last, 1) == nil)
  local arrays = {}
  for i = 1, has_options and given.n - 1 or given.n do
    check.array(given[i], "array " .. i)
    arrays[i] = given[i]
  end
  return arrays, arguments.options(has_options and last or nil, ...)
end

--- A plain copy of a table of options, which no metamethod has had a part in.
---@param given any
---@param ... string the names that it may have
---@return table
function arguments.options(given, ...)
  local options = {}
  for name, value in next, check.options(given, ...) do
    options[name] = value
  end
  return options
end

--- An axis counted from the start.
---@param axis any
---@param array luacuda.Array
---@return integer
function arguments.axis(axis, array)
  local whole = type(axis) == "number" and math.tointeger(axis)
  check.that(whole, "an axis", "an integer", axis)
  local position = whole < 0 and whole + array.ndim + 1 or whole
  if position < 1 or position > array.ndim then
    check.fail("axis %d is out of range for shape %s", whole, arguments.shape_text(array))
  end
  return position --[[@as integer]]
end

---@param device string
---@param array luacuda.Array
function arguments.same_device(device, array)
  if array.device ~= device then
    check.fail("the operands are on two devices, %s and %s; move one with to_device", device, array.device)
  end
end

---@param array luacuda.Array
---@return string
function arguments.shape_text(array)
  return "{" .. table.concat(array.shape, ", ") .. "}"
end

return arguments
