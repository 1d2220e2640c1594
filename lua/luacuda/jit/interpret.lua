--- Runs a kernel in the plain interpreter, and defines the functions that kernels call on `cu`.
local Block = require("luacuda.jit.block")
local check = require("luacuda.check")
local core = require("luacuda.core")
local guarded = require("luacuda.jit.guarded")

local cu = core.functions
local current = setmetatable({}, { __mode = "k" }) ---@type table<thread, luacuda.Thread> by coroutine

local interpret = { intrinsics = {} }
local intrinsics = interpret.intrinsics

---@return integer ...
function intrinsics.index()
  local thread = current[core.running()] or error("index: this works only inside a kernel made by cu.jit", 2)
  return table.unpack(thread.index)
end

---@param array any
---@param ... number an index for each dimension, and then the value
function intrinsics.atomic_add(array, ...)
  check.arguments("atomic_add", guarded.add, array, table.pack(...))
end

--- For the function `name`: the running thread of a block, or an error at that function's caller.
---@param name string
---@return luacuda.Thread
---@return luacuda.Block
local function in_block(name)
  local thread = current[core.running()]
  if not (thread and thread.block) then
    error(name .. ": this works only in a kernel launched with {grid = ..., block = ...}", 3)
  end
  return thread, thread.block
end

---@return integer ... x, y and z
function intrinsics.thread_index()
  return table.unpack(in_block("thread_index").position)
end

for name, field in pairs({ block_index = "position", block_size = "size", grid_size = "grid" }) do
  intrinsics[name] = function()
    local _, block = in_block(name)
    return table.unpack(block[field])
  end
end

---@param length integer
---@param dtype string
---@return table
function intrinsics.shared(length, dtype)
  local thread, block = in_block("shared")
  local array = check.arguments("shared", block.declare, block, thread, length, dtype)
  return array -- a tail call would lose the caller's line
end

function intrinsics.barrier()
  in_block("barrier")
  Block.wait()
end

--- A function that calls the kernel's, with its arrays guarded.
---@param fn function
---@param arguments table with `n`
---@return function
local function body_of(fn, arguments)
  for i = 1, arguments.n do
    arguments[i] = cu.is_array(arguments[i]) and guarded.new(arguments[i]) or arguments[i]
  end
  return function()
    fn(table.unpack(arguments, 1, arguments.n))
  end
end

--- For `{threads = space}`.
---@param fn function
---@param space integer[]
---@param arguments table with `n`
function interpret.run(fn, space, arguments)
  local body, routine = body_of(fn, arguments), core.running()
  local outer, index = current[routine], {}
  local _ <close> = setmetatable({}, { __close = function() current[routine] = outer end })
  current[routine] = { name = "the thread", index = index }
  local function visit(axis)
    if axis > #space then
      return body()
    end
    for i = 1, space[axis] do
      index[axis] = i
      visit(axis + 1)
    end
  end
  visit(1)
end

--- Calls `visit` with each {x, y, z} within `size`, x changing fastest.
---@param size integer[]
---@param visit fun(position: integer[])
local function each_position(size, visit)
  for z = 1, size[3] do
    for y = 1, size[2] do
      for x = 1, size[1] do
        visit({ x, y, z })
      end
    end
  end
end

--- As "3", or "{3, 2}" where there is a second dimension.
---@param position integer[]
---@param size integer[]
---@return string
local function position_text(position, size)
  local ndim = size[3] > 1 and 3 or size[2] > 1 and 2 or 1
  return (ndim > 1 and "{%s}" or "%s"):format(table.concat(position, ", ", 1, ndim))
end

---@param block luacuda.Block
---@param position integer[]
---@return luacuda.Thread
local function new_thread(block, position)
  local index = {}
  for axis = 1, 3 do
    index[axis] = (block.position[axis] - 1) * block.size[axis] + position[axis]
  end
  local name = ("thread %s of block %s"):format(position_text(position, block.size),
    position_text(block.position, block.grid))
  return { name = name, index = index, position = position, block = block, declared = {} }
end

--- For `{grid =, block =}`, each with three extents.
---@param fn function
---@param grid integer[]
---@param size integer[]
---@param arguments table with `n`
function interpret.run_grid(fn, grid, size, arguments)
  local body = body_of(fn, arguments)
  each_position(grid, function(block_position)
    local block, threads, routines = Block.new(block_position, size, grid), {}, {}
    each_position(size, function(position)
      local thread, routine = new_thread(block, position), coroutine.create(body)
      threads[#threads + 1], routines[#routines + 1], current[routine] = thread, routine, thread
    end)
    block:run(threads, routines)
  end)
end

return interpret
