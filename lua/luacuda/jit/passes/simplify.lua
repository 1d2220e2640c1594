--- Folds constants, shares repeated work, and takes out needless phis and branches.
local Ir = require("luacuda.jit.ir")
local blocks = require("luacuda.jit.passes.blocks")
local flow = require("luacuda.jit.ir.flow")
local fold = require("luacuda.jit.ir.fold")
local ops = require("luacuda.jit.ir.ops")

--- The one value that a phi can have, if there is just one.
---@param phi luacuda.Node
---@return luacuda.Node?
local function only_value(phi)
  local only
  for _, operand in ipairs(phi) do
    if operand ~= phi and operand ~= only then
      if only then
        return nil
      end
      only = operand
    end
  end
  return only
end

---@param block luacuda.IrBlock
---@return boolean changed
local function drop_needless_phis(block)
  local kept = {}
  for _, phi in ipairs(block.phis) do
    Ir.update(phi)
    phi.replacement = only_value(phi)
    kept[#kept + 1] = not phi.replacement and phi or nil
  end
  local changed = #kept < #block.phis
  block.phis = kept
  return changed
end

--- The same for nodes that compute the same. A check's site is left out: of two, only the first can fail.
---@param node luacuda.Node
---@return string
local function identity(node)
  local parts = { node.op, node.type, node.detail or "", node.bounds and node.bounds.high or "" }
  for i, operand in ipairs(node) do
    parts[4 + i] = operand.id
  end
  return table.concat(parts, " ")
end

---@param block luacuda.IrBlock
---@return boolean changed
local function settle_branch(block)
  local condition, targets = block.condition, block.targets
  if condition and condition.op == "bxor" and condition[2].value == true then
    block.condition, block.targets = condition[1], { targets[2], targets[1] }
  elseif condition and condition.op == "constant" then
    flow.cut(table.remove(targets, condition.value and 2 or 1), block)
    block.condition = nil
    return true
  end
  return false
end

---@param ir luacuda.Ir
---@return boolean changed whether another round may find more
local function simplify_nodes(ir)
  local known, changed = {}, false
  local last_write = {} -- by block: the node, or the meeting of ways, since which memory is as it was
  local function visit(node)
    local simpler, op = fold(ir, node), ops[node.op]
    if op.writes or op.waits then
      last_write[ir.current] = node
    end
    if simpler or op.varies then
      return simpler or ir:append(node)
    end
    local key = node.op == "load" and identity(node) .. tostring(last_write[ir.current]) or identity(node)
    if not (known[key] and flow.dominates(known[key].block, ir.current)) then
      known[key] = ir:append(node)
    end
    return known[key]
  end
  local reached = { [ir.blocks[1]] = true } -- in a loop that nothing enters, a value could come to be its own operand
  for _, block in ipairs(ir.blocks) do
    if reached[block] then
      drop_needless_phis(block)
      last_write[block] = #block.sources == 1 and last_write[block.sources[1]] or block
      ir:rewrite(block, visit)
      changed = settle_branch(block) or changed
      for _, target in ipairs(block.targets) do
        reached[target] = true
      end
    end
  end
  flow.analyse(ir)
  for _, block in ipairs(ir.blocks) do
    changed = drop_needless_phis(block) or changed -- a loop's, now that its latch is known
  end
  ir:update_all()
  return changed
end

-- Loops within loops can need a round each, and what is left after these is merely slower.
local MOST_ROUNDS = 8

---@param ir luacuda.Ir
return function(ir)
  flow.analyse(ir)
  for _ = 1, MOST_ROUNDS do
    local changed = simplify_nodes(ir)
    blocks.join(ir)
    if not changed then
      break
    end
  end
end
