--- What branches, checks and loops have shown about integers. A fact holds in the blocks that its own dominates.
local flow = require("luacuda.jit.ir.flow")
local intervals = require("luacuda.jit.passes.intervals")

-- These keep a question's cost bounded. Only speed depends on them.
local MOST_CONSULTED, DEEPEST = 8, 2

---@class luacuda.Facts
---@field block luacuda.IrBlock where questions are asked and facts are learnt
---@field private ranges table<luacuda.Node, { block: luacuda.IrBlock, range: luacuda.Range }[]>
---@field private limits table<luacuda.Node, { block: luacuda.IrBlock, limit: luacuda.Node, plus: integer }[]>
local Facts = {}
Facts.__index = Facts

---@param block luacuda.IrBlock
---@return luacuda.Facts
function Facts.new(block)
  return setmetatable({ block = block, ranges = {}, limits = {} }, Facts)
end

--- Wherever it is used.
---@param node luacuda.Node
---@return luacuda.Range
function Facts.own_range(node)
  if node.op == "constant" then
    return intervals.new(node.value, node.value)
  end
  return node.range or node.bounds or intervals.ALL
end

--- A node as another plus a constant, with no wrapping.
---@param node luacuda.Node
---@return luacuda.Node
---@return integer
local function split(node)
  local constant = node.op == "add" and node.exact and node[2].value
  if constant and constant > -(1 << 32) and constant < 1 << 32 then
    return node[1], constant
  end
  return node, 0
end

--- Here.
---@param node luacuda.Node
---@return luacuda.Range
function Facts:range(node)
  local range = Facts.own_range(node)
  local known = self.ranges[node] or {}
  for i = #known, math.max(#known - MOST_CONSULTED, 0) + 1, -1 do
    if flow.dominates(known[i].block, self.block) then
      range = intervals.meet(known[i].range, range)
      break
    end
  end
  local base, plus = split(node)
  local moved = base ~= node and intervals.of.add(self:range(base), intervals.new(plus, plus), range)
  return moved and intervals.meet(moved, range) or range
end

---@private
---@param node luacuda.Node
---@param range luacuda.Range
function Facts:narrow(node, range)
  if node.op == "constant" then
    return
  end
  local narrowed = intervals.meet(range, self:range(node))
  self.ranges[node] = self.ranges[node] or {}
  table.insert(self.ranges[node], { block = self.block, range = narrowed })
  local base, plus = split(node)
  local moved = base ~= node and intervals.of.sub(narrowed, intervals.new(plus, plus), range)
  if moved then
    self:narrow(base, moved)
  end
end

--- Learns that a <= b + plus, where `plus` is 0 or -1.
---@param a luacuda.Node
---@param b luacuda.Node
---@param plus integer
function Facts:learn(a, b, plus)
  local high = intervals.sum(self:range(b).high, plus) or math.mininteger
  local low = intervals.sum(self:range(a).low, -plus) or math.maxinteger
  self:narrow(a, intervals.new(math.mininteger, high))
  self:narrow(b, intervals.new(low, math.maxinteger))
  if a.op ~= "constant" and b.op ~= "constant" then
    local base, from_a = split(a)
    local limit, from_b = split(b)
    self.limits[base] = self.limits[base] or {}
    table.insert(self.limits[base], { block = self.block, limit = limit, plus = plus + from_b - from_a })
  end
end

--- Whether a <= b + plus is sure.
---@param a luacuda.Node
---@param b luacuda.Node
---@param plus integer
---@param depth integer?
---@return boolean
function Facts:proves(a, b, plus, depth)
  local bound = intervals.sum(self:range(b).low, plus)
  if bound and self:range(a).high <= bound then
    return true
  end
  local base, from_a = split(a)
  local limit, from_b = split(b)
  local slack = plus + from_b - from_a
  if base == limit then
    return slack >= 0
  end
  local known = (depth or 0) < DEEPEST and self.limits[base] or {}
  for i = #known, math.max(#known - MOST_CONSULTED, 0) + 1, -1 do
    local fact = known[i]
    local holds = flow.dominates(fact.block, self.block)
    if holds and self:proves(fact.limit, limit, slack - fact.plus, (depth or 0) + 1) then
      return true
    end
  end
  return false
end

--- Learns that a boolean has a value.
---@param condition luacuda.Node
---@param truth boolean
function Facts:learn_condition(condition, truth)
  local op, a, b = condition.op, condition[1], condition[2]
  if op == "bxor" and b.value == true then
    self:learn_condition(a, not truth)
  elseif op == (truth and "band" or "bor") then
    self:learn_condition(a, truth)
    self:learn_condition(b, truth)
  elseif not b or b.type ~= "i64" then
    return
  elseif op == "lt" or op == "le" then
    local is_strict = (op == "lt") == truth
    self:learn(truth and a or b, truth and b or a, is_strict and -1 or 0)
  elseif op == (truth and "eq" or "ne") then
    self:learn(a, b, 0)
    self:learn(b, a, 0)
  elseif op == "eq" or op == "ne" then
    self:learn_different(a, b)
    self:learn_different(b, a)
  end
end

--- Of two that differ, one that is not above the other is below it.
---@private
---@param a luacuda.Node
---@param b luacuda.Node
function Facts:learn_different(a, b)
  if self:proves(a, b, 0) then
    self:learn(a, b, -1)
  end
end

return Facts
