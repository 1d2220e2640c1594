--- A kernel in the IR: blocks of typed nodes in SSA form, and the means to add to them.
local fold = require("luacuda.jit.ir.fold")
local ops = require("luacuda.jit.ir.ops")

---@alias luacuda.IrType "bool"|"i32"|"i64"|"f32"|"f64"|"ptr"|"none"

--- Its operands are its entries from 1 on.
---@class luacuda.Node
---@field [integer] luacuda.Node
---@field op string a row of ops.lua
---@field type luacuda.IrType
---@field id integer?
---@field block luacuda.IrBlock? nil for a leaf
---@field value any a constant's
---@field detail any
---@field how string? of an atomic
---@field space "shared"|"private"|nil of an allocation
---@field size integer? of an allocation, in elements
---@field site string? the file and line
---@field stays boolean? as in ops.lua, for this node alone
---@field bounds luacuda.Range? what its maker knows of its value
---@field range luacuda.Range? see passes/ranges.lua
---@field exact boolean? it does not wrap
---@field step integer|false|nil see passes/varying.lua
---@field replacement luacuda.Node? what its users must use instead

---@class luacuda.IrBlock
---@field phis luacuda.Node[]
---@field nodes luacuda.Node[]
---@field sources luacuda.IrBlock[] those that lead to it
---@field targets luacuda.IrBlock[] none at the kernel's end, and two if it has a condition
---@field condition luacuda.Node?
---@field number integer its place in the kernel. flow.lua sets this and the next four
---@field dominator luacuda.IrBlock?
---@field first integer the blocks that it dominates have a `first` from its own to its `last`
---@field last integer
---@field loop luacuda.Loop? the innermost that it is in
---@field masked boolean? see passes/varying.lua
---@field joins boolean?

---@class luacuda.Ir
---@field blocks luacuda.IrBlock[]
---@field loops luacuda.Loop[]? outer ones first; nil if jumps have tangled them
---@field current luacuda.IrBlock
---@field site string the file and line that new checks name
---@field private count integer of nodes
---@field private leaves table<string, luacuda.Node>
local Ir = {}
Ir.__index = Ir

--- A block that is not yet in the kernel.
---@return luacuda.IrBlock
function Ir.new_block()
  return { phis = {}, nodes = {}, sources = {}, targets = {}, number = 0, first = 0, last = 0 }
end

---@return luacuda.Ir
function Ir.new()
  local self = setmetatable({ blocks = {}, count = 0, leaves = {}, site = "" }, Ir)
  self:enter(Ir.new_block())
  return self
end

--- Makes `block` the one that is added to. A new one goes after all the others.
---@param block luacuda.IrBlock
function Ir:enter(block)
  if block.number == 0 then
    block.number = #self.blocks + 1
    self.blocks[block.number] = block
  end
  self.current = block
end

---@param count integer
function Ir:drop_blocks_after(count)
  for number = #self.blocks, count + 1, -1 do
    self.blocks[number] = nil
  end
end

--- Ends the current block with a jump.
---@param target luacuda.IrBlock
function Ir:jump(target)
  self.current.targets = { target }
  table.insert(target.sources, self.current)
end

--- Ends the current block with a choice between two new ones.
---@param condition luacuda.Node
---@return luacuda.IrBlock if_true
---@return luacuda.IrBlock if_false
function Ir:branch(condition)
  local if_true, if_false = Ir.new_block(), Ir.new_block()
  if_true.sources[1], if_false.sources[1] = self.current, self.current
  self.current.condition = condition
  self.current.targets = { if_true, if_false }
  return if_true, if_false
end

--- Gives a node its number.
---@param node luacuda.Node
---@return luacuda.Node
function Ir:adopt(node)
  self.count = self.count + 1
  node.id = self.count
  return node
end

---@param op string
---@param of luacuda.IrType
---@param detail any
---@param bounds luacuda.Range?
---@return luacuda.Node
function Ir:leaf(op, of, detail, bounds)
  local key = op .. of .. tostring(detail)
  self.leaves[key] = self.leaves[key] or self:adopt({ op = op, type = of, detail = detail, bounds = bounds })
  return self.leaves[key]
end

