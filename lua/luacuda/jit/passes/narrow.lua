--- Computes in 32 bits the integers whose ranges allow it, which doubles a vector's lanes and halves a GPU's work.
--- Folding knows nothing of such integers, so no simplifying follows.
local Facts = require("luacuda.jit.passes.facts")
local dtypes = require("luacuda.jit.ir.dtypes")
local intervals = require("luacuda.jit.passes.intervals")

local INT32 = intervals.new(-(1 << 31), (1 << 31) - 1)
local SHORT_SHIFTS = intervals.new(0, 31)

---@param list string
---@return table<string, boolean>
local function set_of(list)
  local set = {}
  for word in list:gmatch("%S+") do
    set[word] = true
  end
  return set
end

-- Their result's low bits follow from their operands' low bits.
local TRUNCATING = set_of("add sub mul band bor bxor offset select phi shl")
-- They need the whole of each operand.
local WHOLE = set_of("min max idiv mod quotient remainder sar shr eq ne lt le ult index")
local SHIFTS = set_of("shl shr sar")

---@param node luacuda.Node
---@return boolean
local function fits(node)
  return node.type == "i32" or intervals.within(Facts.own_range(node), INT32)
end

--- The type that a node computes integers in.
---@param node luacuda.Node
---@return luacuda.IrType
local function working_type(node)
  local holds = node.type ~= "i64" or fits(node)
  if WHOLE[node.op] then
    holds = holds and fits(node[1]) and fits(node[2])
  end
  if SHIFTS[node.op] then
    holds = holds and intervals.within(Facts.own_range(node[2]), SHORT_SHIFTS)
  end
  if node.op == "shr" then
    holds = holds and Facts.own_range(node[1]).low >= 0
  end
  return holds and "i32" or "i64"
end

---@param node luacuda.Node
---@return boolean
local function computes_on_integers(node)
  return TRUNCATING[node.op] and node.type == "i64" or WHOLE[node.op] and node[1].type == "i64"
end

--- The type in which a node takes an integer operand; nil if either will do.
---@param node luacuda.Node
---@param place integer
---@param working luacuda.IrType?
---@return luacuda.IrType?
local function wanted_type(node, place, working)
  if (node.op == "store" or node.op == "atomic") and place > 2 then
    return dtypes[node.detail].bytes == 8 and "i64" or "i32"
  elseif node.op == "random" or node.op == "reduce" then
    return "i64"
  end
  return working
end

--- An integer in another type, computed at the end of the current block if need be.
---@param ir luacuda.Ir
---@param node luacuda.Node
---@param to luacuda.IrType?
---@return luacuda.Node
local function as_type(ir, node, to)
  if not to or node.type ~= "i32" and node.type ~= "i64" then
    return node
  elseif node.op == "constant" then
    return ir:constant(to, to == "i32" and (node.value + (1 << 31) & 0xffffffff) - (1 << 31) or node.value)
  end
  return node.type == to and node or ir:append({ op = "convert", type = to, range = node.range, node })
end

---@param ir luacuda.Ir
return function(ir)
  local working, narrowed = {}, {}
  ir:each(function(node)
    working[node] = computes_on_integers(node) and working_type(node) or nil
    narrowed[node] = node.type == "i64" and node.op ~= "random" and working_type(node) == "i32"
    for _, operand in ipairs(node) do
      local is_input = not operand.block and operand.op ~= "constant"
      narrowed[operand] = narrowed[operand] or is_input and operand.type == "i64" and fits(operand)
      if working[node] == "i32" and node.op ~= "offset" and operand.type == "i64" and not fits(operand) then
        node.exact = false
      end
    end
  end)
  for node, is_narrow in pairs(narrowed) do
    node.type = is_narrow and "i32" or node.type
  end
  for _, block in ipairs(ir.blocks) do
    ir:rewrite(block, function(node)
      for place, operand in ipairs(node) do
        node[place] = as_type(ir, operand, wanted_type(node, place, working[node]))
      end
      return node.op == "assume" and node or ir:append(node)
    end)
  end
  for _, block in ipairs(ir.blocks) do
    for _, phi in ipairs(block.phis) do
      for edge, source in ipairs(block.sources) do
        ir:enter(source)
        phi[edge] = as_type(ir, phi[edge], working[phi])
      end
    end
  end
end
