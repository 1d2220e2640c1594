--- Writes a kernel that runs neighbouring indexes as lanes. Until lanes part, control flows as in scalar code. From
--- there to where they meet, blocks run in order, each under the mask of the lanes that wait for it.
---
--- `alive` holds the lanes that have an index. A lane that fails a check ends the later ones too, while the earlier
--- ones go on and may fail in their turn, so the error is the one that scalar code would have met first.
local c_text = require("luacuda.jit.back.c_text")
local cpu = require("luacuda.jit.back.cpu")
local flow = require("luacuda.jit.ir.flow")
local lane_nodes = require("luacuda.jit.back.lane_nodes")
local ops = require("luacuda.jit.ir.ops")
local together = require("luacuda.jit.back.lanes_together")

local name, vector, both = c_text.name, lane_nodes.vector, lane_nodes.both

local MOST_UNGUARDED = 6 -- nodes that cost less than a branch round them
local COSTLY = { load = true, map = true, complex_map = true, div = true, sqrt = true, idiv = true, mod = true,
  quotient = true, remainder = true }

local START = "    lc_bool alivea = lc_mask_of(true), aliveb = alivea, activea = alivea, activeb = alivea;\n"
local SHORT_ROW = [[if (LC_RARELY(stop - place < LC_LANES)) {
        alivea = lc_first_lanes(stop - place);
        aliveb = lc_first_lanes(stop - place - LC_WIDTH);
        goto b1;
    }]]
local RANDOM = "    lc_lanes_random randoma = lc_start_lanes(launch, place), randomb = lc_start_lanes(launch, place + "
  .. "LC_WIDTH);\n"
local FINISH = "done:\n    if (failure.text) goto failed;"

---@class luacuda.LaneWriter
---@field lines string[]
---@field can_gather boolean
---@field first_failing integer the number of the first block that a failed lane may come to
local Writer = {}
Writer.__index = Writer

---@param format string
---@param ... any
function Writer:line(format, ...)
  table.insert(self.lines, "    " .. format:format(...))
end

---@param stem string
---@param number integer
function Writer:label(stem, number)
  table.insert(self.lines, ("%s%d:;"):format(stem, number))
end

--- A statement for each half, whose letter stands for "@".
---@param template string
function Writer:halves(template)
  self:line("%s", both(function(half) return (template:gsub("@", half)) end))
end

---@param block luacuda.IrBlock
---@return string
local function mask_of(block)
  return block.masked and "active" or "alive"
end

---@param block luacuda.IrBlock
---@return boolean
local function is_header(block)
  return block.loop ~= nil and block.loop.header == block
end

--- Sets a target's phis for the lanes in `mask`, or with none for all lanes.
---@param block luacuda.IrBlock
---@param to luacuda.IrBlock
---@param mask string? with "@" for the half
function Writer:feed_phis(block, to, mask)
  local edge = flow.edge(to, block)
  for _, phi in ipairs(to.phis) do
    local own = name(phi)
    if phi.step ~= false then
      self:line("%s_next = %s;", own, name(phi[edge]))
    end
    for _, half in ipairs(phi.step == false and lane_nodes.HALVES or {}) do
      local value = vector(phi[edge], half)
      if mask and not (is_header(to) and to.loop.parent == block.loop) then -- such lanes come all at once
        value = ("lc_select_%s(%s, %s, %s%s_next)"):format(phi.type, mask:gsub("@", half), value, own, half)
      end
      self:line("%s%s_next = %s;", own, half, value)
    end
  end
end

--- Sends the lanes in `mask` to a later block.
---@param block luacuda.IrBlock
---@param to luacuda.IrBlock
---@param mask string with "@" for the half
function Writer:send(block, to, mask)
  self:feed_phis(block, to, mask)
  if to.masked then
    self:halves(("waiting%d@ |= %s;"):format(to.number, mask))
  end
end

--- Takes all of a block's lanes to one of its targets.
---@param block luacuda.IrBlock
---@param to luacuda.IrBlock
function Writer:move_all(block, to)
  if to.number <= block.number then
    self:feed_phis(block, to)
    self:line("goto again%d;", to.number)
  elseif block.masked then
    self:send(block, to, "active@")
  else
    self:feed_phis(block, to)
    if to.masked then
      self:halves(("waiting%d@ = alive@;"):format(to.number))
    end
    self:line("goto b%d;", to.number)
  end
end

--- Parts a block's lanes between its two targets.
---@param block luacuda.IrBlock
function Writer:part(block)
  local back, back_mask
  for side, to in ipairs(block.targets) do
    local mask = ("(%s@ & %s%s@)"):format(mask_of(block), side == 1 and "" or "~", name(block.condition))
    if to.number <= block.number then
      back, back_mask = to, mask
    else
      self:send(block, to, mask)
    end
  end
  if back then
    self:feed_phis(block, back)
    self:halves(("active@ = %s;"):format(back_mask))
    self:line("if (lc_any(activea | activeb)) goto again%d;", back.number)
  end
