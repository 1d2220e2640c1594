--- Writes an inferred function as C that is CUDA too. An instruction is a label, and a register is one
--- variable for each type that it takes; the compiler's optimiser makes loops and registers of them.
local Step = require("luacuda.jit.step")
local types = require("luacuda.jit.types")

---@param map table<integer, any>
---@return integer[]
local function sorted_places(map)
  local places = {}
  for place in pairs(map) do
    places[#places + 1] = math.type(place) and place or nil
  end
  table.sort(places)
  return places
end

--- Brings the registers from their types in `state`, or their new values, to those in `target`.
---@param state table
---@param sets table<integer, luacuda.Value>
---@param target table
---@return string
local function transition(state, sets, target)
  local reads, writes = {}, {}
  for _, register in ipairs(sorted_places(target)) do
    local variable, before = Step.variable(register, target[register]), state[register]
    local source = sets[register] and sets[register].text or not sets[register] and before
      and Step.variable(register, before)
    if source and (sets[register] or variable and source ~= variable) then
      local c_type = types.in_c(target[register]) or types.in_c(sets[register].type)
      reads[#reads + 1] = ("const %s t%d = %s;"):format(c_type, register, source)
      writes[#writes + 1] = variable and ("%s = t%d;"):format(variable, register)
    end
  end
  return table.concat(reads, " ") .. " " .. table.concat(writes, " ")
end

---@param inferred luacuda.Inferred
---@param state table
---@param exit luacuda.Exit
---@return string
local function exit_text(inferred, state, exit)
  local parts = { exit.code }
  for i, result in ipairs(exit.results or {}) do
    parts[#parts + 1] = result.text and types.in_c(inferred.results[i]) and ("*out%d = %s;"):format(i, result.text)
  end
  parts[#parts + 1] = exit.to and transition(state, exit.sets or {}, inferred.states[exit.to])
    .. (" goto at%d;"):format(exit.to) or "return;"
  return ("%s{ %s }"):format(exit.condition and "if (" .. exit.condition .. ") " or "", table.concat(parts, " "))
end

---@param name string
---@param inferred luacuda.Inferred
---@return string
return function(name, inferred)
  local parameters, given, declared, declarations, body = { "const lc_context *c" }, {}, {}, {}, {}
  for i, of in ipairs(inferred.parameters) do
    parameters[#parameters + 1] = types.in_c(of) and ("%s in%d"):format(types.in_c(of), i)
    given[i - 1] = { type = of, text = types.in_c(of) and "in" .. i }
  end
  for i, of in ipairs(inferred.results) do
    parameters[#parameters + 1] = types.in_c(of) and ("%s *out%d"):format(types.in_c(of), i)
  end
  for _, at in ipairs(sorted_places(inferred.states)) do
    local state, exits = inferred.states[at], {}
    for _, register in ipairs(sorted_places(state)) do
      local variable = Step.variable(register, state[register])
      if variable and not declared[variable] then
        declared[variable], declarations[#declarations + 1] = true,
          ("%s %s = {0};"):format(types.in_c(state[register]), variable)
      end
    end
    for i, exit in ipairs(inferred.exits[at]) do
      exits[i] = exit_text(inferred, state, exit)
    end
    body[#body + 1] = ("at%d: %s"):format(at, table.concat(exits, " "))
  end
  return ("LC_FUNCTION void %s(%s) {\n%s\n{ %s }\n%s\n}\n"):format(name, table.concat(parameters, ", "),
    table.concat(declarations, " "), transition({}, given, inferred.states[1]), table.concat(body, "\n"))
end
