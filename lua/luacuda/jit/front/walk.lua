--- Turns one call of a Lua function into IR, by walking its bytecode from first to last.
---
--- A loop is entered on the guess that it changes no register. Where its end shows otherwise, or a local proves
--- wider than was thought, that is learnt and the walk is made again.
local Ir = require("luacuda.jit.ir")
local check = require("luacuda.check")
local merge = require("luacuda.jit.front.merge")
local step = require("luacuda.jit.front.step")
local types = require("luacuda.jit.front.types")
local values = require("luacuda.jit.front.values")

local SITE_LENGTH = 56 -- of a file's name, in a fault's record

--- What walks have shown of a function, for some types of arguments.
---@class luacuda.Learnt
---@field changing table<number, table<integer, luacuda.Type>> by loop, the registers that it changes
---@field widths table<table, luacuda.Width> by local

---@class luacuda.Walk
---@field program luacuda.Program
---@field ir luacuda.Ir
---@field fn function
---@field prototype luacuda.Prototype
---@field at number
---@field state luacuda.State
---@field package learnt luacuda.Learnt
---@field package has_learnt boolean? something that this walk did not go by
---@field package mistake string? the first
---@field package returns { block: luacuda.IrBlock, results: luacuda.Value[] }[]
---@field private arrivals table<number, luacuda.Arrival[]> by place
---@field private loops table<number, luacuda.Arrival> by place: the header, and the registers there
---@field private locals table<integer, table|false> by register, those in scope
local Walk = {}
Walk.__index = Walk

---@param state luacuda.State
---@return luacuda.State
local function copy(state)
  local copied = {}
  for register, value in pairs(state) do
    copied[register] = value
  end
  return copied
end

---@param at number
---@param block luacuda.IrBlock?
---@param state luacuda.State?
function Walk:go(at, block, state)
  self.arrivals[at] = self.arrivals[at] or {}
  table.insert(self.arrivals[at], { block = block or self.ir.current, state = state or self.state })
end

--- Goes to one place with some registers set if the condition holds, and else to another.
---@param condition luacuda.Node|boolean
---@param at number
---@param sets table<integer, luacuda.Value>
---@param otherwise number
function Walk:choose(condition, at, sets, otherwise)
  if not condition then
    return self:go(otherwise)
  end
  local state, if_true = copy(self.state), nil
  for register, value in pairs(sets) do
    state[register] = value
  end
  if condition ~= true then
    local if_false
    if_true, if_false = self.ir:branch(condition)
    self:go(otherwise, if_false)
  end
  self:go(at, if_true, state)
end

---@param results luacuda.Value[]
function Walk:finish(results)
  table.insert(self.returns, { block = self.ir.current, results = results })
end

--- Joins the paths that wait at a place; nil if none does.
---@private
---@param at number
---@return luacuda.State?
function Walk:gather(at)
  local arrivals = self.arrivals[at]
  self.arrivals[at] = nil
  return arrivals and merge.paths(self.ir, arrivals, self.prototype.registers)
end

--- Gives each local the widest float that it ever holds. An integer in such a local stays one.
---@private
---@param state luacuda.State
function Walk:widen_locals(state)
  local widths = self.learnt.widths
  for register = 0, #self.locals do
    local variable, value = self.locals[register], state[register]
    local of = value and value.type
    if variable and of and of.width ~= widths[variable] and types.is_number(of) then
      local width = types.wider(of.width, widths[variable])
      self.has_learnt = self.has_learnt or width ~= widths[variable]
      widths[variable] = width
      local kind = of.kind == "int" and "either" or of.kind
      state[register] = values.coerce(self.ir, value, types.make({ kind = kind, width = width, unset = of.unset }))
    end
  end
end

