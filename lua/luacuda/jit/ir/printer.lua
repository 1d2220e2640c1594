--- The IR as text, which `k:ir` gives.
local c_locale = require("luacuda.c_locale")

---@param node luacuda.Node
---@return string
local function name(node)
  if node.op == "constant" then
    return math.type(node.value) == "float" and c_locale.number("%.17g", node.value) or tostring(node.value)
  end
  return node.block and "v" .. node.id or node.op .. (node.detail or "")
end

---@param node luacuda.Node
---@return string
local function line_of(node)
  local operands, words = {}, {}
  for i, operand in ipairs(node) do
    operands[i] = name(operand)
  end
  words[1] = node.type ~= "none" and ("%s: %s ="):format(name(node), node.type) or nil
  words[#words + 1] = node.op
  words[#words + 1] = node.how or node.space
  words[#words + 1] = node.detail and ("[%s]"):format(node.detail)
  words[#words + 1] = operands[1] and table.concat(operands, ", ")
  local range = node.range
  if range and (range.low > math.mininteger or range.high < math.maxinteger) then
    words[#words + 1] = ("-- %d to %d"):format(range.low, range.high)
  end
  words[#words + 1] = node.step == false and "-- varying" or nil
  return "  " .. table.concat(words, " ")
end

---@param block luacuda.IrBlock
---@return string
local function exit_of(block)
  local first, second = table.unpack(block.targets)
  if second then
    return ("  if %s then b%d else b%d"):format(name(block.condition), first.number, second.number)
  end
  return first and "  goto b" .. first.number or "  return"
end

---@param ir luacuda.Ir
---@return string
return function(ir)
  local lines = {}
  for _, block in ipairs(ir.blocks) do
    local sources = {}
    for i, source in ipairs(block.sources) do
      sources[i] = "b" .. source.number
    end
    lines[#lines + 1] = ("b%d:%s%s"):format(block.number, sources[1] and " -- from " or "", table.concat(sources, ", "))
    for _, nodes in ipairs({ block.phis, block.nodes }) do
      for _, node in ipairs(nodes) do
        lines[#lines + 1] = line_of(node)
      end
    end
    lines[#lines + 1] = exit_of(block)
  end
  return table.concat(lines, "\n") .. "\n"
end
