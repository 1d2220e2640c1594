--- Takes out the nodes and phis that no effect or branch depends on.
local ops = require("luacuda.jit.ir.ops")

---@param nodes luacuda.Node[]
---@param live table<luacuda.Node, boolean>
---@return luacuda.Node[]
local function survivors(nodes, live)
  local kept = {}
  for _, node in ipairs(nodes) do
    kept[#kept + 1] = live[node] and node or nil
  end
  return kept
end

---@param ir luacuda.Ir
return function(ir)
  local waiting = ir:find(function(node) return node.stays or ops[node.op].stays end)
  for _, block in ipairs(ir.blocks) do
    waiting[#waiting + 1] = block.condition
  end
  local live = {}
  while waiting[1] do
    local node = table.remove(waiting)
    if not live[node] then
      live[node] = true
      table.move(node, 1, #node, #waiting + 1, waiting)
    end
  end
  for _, block in ipairs(ir.blocks) do
    block.phis = survivors(block.phis, live)
    block.nodes = survivors(block.nodes, live)
  end
end
