--- Moves loads below the checks that do not need them. A GPU then has all of a stencil's loads in flight at once,
--- where a way out between them would make it wait for each.
local ops = require("luacuda.jit.ir.ops")

---@param block luacuda.IrBlock
local function reorder(block)
  local placed, held, is_held = {}, {}, {}
  local function release()
    table.move(held, 1, #held, #placed + 1, placed)
    held, is_held = {}, {}
  end
  for _, node in ipairs(block.nodes) do
    local op, must_follow = ops[node.op], node.op == "load"
    for _, operand in ipairs(node) do
      must_follow = must_follow or is_held[operand]
    end
    local is_ordered = op.stays or op.waits
    if is_ordered and (must_follow or not op.checks) then
      release()
    end
    is_held[node] = must_follow and not is_ordered
    table.insert(is_held[node] and held or placed, node)
  end
  release()
  block.nodes = placed
end

---@param ir luacuda.Ir
return function(ir)
  for _, block in ipairs(ir.blocks) do
    reorder(block)
  end
end
