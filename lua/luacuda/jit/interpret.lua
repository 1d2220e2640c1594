--- Runs a kernel in the plain interpreter, and defines the functions that kernels call on `cu`.
local check = require("luacuda.check")
local core = require("luacuda.core")

local cu = core.functions
local current = setmetatable({}, { __mode = "k" }) ---@type table<thread, integer[]> the index, by coroutine

local interpret = { intrinsics = {} }

--- An array as a kernel sees it: no index below 1, and stores that wrap.
local Guarded, ARRAY = {}, {}

---@param array luacuda.Array
---@return table
local function guard(array)
  return setmetatable({ [ARRAY] = array }, Guarded)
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

function Guarded:__index(key)
  local found = at_kernel_line(load_element, self[ARRAY], key)
  return cu.is_array(found) and guard(found) or found
end

function Guarded:__newindex(key, value)
  at_kernel_line(store_element, self[ARRAY], key, value)
end

function Guarded:__len()
  return (at_kernel_line(check.core, core.metatable.__len, self[ARRAY]))
end

---@return integer ...
function interpret.intrinsics.index()
  return table.unpack(current[core.running()] or error("index: this works only inside a kernel made by cu.jit", 2))
end

---@param array any
---@param numbers table with `n`
local function add_to_element(array, numbers)
  array = getmetatable(array) == Guarded and array[ARRAY] or array
  check.array(array, "argument 1")
  if numbers.n ~= array.ndim + 1 then
    check.fail("want an array, an index for each dimension, and a number")
  end
  for i = 1, numbers.n do
    check.type(numbers[i], "argument " .. i + 1, "number")
  end
  for i = 1, numbers.n - 2 do
    array = load_element(array, numbers[i])
  end
  local index = numbers[numbers.n - 1] or 1
  array = array:reshape(-1)
  local before = load_element(array, index)
  store_element(array, index, (before == true and 1 or before or 0) + numbers[numbers.n])
end

---@param array any
---@param ... number an index for each dimension, and then the value
function interpret.intrinsics.atomic_add(array, ...)
  check.arguments("atomic_add", add_to_element, array, table.pack(...))
end

for name in ("thread_index block_index block_size grid_size shared barrier"):gmatch("%S+") do
  interpret.intrinsics[name] = function()
    error(name .. ": this works only in a kernel launched on a GPU with {grid = ..., block = ...}", 2)
  end
end

---@param fn function
---@param space integer[]
---@param arguments table with `n`
function interpret.run(fn, space, arguments)
  for i = 1, arguments.n do
    arguments[i] = cu.is_array(arguments[i]) and guard(arguments[i]) or arguments[i]
  end
  local thread = core.running()
  local outer, index = current[thread], {}
  local _ <close> = setmetatable({}, { __close = function() current[thread] = outer end })
  current[thread] = index
  local function visit(axis)
    if axis > #space then
      return fn(table.unpack(arguments, 1, arguments.n))
    end
    for i = 1, space[axis] do
      index[axis] = i
      visit(axis + 1)
    end
  end
  visit(1)
end

return interpret
