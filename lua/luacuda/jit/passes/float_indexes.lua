--- Lets an index that comes from a float, as in a table's lookup or a histogram, be 32 bits wide. A float too large for
--- that is out of range anyway, so it gets a check of its own, which names the same index as the usual one would.
local Facts = require("luacuda.jit.passes.facts")
local intervals = require("luacuda.jit.passes.intervals")
local ops = require("luacuda.jit.ir.ops")

local NEAR = 1 << 30
local NEAR_INTEGERS, SMALL = intervals.new(-NEAR, NEAR), intervals.new(-NEAR // 2, NEAR // 2)

--- The conversion behind an index check's position, and the constant that is added to it.
---@param check luacuda.Node
---@return luacuda.Node?
---@return integer
local function conversion_behind(check)
  local position, plus = check[1], 0
  if position.op == "add" and position[2].value then
    position, plus = position[1], position[2].value
  end
  local is_from_float = position.op == "convert" and position[1].type ~= "bool" and not position.bounds
  local is_small = intervals.within(intervals.new(plus, plus), SMALL)
    and intervals.within(Facts.own_range(check[2]), SMALL)
  return is_from_float and is_small and position.block == check.block and position or nil, plus
end

--- By conversion, its index check, where that is the first thing that the converted value can affect.
---@param block luacuda.IrBlock
---@return table<luacuda.Node, luacuda.Node>
local function find_checks(block)
  local checks, is_seen = {}, {}
  local function see(node)
    if node.block == block and node.op ~= "phi" and not is_seen[node] then
      is_seen[node] = true
      for _, operand in ipairs(node) do
        see(operand)
      end
    end
  end
  for _, node in ipairs(block.nodes) do
    local conversion = node.op == "index" and conversion_behind(node)
    if conversion then
      see(node[2])
      checks[conversion] = checks[conversion] or not is_seen[conversion] and node or nil
    end
    if ops[node.op].stays or ops[node.op].waits then
      see(node)
    end
  end
  return checks
end

---@param ir luacuda.Ir
---@param block luacuda.IrBlock
local function narrow_conversions(ir, block)
  local checks, far_checks = find_checks(block), {}
  ir:rewrite(block, function(node)
    local check = checks[node]
    if check then
      local float = node[1]
      local is_near = ir:op("lt", ir:op("abs", float), ir:constant(float.type, NEAR))
      node[1], node.bounds = ir:op("select", is_near, float, ir:constant(float.type, 0)), NEAR_INTEGERS
      far_checks[check] = { op = "far_index", type = "none", site = check.site,
        detail = select(2, conversion_behind(check)), is_near, check[2], float }
    elseif far_checks[node] then
      ir:append(far_checks[node])
    end
    return ir:append(node)
  end)
end

---@param ir luacuda.Ir
return function(ir)
  for _, block in ipairs(ir.blocks) do
    narrow_conversions(ir, block)
  end
end
