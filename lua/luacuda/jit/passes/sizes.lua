--- Settles the shapes of shared and private arrays, by compiling in the captured values that they depend on.
local check = require("luacuda.check")
local dtypes = require("luacuda.jit.ir.dtypes")
local flow = require("luacuda.jit.ir.flow")
local simplify = require("luacuda.jit.passes.simplify")

local sizes = { MOST_BYTES = 48 * 1024 } -- of each kind: what every GPU gives a block

---@param node luacuda.Node
---@return boolean
local function is_allocation(node)
  return node.op == "allocate"
end

--- The leaves that nodes are computed from, and those that choose between their phis' operands.
---@param ir luacuda.Ir
---@param nodes luacuda.Node[]
---@return luacuda.Node[]
local function leaves_behind(ir, nodes)
  local waiting, seen, leaves = { table.unpack(nodes) }, {}, {}
  for _, node in ipairs(waiting) do
    if not seen[node] then
      seen[node] = true
      leaves[#leaves + 1] = not node.block and node or nil
      table.move(node, 1, #node, #waiting + 1, waiting)
      if node.op == "phi" then
        for number = node.block.dominator.number, node.block.number - 1 do
          waiting[#waiting + 1] = ir.blocks[number].condition
        end
      end
    end
  end
  return leaves
end

---@param allocation luacuda.Node
local function count_elements(allocation)
  local size = 1.0
  for axis, extent in ipairs(allocation) do
    if not extent.value then
      check.fail("%s: cu.%s's shape must be made of constants and captured integers", allocation.site, allocation.space)
    elseif extent.value < 1 then
      check.fail("%s: cu.%s's extents must be positive, got %d", allocation.site, allocation.space, extent.value)
    end
    size, allocation[axis] = size * extent.value, nil
  end
  allocation.size = math.tointeger(math.min(size, sizes.MOST_BYTES + 1))
end

--- Rounded up, so that the next one is aligned.
---@param allocation luacuda.Node
---@return integer
function sizes.bytes_of(allocation)
  return (allocation.size * dtypes[allocation.detail].bytes + 15) // 16 * 16
end

--- A private array has one place, which each turn of a loop clears.
---@param phi luacuda.Node
local function refuse_carrying(phi)
  local loop = phi.block.loop
  for _, operand in ipairs(phi) do
    if operand.space == "private" and loop and loop.header == phi.block and flow.contains(loop, operand.block) then
      check.fail("%s: this private array is kept into its loop's next turn; make both before the loop", operand.site)
    end
  end
end

---@param ir luacuda.Ir
---@param pin fun(leaf: luacuda.Node) makes a leaf a constant, if it is a captured value
function sizes.settle(ir, pin)
  local allocations = ir:find(is_allocation)
  if not allocations[1] then
    return
  end
  for _, leaf in ipairs(leaves_behind(ir, allocations)) do
    pin(leaf)
  end
  simplify(ir)
  local totals = { shared = 0, private = 0 }
  for _, allocation in ipairs(ir:find(is_allocation)) do
    count_elements(allocation)
    local space = allocation.space --[[@as string]]
    totals[space] = totals[space] + sizes.bytes_of(allocation)
    if totals[space] > sizes.MOST_BYTES then
      check.fail("%s: the %s arrays are too large: the limit is %d bytes", allocation.site, space, sizes.MOST_BYTES)
    end
  end
  for _, phi in ipairs(ir:find(function(node) return node.op == "phi" end)) do
    refuse_carrying(phi)
  end
end

return sizes
