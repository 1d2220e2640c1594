--- A function's bytecode, laid out for a walk: its places in order, with where loops and locals begin and end.
local bytecode = require("luacuda.jit.front.bytecode")

---@class luacuda.Place
---@field at number the instruction's number; a for's turn starts half a place after its FORPREP
---@field instruction luacuda.Instruction
---@field opens boolean? something jumps back to it
---@field closes number? the place of the loop whose last jump back it is
---@field locals table[] the named locals whose scope has begun or ended since the place before

---@class luacuda.Outline
---@field prototype luacuda.Prototype
---@field places luacuda.Place[]
---@field file string

---@param instruction luacuda.Instruction
---@param at number
---@return number? target
local function jump_back(instruction, at)
  if instruction.op == "FORLOOP" then
    return at + 0.5 - instruction.bx
  end
  return instruction.op == "JMP" and instruction.jump < 0 and at + 1 + instruction.jump or nil
end

---@param fn function
---@return luacuda.Outline
return function(fn)
  local prototype, places, by_number = bytecode.parse(string.dump(fn)), {}, {}
  local function add(at, instruction)
    by_number[at] = { at = at, instruction = instruction, locals = {} }
    places[#places + 1] = by_number[at]
  end
  for at, instruction in ipairs(prototype.code) do
    add(at, instruction)
    if instruction.op == "FORPREP" then
      add(at + 0.5, { op = "FORTURN", a = instruction.a, line = instruction.line })
    end
  end
  for i = #places, 1, -1 do
    local header = by_number[jump_back(places[i].instruction, places[i].at)]
    if header and not header.opens then
      header.opens, places[i].closes = true, header.at
    end
  end
  for _, variable in ipairs(prototype.locals) do
    local is_named = not variable.name:find("^%(")
    for _, at in ipairs(is_named and { variable.first, variable.last + 1 } or {}) do
      table.insert(by_number[at] and by_number[at].locals or {}, variable)
    end
  end
  return { prototype = prototype, places = places, file = debug.getinfo(fn, "S").short_src }
end
