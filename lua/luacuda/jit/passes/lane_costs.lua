--- Whether lanes can run a kernel, and whether they would gain.
local dtypes = require("luacuda.jit.ir.dtypes")

local lane_costs = {}

local MOST_NODES = 1500 -- lanes take the C compiler about three times as long
local MOST_PRIVATE_BYTES = 2048 -- each lane has them on the stack
local TURNS = 8 -- that a loop is guessed to take

--- Of what the kernel is made of. This comes before varying.lua.
---@param ir luacuda.Ir
---@param usage luacuda.Usage
---@param is_wanted boolean? whatever they cost
---@return string? obstacle
function lane_costs.obstacle(ir, usage, is_wanted)
  if not ir.loops then
    return "a goto jumps into a loop"
  elseif usage.private_bytes > MOST_PRIVATE_BYTES then
    return "its private arrays are large"
  elseif not is_wanted and #ir:find(function() return true end) + #ir.blocks > MOST_NODES then
    return "it is long"
  elseif usage.private_bytes > 0 and ir:find(function(node) return node.op == "phi" and node.type == "ptr" end)[1] then
    return "it chooses between arrays, and has private ones"
  elseif ir:find(function(node) return node.how and node.how:find("exchange") and node.block.loop end)[1] then
    return "it may wait for a lock that another lane holds"
  end
  return nil
end

---@param node luacuda.Node
---@return boolean
local function is_wide(node)
  return node.type == "i64" or node.type == "f64"
end

--- Whether a node's statement has a vector of 64-bit lanes.
---@param node luacuda.Node
---@return boolean
local function needs_wide_lanes(node)
  local op, first = node.op, node[1]
  if op == "allocate" or first.space == "private" and dtypes[first.detail].bytes == 8 then
    return op ~= "allocate"
  elseif node.step ~= false and not first.space or op == "index" and first.step == 1 and node[2].step == 0 then
    return false
  end
  local has_run = (op == "load" or op == "store") and node[2].step == (first.space and 0 or 1)
  for place, operand in ipairs(node) do
    if is_wide(operand) and not (has_run and place == 2) then
      return true
    end
  end
  return is_wide(node)
end

--- The bytes of the widest lane.
---@param ir luacuda.Ir
---@return integer
function lane_costs.widest(ir)
  return ir:find(needs_wide_lanes)[1] and 8 or 4
end

local SCALAR_COSTS = { map = 30, complex_map = 30, random = 20, atomic = 5, div = 4, sqrt = 5 }
local DIVISIONS = { idiv = true, mod = true, quotient = true, remainder = true }

--- An address that goes through memory in order as a loop turns, while its lanes lie far apart. One thread would
--- stream through a row, where lanes crowd the same cache sets.
---@param offset luacuda.Node
---@return boolean
local function crosses_rows(offset)
  local row = offset.op == "offset" and offset[1]
  return row and offset.block.loop ~= nil and offset[2].step == 0 and row.op == "offset" and row[2].step == 1
end

--- For one index, in about a scalar instruction's time.
---@param node luacuda.Node
---@param width integer
---@param is_portable boolean
---@return number in_lanes
---@return number alone
local function costs_of(node, width, is_portable)
  local op = node.op
  local alone = SCALAR_COSTS[op] or DIVISIONS[op] and 5 or 1
  if node.step ~= false then
    return alone / (2 * width), alone
  elseif op == "load" or op == "store" then
    local offset = node[2]
    if offset.step == 1 or offset.step == 0 and node[1].space == "private" then
      return 2 / width, alone
    end
    local by_hand = op == "store" or is_portable or dtypes[node.detail].bytes < 4
    return (by_hand and 3 or 1.5) * (crosses_rows(offset) and 3 or 1), alone
  elseif op == "atomic" or op == "complex_map" or node.type == "i64" and DIVISIONS[op] then
    return alone + 2, alone
  elseif is_portable and node[1] and node[1].type == "i64" and op ~= "random" then
    return alone + 1, alone -- SSE2 has few instructions for them
  end
  return 1.5 * alone / width, alone
end

--- This comes after varying.lua.
---@param ir luacuda.Ir
---@param width integer lanes in a vector
---@param is_portable boolean
---@param is_wanted boolean? whatever they cost
---@return string? drawback
function lane_costs.drawback(ir, width, is_portable, is_wanted)
  if ir:find(function(node) return node.type == "ptr" and node.step ~= 0 end)[1] then
    return "its indexes choose between arrays"
  end
  local in_lanes, alone = 0, 0
  ir:each(function(node)
    local turns = TURNS ^ (node.block.loop and node.block.loop.depth or 0)
    local own_in_lanes, own_alone = costs_of(node, width, is_portable)
    in_lanes, alone = in_lanes + turns * own_in_lanes, alone + turns * own_alone
  end)
  return in_lanes > alone and not is_wanted and "most of its work cannot be done on vectors" or nil
end

return lane_costs