--- Starts a loop, with a phi for what it is known to change. With no `entry`, only a jump back leads to it.
---@private
---@param at number
---@param entry luacuda.State?
---@return luacuda.State?
function Walk:open_loop(at, entry)
  local changing, header = self.learnt.changing[at], Ir.new_block()
  if not entry and not changing then
    return nil
  end
  local state = copy(entry or { top = 0 })
  for register = 0, changing and self.prototype.registers - 1 or -1 do
    local of = changing[register]
    if of and entry then
      state[register] = merge.phis(self.ir, header, types.join(of, (entry[register] or values.VARIOUS).type))
      merge.feed(self.ir, state[register], entry[register])
    elseif of then
      state[register] = merge.phis(self.ir, header, of)
    end
  end
  if entry then
    self.ir:jump(header)
  end
  self.ir:enter(header)
  self.loops[at] = { block = header, state = state }
  return copy(state)
end

--- Leads the paths that go round a loop back to its header, and learns where they differ from what was guessed.
---@private
---@param at number
function Walk:close_loop(at)
  local back, loop = self:gather(at), self.loops[at]
  if not back then
    return
  end
  local changing = self.learnt.changing[at] or {}
  self.learnt.changing[at] = changing
  for register = 0, self.prototype.registers - 1 do
    local value = back[register] or values.VARIOUS
    local guess = loop and (loop.state[register] or values.VARIOUS)
    local joined = types.join((guess or value).type, value.type)
    if loop and changing[register] and joined == guess.type then
      merge.feed(self.ir, guess, value)
    elseif not loop or guess.type ~= types.various and not values.are_same(guess, value) then
      changing[register], self.has_learnt = joined, true
    end
  end
  if loop then
    self.ir:jump(loop.block)
  end
end

---@private
---@param place luacuda.Place
function Walk:follow_scopes(place)
  for _, variable in ipairs(place.locals) do
    if variable.first <= place.at and place.at <= variable.last then
      self.locals[variable.register] = variable
    elseif self.locals[variable.register] == variable then
      self.locals[variable.register] = false
    end
  end
end

--- A mistake ends its path and is only noted, since it may come of types that are not final.
---@package
---@param place luacuda.Place
---@param file string
function Walk:visit(place, file)
  self:follow_scopes(place)
  local state = self:gather(place.at)
  if state then
    self:widen_locals(state)
  end
  if place.opens then
    state = self:open_loop(place.at, state)
  end
  if state then
    self.at, self.state = place.at, state
    self.ir.site = ("%s:%d"):format(file:sub(-SITE_LENGTH), place.instruction.line)
    self.program:count_instruction(place.instruction)
    local mistake = check.attempt(step, self, place.instruction)
    self.mistake = self.mistake or mistake and ("%s:%d: %s"):format(file, place.instruction.line, mistake)
  end
  if place.closes then
    self:close_loop(place.closes)
  end
end

--- Goes on from the current block, and ends in the one that follows the call.
---@param program luacuda.Program
---@param fn function
---@param outline luacuda.Outline
---@param learnt luacuda.Learnt
---@param arguments luacuda.Value[]
---@return luacuda.Value[] results
return function(program, fn, outline, learnt, arguments)
  local ir, prototype, instructions = program.ir, outline.prototype, program.instructions
  local caller, block_count = ir.current, #ir.blocks
  while true do
    local walk = { program = program, ir = ir, fn = fn, prototype = prototype, learnt = learnt }
    walk.arrivals, walk.loops, walk.returns, walk.locals = {}, {}, {}, {}
    local entry, state = Ir.new_block(), { top = 0 }
    for register = 0, prototype.registers - 1 do
      state[register] = register < prototype.parameters and (arguments[register + 1] or values.NIL) or nil
      walk.locals[register] = false
    end
    setmetatable(walk, Walk):go(1, entry, state)
    for _, place in ipairs(outline.places) do
      walk:visit(place, outline.file)
    end
    if not walk.has_learnt then
      ir:enter(caller)
      ir:jump(entry)
      return walk.mistake and check.fail("%s", walk.mistake) or merge.returns(ir, walk.returns)
    end
    ir:drop_blocks_after(block_count)
    program.instructions = instructions
  end
end