end

---@param block luacuda.IrBlock
function Writer:leave(block)
  local first, second = table.unpack(block.targets)
  if not first then
    self:line(block.masked and ";" or "goto done;")
  elseif not second then
    self:move_all(block, first)
  elseif block.condition.step == false then
    self:part(block)
  else
    self:line("if (%s) {", name(block.condition))
    self:move_all(block, first)
    self:line("} else {")
    self:move_all(block, second)
    self:line("}")
  end
end

--- Whether a masked block can run with no lanes active, and is too short to be worth skipping.
---@param block luacuda.IrBlock
---@return boolean
local function needs_no_guard(block)
  local cost = 0
  for _, node in ipairs(block.nodes) do
    cost = cost + ((COSTLY[node.op] or ops[node.op].stays) and math.huge or node.step == false and 1 or 0)
  end
  for _, to in ipairs(block.targets) do
    local goes_back = to.number <= block.number
    if goes_back and not (block.condition and block.condition.step == false) then
      return false
    end
    for _, phi in ipairs(is_header(to) and {} or to.phis) do
      cost = cost + (phi.step == false and 0 or math.huge)
    end
  end
  return cost <= MOST_UNGUARDED and not is_header(block)
end

---@param block luacuda.IrBlock
function Writer:take_phis(block)
  for _, phi in ipairs(block.phis) do
    local copy = ("%s@ = %s@_next;"):format(name(phi), name(phi))
    if phi.step == false then
      self:halves(copy)
    else
      self:line("%s", (copy:gsub("@", "")))
    end
  end
end

---@param block luacuda.IrBlock
function Writer:enter(block)
  local number = block.number
  self:label("b", number)
  if block.masked then
    self:halves(("active@ = waiting%d@%s;"):format(number, number >= self.first_failing and " & alive@" or ""))
    self:halves(("waiting%d@ = lc_mask_of(false);"):format(number))
    if not needs_no_guard(block) then
      -- A jump into a loop's middle would hide from the C compiler that it is one.
      local last_skipped = is_header(block) and block.loop.latch or block
      self:line("if (!lc_any(activea | activeb)) goto after%d;", last_skipped.number)
    end
  end
  if is_header(block) then
    self:label("again", number)
  end
  self:take_phis(block)
end

---@param block luacuda.IrBlock
function Writer:block(block)
  local skip = block.masked and "after" .. block.number or "done"
  local place = { mask = mask_of(block), skip = skip, can_gather = self.can_gather }
  self:enter(block)
  for _, node in ipairs(block.nodes) do
    if ops[node.op].checks then
      self:label("check", node.id)
    end
    self:line("%s", lane_nodes.statement(node, place))
  end
  self:label("leave", block.number)
  self:leave(block)
  self:label("after", block.number)
end

---@param ir luacuda.Ir
---@return integer
local function find_first_failing(ir)
  local check = ir:find(function(node) return ops[node.op].checks end)[1]
  local loop = check and check.block.loop
  while loop and loop.parent do
    loop = loop.parent
  end
  return loop and loop.header.number or check and check.block.number + 1 or math.maxinteger
end

---@param program luacuda.Program
---@param usage luacuda.Usage
---@param level luacuda.Level
---@param width integer lanes in a vector
---@return string
return function(program, usage, level, width)
  local ir = program.ir
  local writer = { lines = {}, can_gather = level.gathers, first_failing = find_first_failing(ir) }
  setmetatable(writer, Writer)
  ir:each(function(node)
    local declaration = lane_nodes.declaration(node)
    writer.lines[#writer.lines + 1] = declaration and "    " .. declaration
  end)
  for _, block in ipairs(ir.blocks) do
    if block.masked then
      writer:line("lc_bool waiting%da = {0}, waiting%db = {0};", block.number, block.number)
    end
  end
  writer:line("%s", SHORT_ROW)
  if together.is_worthwhile(ir, usage) then
    together.write(writer, ir)
  end
  for _, block in ipairs(ir.blocks) do
    writer:block(block)
  end
  local headers = { "lanes", usage.counts.random and "lanes_random" }
  local head = cpu.head(ir, usage, { VECTOR_BYTES = level.bytes, WIDTH = width }, table.unpack(headers))
  local start = START .. (usage.counts.random and RANDOM or "")
  return cpu.entry(program, head, 2 * width, start .. table.concat(writer.lines, "\n") .. "\n" .. FINISH)
end
