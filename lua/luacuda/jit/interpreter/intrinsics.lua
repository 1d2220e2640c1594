--- The functions of `cu` that exist only in kernels, as an interpreted one calls them.
local Block = require("luacuda.jit.interpreter.block")
local check = require("luacuda.check")
local core = require("luacuda.core")
local guarded = require("luacuda.jit.interpreter.guarded")

local cu = core.functions
local current = core.kernel_threads()

---@type table<string, function>
local intrinsics = {}

--- For the function `name`: the running thread, or an error at that function's caller.
---@param name string
---@return luacuda.Thread
local function in_kernel(name)
  return current[core.running()] or error(name .. ": this works only inside a kernel made by cu.jit", 3)
end

--- The same, for a thread of a block.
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

---@return integer ...
function intrinsics.index()
  return table.unpack(in_kernel("index").index)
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

for _, how in ipairs({ "add", "min", "max", "exchange", "compare_exchange" }) do
  intrinsics["atomic_" .. how] = function(array, ...)
    local old = check.arguments("atomic_" .. how, guarded.update, array, how, table.pack(...))
    return old -- a tail call would lose the caller's line
  end
end

---@param shape any
---@param dtype any
---@return luacuda.Array
local function allocate(shape, dtype)
  local array = check.core(cu.zeros, shape, { dtype = dtype == nil and "float64" or dtype })
  check.that(array.ndim > 0 and array.size > 0, "the shape", "one or more positive extents", shape)
  return array
end

---@param shape integer|integer[]
---@param dtype string?
---@return table
function intrinsics.shared(shape, dtype)
  local thread, block = in_block("shared")
  local array = check.arguments("shared", block.declare, block, thread, function() return allocate(shape, dtype) end)
  return array
end

---@param shape integer|integer[]
---@param dtype string?
---@return table
function intrinsics.private(shape, dtype)
  in_kernel("private")
  local array = check.arguments("private", allocate, shape, dtype)
  return guarded.new(array)
end

function intrinsics.barrier()
  in_block("barrier")
  Block.wait()
end

for _, how in ipairs({ "sum", "min", "max" }) do
  local name = "block_" .. how
  intrinsics[name] = function(x)
    in_block(name)
    local is_number = type(x) == "number" or how == "sum" and cu.is_complex(x)
    check.arguments(name, check.that, is_number, "argument 1", how == "sum" and "a number" or "a real number", x)
    local result = Block.wait(how, x)
    return result
  end
end

return intrinsics
