--- For a kernel that runs neighbouring indexes as a vector's lanes: what differs between lanes, and where they part.
---
--- A node's `step` is 0 if all lanes agree, what each lane adds to the one before if that is a constant, and else
--- false. A block is `masked` if some lanes may be elsewhere. It `joins` if lanes may reach it by different ways.
local Facts = require("luacuda.jit.passes.facts")
local flow = require("luacuda.jit.ir.flow")
local intervals = require("luacuda.jit.passes.intervals")

-- Only the first lane of a stepping value is kept, and that lane may be idle: within these it cannot wrap.
local LARGEST_STEP = 1 << 15
local ROOMY = intervals.new(-(1 << 31) + (1 << 21), (1 << 31) - (1 << 21))

--- Routes a use outside a value's loop through a `keep`, since lanes may leave that loop in different turns.
---@param ir luacuda.Ir
local function keep_past_loops(ir)
  local keeps = {} ---@type table<luacuda.Node, table<luacuda.Loop, luacuda.Node>>
  local function as_seen_from(block, node)
    local left, loop = nil, node.block and node.block.loop
    while loop and not flow.contains(loop, block) do
      left, loop = loop, loop.parent
    end
    if not left or node.op == "allocate" then
      return node
    end
    keeps[node] = keeps[node] or {}
    if not keeps[node][left] then
      ir:enter(node.block)
      keeps[node][left] = ir:append({ op = "keep", type = node.type, range = node.range, detail = left.depth, node })
    end
    return keeps[node][left]
  end
  for _, node in ipairs(ir:find(function(node) return node[1] end)) do
    for place, operand in ipairs(node) do
      node[place] = as_seen_from(node.op == "phi" and node.block.sources[place] or node.block, operand)
    end
  end
  for _, block in ipairs(ir.blocks) do
    block.condition = block.condition and as_seen_from(block, block.condition)
  end
end

---@param node luacuda.Node
---@return integer|false|nil
local function step_of_phi(node)
  local step
  for _, operand in ipairs(node) do
    if operand.step == false or step and operand.step and operand.step ~= step then
      return false
    end
    step = step or operand.step
  end
  return not node.block.joins and step
end

--- For operands that all have steps. Nil if the result has none.
---@type table<string, fun(node: luacuda.Node, a: any, b: any, c: any): integer?>
local STEPS = {
  add = function(_, a, b) return a + b end,
  sub = function(_, a, b) return a - b end,
  mul = function(node, a) return node[2].value and a * math.max(-(1 << 32), math.min(node[2].value, 1 << 32)) end,
  convert = function(node, a) return (node.type == "i32" or node.type == "i64") and a or nil end,
  keep = function(_, a) return a end,
}

function STEPS.offset(node, offset, position, stride)
  local moved = position == 0 and stride == 0 and 0 or node[3].value and position * node[3].value
  return moved and offset + moved
end

---@param node luacuda.Node
---@return boolean
local function is_kept_past_parting(node)
  local loop = node.block.loop
  while loop and loop.depth >= node.detail do
    if loop.diverges then
      return true
    end
    loop = loop.parent
  end
  return false
end

---@param node luacuda.Node
---@return integer|false
local function step_of(node)
  local is_own = node.op == "atomic" or node.op == "random" or node.op == "load" and node[1].space == "private"
  if is_own or node.op == "keep" and is_kept_past_parting(node) then
    return false
  end
  local is_uniform = true
  for _, operand in ipairs(node) do
    if operand.step == false then
      return false
    end
    is_uniform = is_uniform and operand.step == 0
  end
  if is_uniform or not STEPS[node.op] then
    return is_uniform and 0
  end
  return STEPS[node.op](node, node[1].step, node[2] and node[2].step, node[3] and node[3].step) or false
end

---@param node luacuda.Node
---@param step integer|false|nil
---@return boolean changed
local function set_step(node, step)
  if step and step ~= 0 then
    local may_wrap = node.type == "i32" and node.op ~= "convert" and not intervals.within(Facts.own_range(node), ROOMY)
    step = not may_wrap and math.abs(step) <= LARGEST_STEP and step
  end
  if node.step ~= nil and node.step ~= step then
    step = false
  end
  local changed = node.step ~= step
  node.step = step
  return changed
end

--- Marks the blocks from a branch that parts lanes to the one where all have met again.
---@param ir luacuda.Ir
---@param branch luacuda.IrBlock
local function mark_parting(ir, branch)
  local meeting, last_split, loop = branch.number, branch.number, branch.loop
  local function follow(block)
    for _, target in ipairs(block.targets[1] and block.targets or { { number = #ir.blocks + 1 } }) do
      meeting = math.max(meeting, target.number)
    end
  end
  follow(branch)
  local number = branch.number
  while number < meeting do
    while loop and loop.latch.number < meeting do -- some lanes leave it while others go round
      loop.diverges, last_split = true, loop.latch.number
      for inside = loop.header.number, loop.latch.number do
        ir.blocks[inside].masked = true
        follow(ir.blocks[inside])
      end
      loop = loop.parent
    end
    number = number + 1
    local block = ir.blocks[number]
    if block and block.dominator.number <= last_split then
      block.joins = not (block.loop and block.loop.header == block)
    end
    if number < meeting then
      block.masked = true
      follow(block)
    end
  end
end

--- The kernel must have proper loops.
---@param ir luacuda.Ir
---@param lane_axis integer the axis of the index space that lanes lie along
return function(ir, lane_axis)
  keep_past_loops(ir)
  local function set_leaf(node)
    local is_lane = node.op == "position" and node.detail == lane_axis
    if not node.block then
      node.step = is_lane and 1 or 0
    end
  end
  ir:each(function(node)
    for _, operand in ipairs(node) do
      set_leaf(operand)
    end
  end)
  local parted = {}
  repeat
    local changed = false
    for _, block in ipairs(ir.blocks) do
      for _, phi in ipairs(block.phis) do
        changed = set_step(phi, step_of_phi(phi)) or changed
      end
      for _, node in ipairs(block.nodes) do
        changed = set_step(node, step_of(node)) or changed
      end
      if block.condition then
        set_leaf(block.condition)
        if block.condition.step ~= 0 and not parted[block] then
          parted[block], changed = true, true
          mark_parting(ir, block)
        end
      end
    end
  until not changed
end
