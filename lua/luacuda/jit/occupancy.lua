--- The share of a multiprocessor's threads that a kernel's blocks can fill.
local core = require("luacuda.core")

local WARP = 32

--- Of sm_90, which is what kernels are compiled for where there is no GPU.
local MOST_WARPS, MOST_BLOCKS, SCHEDULERS = 64, 32, 4
local REGISTERS_A_SCHEDULER, REGISTER_UNIT = 16384, 256
local SHARED_BYTES, SHARED_UNIT, SHARED_RESERVED = 228 * 1024, 128, 1024

---@param count integer
---@param unit integer
---@return integer
local function round_up(count, unit)
  return (count + unit - 1) // unit * unit
end

---@param kernel luacuda.Kernel
---@param threads integer in a block
---@return number
local function without_gpu(kernel, threads)
  local warps = round_up(threads, WARP) // WARP
  local registers_a_warp = round_up(math.max(kernel.registers, 1) * WARP, REGISTER_UNIT)
  local by_registers = REGISTERS_A_SCHEDULER // registers_a_warp * SCHEDULERS // warps
  local by_shared = SHARED_BYTES // round_up(kernel.shared + SHARED_RESERVED, SHARED_UNIT)
  return math.min(MOST_BLOCKS, MOST_WARPS // warps, by_registers, by_shared) * warps / MOST_WARPS
end

---@param kernel luacuda.Kernel
---@param threads integer in a block
---@return number
return function(kernel, threads)
  return core.occupancy(kernel, threads) or without_gpu(kernel, threads)
end
