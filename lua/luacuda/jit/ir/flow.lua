--- The shape of a kernel's control flow: which blocks are reached, which dominate which, and its loops.
local flow = {}

--- The blocks from `header` to `latch`. Only the header is entered from outside, and by one block alone, which is
--- its first source. Only the latch leads back to it.
---@class luacuda.Loop
---@field header luacuda.IrBlock
---@field latch luacuda.IrBlock
---@field parent luacuda.Loop?
---@field depth integer
---@field has_inner boolean?
---@field diverges boolean? see passes/varying.lua

--- Where `source` stands among the sources of `block`, and so among its phis' operands.
---@param block luacuda.IrBlock
---@param source luacuda.IrBlock
---@return integer?
function flow.edge(block, source)
  for i, candidate in ipairs(block.sources) do
    if candidate == source then
      return i
    end
  end
  return nil
end

--- Forgets that `source` leads to `block`.
---@param block luacuda.IrBlock
---@param source luacuda.IrBlock
function flow.cut(block, source)
  local edge = flow.edge(block, source)
  table.remove(block.sources, edge)
  for _, phi in ipairs(block.phis) do
    table.remove(phi, edge)
  end
end

--- The blocks that can be reached, each after one that leads to it.
---@param entry luacuda.IrBlock
---@return luacuda.IrBlock[]
---@return table<luacuda.IrBlock, integer> reached
local function reverse_postorder(entry)
  local finished, tried, path = {}, { [entry] = 0 }, { entry }
  while path[1] do
    local block = path[#path]
    tried[block] = tried[block] + 1
    local target = block.targets[tried[block]]
    if not target then
      finished[#finished + 1] = table.remove(path)
    elseif not tried[target] then
      tried[target], path[#path + 1] = 0, target
    end
  end
  local order = {}
  for i = #finished, 1, -1 do
    order[#order + 1] = finished[i]
  end
  return order, tried
end

---@param loop luacuda.Loop
---@param block luacuda.IrBlock?
---@return boolean
function flow.contains(loop, block)
  return block ~= nil and loop.header.number <= block.number and block.number <= loop.latch.number
end

--- The loop that starts at `block`: nil if none does, and false if what does is no proper loop.
---@param block luacuda.IrBlock
---@param parent luacuda.Loop?
---@return luacuda.Loop|false|nil
local function loop_at(block, parent)
  local backward = 0
  for _, source in ipairs(block.sources) do
    backward = backward + (source.number >= block.number and 1 or 0)
  end
  if backward == 0 then
    return nil
  end
  local latch = block.sources[2]
  local is_proper = backward == 1 and #block.sources == 2 and latch.number >= block.number
  if not is_proper or parent and not flow.contains(parent, latch) then
    return false
  end
  return { header = block, latch = latch, parent = parent, depth = parent and parent.depth + 1 or 1 }
end

---@param blocks luacuda.IrBlock[]
---@return luacuda.Loop[]?
local function find_loops(blocks)
  local loops, open = {}, nil ---@type luacuda.Loop[], luacuda.Loop?
  for _, block in ipairs(blocks) do
    while open and not flow.contains(open, block) do
      open = open.parent
    end
    for _, source in ipairs(block.sources) do
      if open and not flow.contains(open, source) then
        return nil
      end
    end
    local loop = loop_at(block, open)
    if loop == false then
      return nil
    elseif loop and open then
      open.has_inner = true
    end
    loops[#loops + 1], open = loop, loop or open
    block.loop = open
  end
  return loops
end

---@param a luacuda.IrBlock
---@param b luacuda.IrBlock
---@return luacuda.IrBlock
local function common_dominator(a, b)
  while a ~= b do
    if a.number > b.number then
      a = a.dominator --[[@as luacuda.IrBlock]]
    else
      b = b.dominator --[[@as luacuda.IrBlock]]
    end
  end
  return a
end

--- Cooper, Harvey and Kennedy's iteration (2001).
---@param blocks luacuda.IrBlock[]
local function find_dominators(blocks)
  for _, block in ipairs(blocks) do
    block.dominator = nil
  end
  repeat
    local changed = false
    for _, block in ipairs(blocks) do
      local found
      for i = #block.sources, 1, -1 do -- the latest first, so that a chain is climbed once
        local source = block.sources[i]
        if source.dominator or source.number == 1 then
          found = found and common_dominator(found, source) or source
        end
      end
      changed = changed or found ~= block.dominator
      block.dominator = found
    end
  until not changed
end

--- Gives each block a span of numbers that holds the spans of those that it dominates.
---@param blocks luacuda.IrBlock[]
local function number_dominated(blocks)
  local sizes, unused = {}, { [blocks[1]] = 2 }
  for i = #blocks, 2, -1 do
    local block = blocks[i]
    sizes[block.dominator] = (sizes[block.dominator] or 1) + (sizes[block] or 1)
  end
  blocks[1].first, blocks[1].last = 1, #blocks
  for i = 2, #blocks do
    local block = blocks[i]
    block.first = unused[block.dominator]
    block.last = block.first + (sizes[block] or 1) - 1
    unused[block.dominator], unused[block] = block.last + 1, block.first + 1
  end
end

---@param a luacuda.IrBlock
---@param b luacuda.IrBlock
---@return boolean
function flow.dominates(a, b)
  return a.first <= b.first and b.first <= a.last
end

---@param blocks luacuda.IrBlock[]
local function number(blocks)
  for i, block in ipairs(blocks) do
    block.number = i
  end
end

--- Drops the blocks that cannot be reached, and describes the rest. They keep their order if they have proper loops.
---@param ir luacuda.Ir
function flow.analyse(ir)
  local order, reached = reverse_postorder(ir.blocks[1])
  local kept = {}
  for _, block in ipairs(ir.blocks) do
    kept[#kept + 1] = reached[block] and block or nil
    for _, target in ipairs(reached[block] and {} or block.targets) do
      flow.cut(target, block)
    end
  end
  number(kept)
  ir.loops = find_loops(kept)
  ir.blocks = ir.loops and kept or order
  number(ir.blocks)
  for _, block in ipairs(ir.loops and {} or order) do
    block.loop = nil
  end
  find_dominators(ir.blocks)
  number_dominated(ir.blocks)
end

return flow
