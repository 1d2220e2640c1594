--- Finds the type of every register before every instruction, by following the code until nothing changes.
local Step = require("luacuda.jit.step")
local bytecode = require("luacuda.jit.bytecode")
local check = require("luacuda.check")
local types = require("luacuda.jit.types")

---@class luacuda.Inferred
---@field parameters luacuda.Type[]
---@field states table<integer, table> by instruction; none for those never reached
---@field exits table<integer, luacuda.Exit[]>
---@field results luacuda.Type[]

---@param old table?
---@param new table
---@return table? joined nil if `old` covers `new`
local function join_states(old, new)
  local joined, changed = {}, not old
  for register, of in pairs(old or new) do
    joined[register] = (register == "top" or not old) and new[register] or types.join(of, new[register] or types.mixed)
    changed = changed or joined[register] ~= of
  end
  joined.top = new.top
  return changed and joined or nil
end

--- Gives each named local the widest type assigned to it. Returns whether one of those grew.
---@param prototype luacuda.Prototype
---@param widest table<table, luacuda.Type>
---@param state table
---@param at integer
---@return boolean
local function widen_locals(prototype, widest, state, at)
  local grew = false
  for _, variable in ipairs(prototype.locals) do
    local of = state[variable.register]
    if variable.first <= at and at <= variable.last and of and types.is_number(of)
      and not variable.name:find("^%(") then
      local before = widest[variable]
      widest[variable] = types.join(before or types.plain(of), types.plain(of))
      grew = grew or before ~= nil and before ~= widest[variable]
      state[variable.register] = widest[variable].kind == of.kind and of or types.join(of, widest[variable])
    end
  end
  return grew
end

---@param file string
---@param line integer
---@return string literal
local function site_text(file, line)
  local function escaped(letter) return ("\\%03o"):format(letter:byte()) end
  return '"' .. ("%s:%d"):format(file:sub(-56), line):gsub("[^A-Za-z0-9./:_ -]", escaped) .. '"'
end

--- One pass. An instruction may fail before its types are final, so its mistake is only noted.
---@param program luacuda.Program
---@param fn function
---@param prototype luacuda.Prototype
---@param parameters luacuda.Type[]
---@param widest table<table, luacuda.Type> by local
---@return luacuda.Inferred inferred
---@return table<integer, string> mistakes
local function follow(program, fn, prototype, parameters, widest)
  local inferred, mistakes, waiting = { parameters = parameters, states = {}, exits = {}, results = {} }, {}, {}
  local function reach(at, state)
    local grew = widen_locals(prototype, widest, state, at)
    local joined = join_states(inferred.states[at], state)
    if joined then
      inferred.states[at], waiting[#waiting + 1] = joined, at
    end
    return grew
  end
  local start, file = { top = 0 }, debug.getinfo(fn, "S").short_src
  for i = 1, prototype.parameters do
    start[i - 1] = parameters[i] or types["nil"]
  end
  reach(1, start)
  while waiting[1] do
    local at = table.remove(waiting)
    local step = { program = program, fn = fn, prototype = prototype, state = inferred.states[at], at = at }
    step.site = site_text(file, prototype.code[at].line)
    local mistake, exits = check.attempt(Step.exits, setmetatable(step, Step))
    inferred.exits[at], mistakes[at] = exits or {}, mistake
    for _, exit in ipairs(inferred.exits[at]) do
      local state = { top = exit.top or 0 }
      for register, of in pairs(step.state) do
        state[register] = state[register] or of
      end
      state.top = exit.top or step.state.top
      for register, given in pairs(exit.sets or {}) do
        state[register] = given.type
      end
      if exit.to and reach(exit.to, state) then
        return follow(program, fn, prototype, parameters, widest) -- a local grew: start again
      end
    end
  end
  return inferred, mistakes
end

---@param inferred luacuda.Inferred
---@param count integer of instructions
local function join_results(inferred, count)
  local has_returned = false
  for at = 1, count do
    local returned = ((inferred.exits[at] or {})[1] or {}).results
    if returned then
      for i = 1, math.max(#returned, #inferred.results) do
        local of = returned[i] and types.plain(returned[i].type) or types["nil"]
        inferred.results[i] = has_returned and types.join(inferred.results[i] or types["nil"], of) or of
      end
      has_returned = true
    end
  end
end

---@param program luacuda.Program
---@param fn function
---@param parameters luacuda.Type[]
---@return luacuda.Inferred
return function(program, fn, parameters)
  local prototype = bytecode.parse(string.dump(fn))
  local inferred, mistakes = follow(program, fn, prototype, parameters, {})
  for at, instruction in ipairs(prototype.code) do
    if mistakes[at] then
      check.fail("%s:%d: %s", debug.getinfo(fn, "S").short_src, instruction.line, mistakes[at])
    end
  end
  join_results(inferred, #prototype.code)
  return inferred
end
