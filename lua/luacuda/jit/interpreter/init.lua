--- Runs a kernel in the plain interpreter.
local Block = require("luacuda.jit.interpreter.block")
local core = require("luacuda.core")
local guarded = require("luacuda.jit.interpreter.guarded")
local random = require("luacuda.jit.interpreter.random")

local cu = core.functions
local current = core.kernel_threads()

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

---@param body function
---@param space integer[]
local function run_space(body, space)
  local routine, index = core.running(), {}
  local outer = current[routine]
  local _ <close> = setmetatable({}, { __close = function() current[routine] = outer end })
  local thread = { name = "the thread", index = index, draw = {}, place = -1, turns = 0 }
  current[routine] = thread
  local function visit(axis)
    if axis > #space then
      thread.place, thread.turns = thread.place + 1, 0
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
---@param draw luacuda.RandomDraw
---@return luacuda.Thread
local function new_thread(block, position, draw)
  local index, place = {}, 0
  for axis = 3, 1, -1 do
    index[axis] = (block.position[axis] - 1) * block.size[axis] + position[axis]
    place = place * block.grid[axis] * block.size[axis] + index[axis] - 1
  end
  local name = ("thread %s of block %s"):format(position_text(position, block.size),
    position_text(block.position, block.grid))
  return { name = name, index = index, position = position, block = block, declared = {}, draw = draw, place = place,
    turns = 0 }
end

---@param body function
---@param grid integer[]
---@param size integer[]
local function run_grid(body, grid, size)
  local draw = {}
  each_position(grid, function(block_position)
    local block, threads, routines = Block.new(block_position, size, grid), {}, {}
    each_position(size, function(position)
      local thread, routine = new_thread(block, position, draw), coroutine.create(body)
      threads[#threads + 1], routines[#routines + 1], current[routine] = thread, routine, thread
    end)
    block:run(threads, routines)
  end)
end

---@param fn function
---@param form luacuda.Form
---@param arguments table with `n`
return function(fn, form, arguments)
  local body = body_of(fn, arguments)
  local _ <close> = random.replace(fn)
  if form.block then
    run_grid(body, form.extents, form.block)
  else
    run_space(body, form.extents)
  end
end
