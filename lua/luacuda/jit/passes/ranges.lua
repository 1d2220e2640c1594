--- Gives each integer its range, and takes out the checks and comparisons that ranges settle.
local Facts = require("luacuda.jit.passes.facts")
local intervals = require("luacuda.jit.passes.intervals")

local MOST_FOLLOWED = 32 -- phis behind one phi

--- The union of what can flow into a phi. Values that come round a loop have only the range of an earlier pass.
---@param facts luacuda.Facts
---@param phi luacuda.Node
---@return luacuda.Range
local function range_of_phi(facts, phi)
  local waiting, seen, union = { phi }, { [phi] = true }, nil
  for count, member in ipairs(waiting) do
    if count > MOST_FOLLOWED then
      return intervals.ALL
    end
    for edge, operand in ipairs(member) do
      local is_later_phi = operand.op == "phi" and operand.block.number >= phi.block.number
      if is_later_phi and not seen[operand] then
        seen[operand], waiting[#waiting + 1] = true, operand
      elseif not is_later_phi then
        facts.block = member.block.sources[edge]
        local range = facts:range(operand)
        union = union and intervals.union(union, range) or range
      end
    end
  end
  return union or intervals.ALL
end

--- Sets an integer's range, and whether it is exact.
---@param facts luacuda.Facts
---@param node luacuda.Node
local function measure(facts, node)
  local operation, range = intervals.of[node.op], nil
  if operation then
    range = operation(facts:range(node[1]), facts:range(node[2]), node[3] and facts:range(node[3]))
  elseif node.op == "select" then
    range = intervals.union(facts:range(node[2]), facts:range(node[3]))
  elseif node.op == "convert" and node[1].type == "bool" then
    range = intervals.new(0, 1)
  elseif node.op == "random" and facts:range(node[1]).low > 0 then
    range = intervals.new(0, facts:range(node[1]).high - 1)
  end
  node.exact = operation and range ~= nil or node.op == "offset" and node.bounds ~= nil
  node.range = intervals.meet(range or intervals.ALL, node.bounds or intervals.ALL)
end

--- The value of a test or a check, if that is sure.
---@type table<string, fun(facts: luacuda.Facts, a: luacuda.Node, b: luacuda.Node, node: luacuda.Node): boolean?>
local SETTLE = {}

for op, plus in pairs({ lt = -1, le = 0 }) do
  SETTLE[op] = function(facts, a, b)
    if facts:proves(a, b, plus) then
      return true
    elseif facts:proves(b, a, -1 - plus) then
      return false
    end
    return nil
  end
end

for op, if_different in pairs({ eq = false, ne = true }) do
  SETTLE[op] = function(facts, a, b)
    if facts:proves(a, b, -1) or facts:proves(b, a, -1) then
      return if_different
    end
    return nil
  end
end

function SETTLE.index(facts, position, extent)
  return facts:range(position).low >= 0 and facts:proves(position, extent, -1) or nil
end

SETTLE.ult = SETTLE.index

function SETTLE.known(facts, x, low, node)
  return intervals.within(facts:range(x), intervals.new(low.value, node[3].value))
end

--- What holds once a node has run.
---@type table<string, fun(facts: luacuda.Facts, node: luacuda.Node, zero: luacuda.Node)>
local LEARN = {}

function LEARN.index(facts, node, zero)
  facts:learn(zero, node[1], 0)
  facts:learn(node[1], node[2], -1)
end

function LEARN.require(facts, node)
  facts:learn_condition(node[1], true)
end

function LEARN.assume(facts, node)
  local counter = node[1]
  facts:learn(node[2], counter, 0)
  facts:learn(counter, node[3], 0)
  if counter.block == node.block then
    counter.range = facts:range(counter)
  end
end

function LEARN.min(facts, node)
  facts:learn(node, node[1], 0)
  facts:learn(node, node[2], 0)
end

function LEARN.mod(facts, node)
  if facts:range(node[2]).low >= 0 then
    facts:learn(node, node[2], -1)
  end
end

LEARN.remainder = LEARN.mod

function LEARN.random(facts, node)
  if facts:range(node[1]).low > 0 then
    facts:learn(node, node[1], -1)
  end
end

local WITHOUT_SIGNS = { idiv = "quotient", mod = "remainder" }

---@param ir luacuda.Ir
---@param facts luacuda.Facts
---@param node luacuda.Node
---@return luacuda.Node
local function visit(ir, facts, node)
  local takes_integers = node[1] and node[1].type == "i64"
  if takes_integers and SETTLE[node.op] then
    local truth = SETTLE[node.op](facts, node[1], node[2], node)
    if truth ~= nil then
      return ir:boolean(truth)
    end
  end
  if WITHOUT_SIGNS[node.op] and facts:range(node[1]).low >= 0 and facts:range(node[2]).low >= 0 then
    node.op = WITHOUT_SIGNS[node.op]
  end
  if node.type == "i64" then
    measure(facts, node)
  end
  if LEARN[node.op] then
    LEARN[node.op](facts, node, ir:integer(0))
  end
  return ir:append(node)
end

---@param ir luacuda.Ir
return function(ir)
  local facts = Facts.new(ir.blocks[1])
  for _, block in ipairs(ir.blocks) do
    for _, phi in ipairs(block.phis) do
      if phi.type == "i64" then
        phi.range = range_of_phi(facts, phi)
      end
    end
    facts.block = block
    local source = #block.sources == 1 and block.sources[1]
    if source and source.condition then
      facts:learn_condition(source.condition, source.targets[1] == block)
    end
    ir:rewrite(block, function(node) return visit(ir, facts, node) end)
  end
  ir:update_all()
end