---@param of luacuda.IrType
---@param value number|boolean
---@return luacuda.Node
function Ir:constant(of, value)
  local identity = value ---@type any
  if of == "f32" or of == "f64" then
    local format = of == "f32" and "f" or "d"
    value = string.unpack(format, string.pack(format, value --[[@as number]]))
    identity = string.unpack("j", string.pack("d", value)) -- its bits tell the zeros apart
  end
  local node = self:leaf("constant", of, identity)
  node.value = value
  return node
end

---@param value integer
---@return luacuda.Node
function Ir:integer(value)
  return self:constant("i64", value)
end

---@param value boolean
---@return luacuda.Node
function Ir:boolean(value)
  return self:constant("bool", value)
end

--- Ends the current block with `node`, as it is.
---@param node luacuda.Node
---@return luacuda.Node
function Ir:append(node)
  node.block = self.current
  table.insert(self.current.nodes, node)
  return node.id and node or self:adopt(node)
end

--- The same, unless something simpler has its value.
---@param node luacuda.Node
---@return luacuda.Node
function Ir:put(node)
  return fold(self, node) or self:append(node)
end

---@param op string
---@param ... luacuda.Node
---@return luacuda.Node
function Ir:op(op, ...)
  local model = select(op == "select" and 2 or 1, ...)
  return self:put({ op = op, type = ops[op].type or model.type, ... })
end

---@param node luacuda.Node
---@param to luacuda.IrType
---@param bounds luacuda.Range?
---@return luacuda.Node
function Ir:convert(node, to, bounds)
  return self:put({ op = "convert", type = to, bounds = bounds, node })
end

---@param condition luacuda.Node
---@return luacuda.Node
function Ir:negation(condition)
  return self:op("bxor", condition, self:boolean(true))
end

---@param first luacuda.Node
---@param ... luacuda.Node
---@return luacuda.Node
function Ir:all(first, ...)
  return ... and self:op("band", first, self:all(...)) or first
end

--- Stops the thread with an error unless the condition holds.
---@param condition luacuda.Node
---@param problem string
function Ir:require(condition, problem)
  self:put({ op = "require", type = "none", detail = problem, site = self.site, condition })
end

--- A row of the elementwise table, of floats.
---@param row string
---@param first luacuda.Node
---@param ... luacuda.Node
---@return luacuda.Node
function Ir:map(row, first, ...)
  return self:put({ op = "map", type = first.type, detail = row, first, ... })
end

---@param block luacuda.IrBlock
---@param of luacuda.IrType
---@return luacuda.Node
function Ir:phi(block, of)
  local phi = self:adopt({ op = "phi", type = of, block = block })
  table.insert(block.phis, phi)
  return phi
end

--- What has taken a node's place, or the node.
---@param node luacuda.Node
---@return luacuda.Node
function Ir.resolve(node)
  local found = node
  while found.replacement do
    found = found.replacement --[[@as luacuda.Node]]
  end
  if found ~= node then
    node.replacement = found
  end
  return found
end

--- Makes a node use what has taken its operands' places.
---@param node luacuda.Node
function Ir.update(node)
  for i, operand in ipairs(node) do
    node[i] = Ir.resolve(operand)
  end
end

--- Fills a block anew. `visit` appends each node again, or returns what takes its place.
---@param block luacuda.IrBlock
---@param visit fun(node: luacuda.Node): luacuda.Node
function Ir:rewrite(block, visit)
  local old = block.nodes
  block.nodes, self.current = {}, block
  for _, node in ipairs(old) do
    Ir.update(node)
    local outcome = visit(node)
    node.replacement = outcome ~= node and outcome or nil
  end
  block.condition = block.condition and Ir.resolve(block.condition)
end

--- Calls `visit` with every phi and node, in order.
---@param visit fun(node: luacuda.Node)
function Ir:each(visit)
  for _, block in ipairs(self.blocks) do
    for _, phi in ipairs(block.phis) do
      visit(phi)
    end
    for _, node in ipairs(block.nodes) do
      visit(node)
    end
  end
end

--- Ends a pass that has replaced nodes.
function Ir:update_all()
  self:each(Ir.update)
  for _, block in ipairs(self.blocks) do
    block.condition = block.condition and Ir.resolve(block.condition)
  end
end

--- The phis and nodes that pass a test, in order.
---@param test fun(node: luacuda.Node): any
---@return luacuda.Node[]
function Ir:find(test)
  local found = {}
  self:each(function(node)
    found[#found + 1] = test(node) and node or nil
  end)
  return found
end

return Ir
