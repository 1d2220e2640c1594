--- Runs a kernel in the plain interpreter, and defines the functions that kernels call on `cu`.
local core = require("luacuda.core")

local cu = core.functions
local current ---@type integer[]?

local interpret = { intrinsics = {} }

--- An array as a kernel sees it: no index below 1, and stores that wrap.
local Guarded, ARRAY = {}, {}

---@param array luacuda.Array
---@return table
local function guard(array)
  return setmetatable({ [ARRAY] = array }, Guarded)
end

---@param array luacuda.Array
---@param index any
local function check_index(array, index)
  if type(index) == "number" and (index < 1 or index > #array) then
    error(("index %s is out of range (1 to %d)"):format(index, #array), 3)
  end
end

function Guarded:__index(key)
  check_index(self[ARRAY], key)
  local found = self[ARRAY][key]
  return cu.is_array(found) and guard(found) or found
end

function Guarded:__newindex(key, value)
  local array = self[ARRAY]
  check_index(array, key)
  array[key] = (array.dtype == "float64" or array.dtype == "int64" and math.type(value) == "integer") and value
    or cu.array(value, { device = array.device })
end

function Guarded:__len()
  return #self[ARRAY]
end

---@return integer ...
function interpret.intrinsics.index()
  return table.unpack(current or error("index: this works only inside a kernel made by cu.jit", 2))
end

---@param array any
---@param ... number an index for each dimension, and then the value
function interpret.intrinsics.atomic_add(array, ...)
  local rest = table.pack(...)
  array = cu.is_array(array) and guard(array) or array
  if getmetatable(array) ~= Guarded or rest.n ~= array.ndim + 1 then
    error("atomic_add: want an array, an index for each dimension, and a number", 2)
  elseif rest.n == 1 then
    array, rest = guard(array[ARRAY]:reshape(1)), { 1, rest[1], n = 2 }
  end
  for i = 1, rest.n - 2 do
    array = array[rest[i]]
  end
  array[rest[rest.n - 1]] = array[rest[rest.n - 1]] + rest[rest.n]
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
  local outer, index = current, {}
  local _ <close> = setmetatable({}, { __close = function() current = outer end })
  current = index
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
