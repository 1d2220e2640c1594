--- An array as an interpreted kernel sees it: no index below 1, and stores that wrap.
local check = require("luacuda.check")
local core = require("luacuda.core")

local cu = core.functions

--- Is told of each access to an element. `element` is its indexes, as in "[2][3]".
---@alias luacuda.Watcher fun(element: string, access: "reads"|"writes"|"atomically updates", value: any)

---@class luacuda.Guard
---@field array luacuda.Array
---@field watcher luacuda.Watcher?
---@field path string the indexes that led to this row

local Guarded, GUARD = {}, {}

local guarded = {}

---@param guard luacuda.Guard
---@return table
local function wrap(guard)
  return setmetatable({ [GUARD] = guard }, Guarded)
end

---@param array luacuda.Array
---@param watcher luacuda.Watcher?
---@return table
function guarded.new(array, watcher)
  return wrap({ array = array, watcher = watcher, path = "" })
end

--- For a metamethod: raises `operation`'s mistake at the kernel's line.
---@param operation function
---@param ... any
---@return any
local function at_kernel_line(operation, ...)
  local problem, result = check.attempt(operation, ...)
  return problem and error(problem, 3) or result
end

---@param array luacuda.Array
---@param index any
local function check_index(array, index)
  local extent = type(index) == "number" and check.core(core.metatable.__len, array)
  if extent and (index < 1 or index > extent) then
    check.fail("index %s is out of range (1 to %d)", index, extent)
  end
end

---@param array luacuda.Array
---@param key any
---@return any
local function load_element(array, key)
  check_index(array, key)
  return check.core(core.metatable.__index, array, key)
end

---@param array luacuda.Array
---@param key any
---@param value any
local function store_element(array, key, value)
  check_index(array, key)
  check.array(array, "the array")
  if array.dtype ~= "float64" and not (array.dtype == "int64" and math.type(value) == "integer") then
    value = check.core(cu.array, value, { device = array.device }) -- an array wraps where a number is refused
  end
  check.core(core.metatable.__newindex, array, key, value)
end

---@param guard luacuda.Guard
---@param index number
---@return string
local function path_to(guard, index)
  return guard.watcher and ("%s[%s]"):format(guard.path, math.tointeger(index) or index) or ""
end

---@param guard luacuda.Guard
---@param key any
---@return any
local function read(guard, key)
  local found = load_element(guard.array, key)
  if type(key) ~= "number" then -- a field: its views of a shared array are not watched
    return cu.is_array(found) and guarded.new(found) or found
  elseif cu.is_array(found) then
    return wrap({ array = found, watcher = guard.watcher, path = path_to(guard, key) })
  elseif guard.watcher then
    guard.watcher(path_to(guard, key), "reads")
  end
  return found
end

---@param guard luacuda.Guard
---@param key any
---@param value any
local function write(guard, key, value)
  store_element(guard.array, key, value)
  if guard.watcher then
    guard.watcher(path_to(guard, key), "writes", value)
  end
end

function Guarded:__index(key)
  return (at_kernel_line(read, self[GUARD], key))
end

function Guarded:__newindex(key, value)
  at_kernel_line(write, self[GUARD], key, value)
end

function Guarded:__len()
  return (at_kernel_line(check.core, core.metatable.__len, self[GUARD].array))
end

--- What each atomic makes of an element. All are arrays, so that they wrap, round and compare as the dtype does.
---@type table<string, fun(old: luacuda.Array, value: luacuda.Array, expected: luacuda.Array?): luacuda.Array>
local AFTER = {
  add = cu.add,
  min = cu.minimum,
  max = cu.maximum,
  exchange = function(_, value) return value end,
  compare_exchange = function(old, value, expected) return cu.where(cu.eq(old, expected), value, old) end,
}

--- An array of that one value.
---@param dtype string
---@param value any
---@return luacuda.Array
local function as_element(dtype, value)
  local element = cu.empty(1, { dtype = dtype })
  store_element(element, 1, value)
  return element
end

--- An atomic, on a guarded array or a plain one. Gives the old element.
---@param target any
---@param how string
---@param given table with `n`: an index for each dimension, any expected value, and then the value
---@return any
function guarded.update(target, how, given)
  local guard = getmetatable(target) == Guarded and target[GUARD] or { array = target, path = "" }
  check.array(guard.array, "argument 1")
  local ndim, dtype, compares = guard.array.ndim, guard.array.dtype, how == "compare_exchange"
  if given.n ~= ndim + (compares and 2 or 1) then
    check.fail("want an array, an index for each dimension, and %s", compares and "two numbers" or "a number")
  elseif how ~= "add" and dtype:find("complex") then
    check.fail("want a real array, got one of %s", dtype)
  end
  for i = 1, given.n do
    local is_value = i > ndim and (type(given[i]) == "boolean" or cu.is_complex(given[i]))
    check.that(is_value or type(given[i]) == "number", "argument " .. i + 1, "a number", given[i])
  end
  for axis = 1, ndim - 1 do
    guard = read(guard, given[axis])[GUARD]
  end
  local row, index = guard.array:reshape(-1), ndim > 0 and given[ndim] or 1
  local old = load_element(row, index)
  local operands = { as_element(dtype, old), as_element(dtype, given[given.n]) }
  operands[3] = compares and as_element(dtype, given[ndim + 1]) or nil
  store_element(row, index, AFTER[how](table.unpack(operands))[1])
  if guard.watcher then
    guard.watcher(path_to(guard, index), "atomically updates")
  end
  return old
end

return guarded
