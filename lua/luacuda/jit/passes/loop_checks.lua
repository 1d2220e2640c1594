--- Takes index checks out of innermost loops. An index that is linear in the counter is in range throughout if it is
--- at the counter's two ends. That is tested once, before the loop. The back end then has a copy of the loop with no
--- such checks, and runs the loop as it is if the test fails, so an error comes just where it would have.
local flow = require("luacuda.jit.ir.flow")
local ops = require("luacuda.jit.ir.ops")

local MOST_NODES = 400 -- in a loop that is worth a copy
local LINEAR = { add = true, sub = true, mul = true }

--- A value at the counter's two ends. They are one node if it does not move.
---@alias luacuda.Ends luacuda.Node[]

---@class luacuda.LoopEnds
---@field ir luacuda.Ir
---@field loop luacuda.Loop
---@field ends table<luacuda.Node, luacuda.Ends>
---@field sound table<luacuda.Node, luacuda.Node> by node: a boolean, that nothing wraps on the way to it
local LoopEnds = {}
LoopEnds.__index = LoopEnds

---@param node luacuda.Node
---@return luacuda.Ends?
function LoopEnds:of(node)
  return self.ends[node] or not flow.contains(self.loop, node.block) and { node, node } or nil
end

--- Whether a value fits 32 bits at both ends, so that a sum or a product of two such cannot wrap.
---@param node luacuda.Node
---@return luacuda.Node
function LoopEnds:is_small(node)
  local ir = self.ir
  local small = self.sound[node] or ir:boolean(true)
  for _, value in ipairs(self:of(node) or {}) do
    small = ir:op("band", small, ir:op("lt", ir:integer(-(1 << 31)), value))
    small = ir:op("band", small, ir:op("lt", value, ir:integer(1 << 31)))
  end
  return small
end

--- Computes a node of the loop at both ends, if it is linear in the counter.
---@param node luacuda.Node
function LoopEnds:follow(node)
  local ir, left, right = self.ir, self:of(node[1]), self:of(node[2])
  if not (left and right) then
    return
  end
  local left_moves, right_moves = left[1] ~= left[2], right[1] ~= right[2]
  if not left_moves and not right_moves then
    local fixed = ir:op(node.op, left[1], right[1])
    self.ends[node] = { fixed, fixed }
  elseif not (node.op == "mul" and left_moves and right_moves) then
    self.ends[node] = { ir:op(node.op, left[1], right[1]), ir:op(node.op, left[2], right[2]) }
    self.sound[node] = ir:op("band", self:is_small(node[1]), self:is_small(node[2]))
  end
end

--- A boolean that says that a check passes throughout; nil if there is no telling.
---@param check luacuda.Node
---@return luacuda.Node?
function LoopEnds:passes(check)
  local ir, position, extent = self.ir, self:of(check[1]), self:of(check[2])
  if not position or not extent or extent[1] ~= extent[2] then
    return nil
  end
  local at_ends = ir:op("band", ir:op("ult", position[1], extent[1]), ir:op("ult", position[2], extent[1]))
  return ir:op("band", at_ends, self.sound[check[1]] or ir:boolean(true))
end

---@param ir luacuda.Ir
---@param loop luacuda.Loop
---@return luacuda.Node[]? nodes nil if one waits for other threads, which might be in the other copy
local function nodes_of(ir, loop)
  local nodes = {}
  for number = loop.header.number, loop.latch.number do
    for _, node in ipairs(ir.blocks[number].nodes) do
      if ops[node.op].waits then
        return nil
      end
      nodes[#nodes + 1] = node
    end
  end
  return nodes
end

---@param ir luacuda.Ir
---@param loop luacuda.Loop
---@param nodes luacuda.Node[]
local function test_before(ir, loop, nodes)
  local self = setmetatable({ ir = ir, loop = loop, ends = {}, sound = {} }, LoopEnds)
  local safe, covered = ir:boolean(true), {}
  ir:enter(loop.header.sources[1])
  for _, node in ipairs(nodes) do
    if node.op == "assume" and node[1].block == loop.header and not next(self.ends) then
      self.ends[node[1]] = { node[2], node[3] }
    elseif LINEAR[node.op] and node.type == "i64" then
      self:follow(node)
    elseif node.op == "index" and flow.dominates(node.block, loop.latch) then -- one under a condition may not hold
      local passes = self:passes(node)
      safe = passes and ir:op("band", safe, passes) or safe
      covered[#covered + 1] = passes and node
    end
  end
  for _, check in ipairs(covered) do
    check[3] = safe
  end
end

---@param ir luacuda.Ir
return function(ir)
  for _, loop in ipairs(ir.loops or {}) do
    local nodes = not loop.has_inner and nodes_of(ir, loop)
    if nodes and #nodes <= MOST_NODES then
      test_before(ir, loop, nodes)
    end
  end
end
