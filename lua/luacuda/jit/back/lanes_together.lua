--- A short kernel spends more on masks than on its work. So it gets a second copy, with none, for as long as every lane
--- has an index and all go one way. Where that ends, the copy jumps to the same point of the general one.
local c_text = require("luacuda.jit.back.c_text")
local lane_nodes = require("luacuda.jit.back.lane_nodes")
local ops = require("luacuda.jit.ir.ops")

local name = c_text.name

local together = {}

local MOST_NODES = 200
local OPERATORS = { eq = "==", ne = "!=", lt = "<", le = "<=" }

--- Loops and calls outweigh the masks, and the copy would only add to the C compiler's time.
---@param ir luacuda.Ir
---@param usage luacuda.Usage
---@return boolean
function together.is_worthwhile(ir, usage)
  local counts = usage.counts
  return not (ir.loops[1] or counts.map or counts.complex_map or counts.random) and usage.weight <= MOST_NODES
end

--- Whether it compares two integers that each move by a constant from lane to lane, and do not wrap.
---@param condition luacuda.Node
---@return boolean
local function compares_positions(condition)
  return OPERATORS[condition.op] and condition[1].type == "i32" and condition[1].step and condition[2].step and true
    or false
end

--- Of such a comparison, for the lanes at both ends, and so for all.
---@param condition luacuda.Node
---@return string
local function all_agree(condition)
  local first = ("(int64_t)%s - %s"):format(name(condition[1]), name(condition[2]))
  return ("lc_keeps_sign(%s, %d)"):format(first, condition[1].step - condition[2].step)
end

---@param writer luacuda.LaneWriter
---@param block luacuda.IrBlock
---@param to luacuda.IrBlock
local function move(writer, block, to)
  writer:feed_phis(block, to)
  writer:line("goto together%d;", to.number)
end

--- Lanes seldom agree about their data, so a branch on that is left to the general copy.
---@param writer luacuda.LaneWriter
---@param block luacuda.IrBlock
---@return luacuda.IrBlock[] targets those that this copy goes on to
local function leave(writer, block)
  local first, second = table.unpack(block.targets)
  local condition = block.condition
  if not first then
    writer:line("continue;")
  elseif not condition then
    move(writer, block, first)
  elseif condition.step or compares_positions(condition) then
    local test = name(condition)
    if not condition.step then
      writer:line("if (LC_RARELY(!%s)) goto leave%d;", all_agree(condition), block.number)
      test = ("%s %s %s"):format(name(condition[1]), OPERATORS[condition.op], name(condition[2]))
    end
    writer:line("if (%s) {", test)
    move(writer, block, first)
    writer:line("}")
    move(writer, block, second)
  else
    writer:line("goto leave%d;", block.number)
    return {}
  end
  return block.targets
end

--- The general copy must have a label `check<id>` before each check, and `leave<number>` after each block's nodes.
---@param writer luacuda.LaneWriter
---@param ir luacuda.Ir
function together.write(writer, ir)
  local place = { mask = "active", skip = "done", can_gather = writer.can_gather, is_full = true }
  local is_reached = { [ir.blocks[1]] = true }
  for _, block in ipairs(ir.blocks) do
    if is_reached[block] then
      writer:label("together", block.number)
      writer:take_phis(block)
      for _, node in ipairs(block.nodes) do
        if ops[node.op].checks then
          local may_fail = lane_nodes.failing_lanes(node, place.mask)
          writer:line("if (LC_RARELY(%s)) goto check%d;", may_fail, node.id)
        else
          writer:line("%s", lane_nodes.statement(node, place))
        end
      end
      for _, target in ipairs(leave(writer, block)) do
        is_reached[target] = true
      end
    end
  end
end

return together
