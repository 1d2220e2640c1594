--- What a launch must know of a finished kernel: which arrays it writes, whether it draws, and how long it takes.
local dtypes = require("luacuda.jit.ir.dtypes")
local sizes = require("luacuda.jit.passes.sizes")

---@class luacuda.Usage
---@field written integer a bit for each word that is the address of an array that it may write
---@field accumulated integer the same for those that it only adds to, so that each CPU thread can have its own
---@field counts table<string, integer> of nodes, by operation
---@field weight integer about how many operations an index takes; 0 if a loop decides
---@field shared integer bytes
---@field private_bytes integer

local CALL_WEIGHT = 20

--- The bits of the words that an address may come from.
---@param base luacuda.Node
---@return integer
local function words_behind(base)
  local waiting, seen, bits = { base }, { [base] = true }, 0
  for _, node in ipairs(waiting) do
    bits = bits | (node.op == "word" and 1 << node.detail or 0)
    for _, operand in ipairs(node) do
      if not seen[operand] then
        seen[operand], waiting[#waiting + 1] = true, operand
      end
    end
  end
  return bits
end

---@param ir luacuda.Ir
---@return integer
local function find_accumulated(ir)
  local is_used, added, touched = {}, 0, 0
  ir:each(function(node)
    for _, operand in ipairs(node) do
      is_used[operand] = true
    end
  end)
  ir:each(function(node)
    local only_adds = node.how == "add" and not is_used[node] and dtypes[node.detail].bytes >= 4
    for _, operand in ipairs(node) do
      local bit = operand.op == "word" and operand.type == "ptr" and 1 << operand.detail or 0
      added, touched = added | bit, touched | (only_adds and 0 or bit)
    end
  end)
  return added & ~touched
end

---@param ir luacuda.Ir
---@return luacuda.Usage
return function(ir)
  local usage = { written = 0, accumulated = find_accumulated(ir), counts = {}, weight = 1 }
  local bytes = { shared = 0, private = 0 }
  ir:each(function(node)
    local op = node.op
    usage.counts[op] = (usage.counts[op] or 0) + 1
    usage.weight = usage.weight + ((op:find("map") or op == "random" or op == "atomic") and CALL_WEIGHT or 1)
    if op == "store" or op == "atomic" then
      usage.written = usage.written | words_behind(node[1])
    elseif op == "allocate" then
      bytes[node.space] = bytes[node.space] + sizes.bytes_of(node)
    end
  end)
  usage.weight = ir.loops and not ir.loops[1] and usage.weight + bytes.private // 32 or 0
  usage.shared, usage.private_bytes = bytes.shared, bytes.private
  return usage
end
