--- Takes out blocks that only pass control on.
local flow = require("luacuda.jit.ir.flow")

local blocks = {}

--- Lets an empty block's only source jump straight on. A loop keeps its one way in and its one way back.
---@param block luacuda.IrBlock
local function bypass(block)
  local source, target = block.sources[1], block.targets[1]
  if block.nodes[1] or block.phis[1] or #block.sources ~= 1 or #block.targets ~= 1 or flow.edge(target, source) then
    return
  end
  local leads_back = target.number <= block.number
  if leads_back and source.loop ~= block.loop or target == block then
    return
  end
  source.targets[source.targets[1] == block and 1 or 2] = target
  target.sources[flow.edge(target, block)] = source
  block.sources, block.targets = {}, {}
end

--- Appends to a block the one that always follows it, if nothing else leads there.
---@param block luacuda.IrBlock
---@return boolean
local function absorb_next(block)
  local following = block.targets[1]
  if #block.targets ~= 1 or #following.sources ~= 1 or following.phis[1] or following.loop ~= block.loop then
    return false
  end
  local is_latch = following.loop and following.loop.latch == following
  if following == block or is_latch and following.number ~= block.number + 1 then
    return false
  end
  for _, node in ipairs(following.nodes) do
    node.block = block
    block.nodes[#block.nodes + 1] = node
  end
  block.condition, block.targets = following.condition, following.targets
  for _, target in ipairs(block.targets) do
    target.sources[flow.edge(target, following)] = block
  end
  following.sources, following.targets = {}, {}
  return true
end

---@param ir luacuda.Ir
function blocks.join(ir)
  for _, block in ipairs(ir.blocks) do
    repeat until not absorb_next(block)
  end
  flow.analyse(ir)
end

--- This comes after ranges are known, since an empty block is where a branch's facts hold.
---@param ir luacuda.Ir
function blocks.drop_empty(ir)
  for _, block in ipairs(ir.blocks) do
    bypass(block)
  end
  flow.analyse(ir)
  blocks.join(ir)
end

return blocks
