--- An array as an interpreted kernel sees it: no index below 1, and stores that wrap.
local check = require("luacuda.check")
local core = require("luacuda.core")

local cu = core.functions

--- Is told of each access to an element. `element` is its indexes, as in "[2][3]".
---@alias luacuda.Watcher fun(element: string, access: "reads"|"writes"|"adds to", value: any)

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

--- cu.atomic_add, on a guarded array or a plain one.
---@param target any
---@param numbers table with `n`: an index for each dimension, and then the value
function guarded.add(target, numbers)
  local guard = getmetatable(target) == Guarded and target[GUARD] or { array = target, path = "" }
  check.array(guard.array, "argument 1")
  if numbers.n ~= guard.array.ndim + 1 then
    check.fail("want an array, an index for each dimension, and a number")
  end
  for i = 1, numbers.n do
    check.type(numbers[i], "argument " .. i + 1, "number")
  end
  for i = 1, numbers.n - 2 do
    guard = read(guard, numbers[i])[GUARD]
  end
  local row, index = guard.array:reshape(-1), numbers[numbers.n - 1] or 1
  local before = load_element(row, index)
  store_element(row, index, (before == true and 1 or before or 0) + numbers[numbers.n])
  if guard.watcher then
    guard.watcher(path_to(guard, index), "adds to")
  end
end

return guarded
