--- What one instruction does: from the registers' types before it, its C and where it can lead.
local access = require("luacuda.jit.access")
local builtins = require("luacuda.jit.builtins")
local check = require("luacuda.check")
local operators = require("luacuda.jit.operators")
local types = require("luacuda.jit.types")

local constant, value = operators.constant, operators.value

--- One way on from an instruction. They are tried in order, and the last has no condition.
---@class luacuda.Exit
---@field to integer? the next instruction; nil for a return
---@field condition string?
---@field code string? runs first
---@field sets table<integer, luacuda.Value>? registers, all assigned at once
---@field top integer? the register after a call's open results
---@field results luacuda.Value[]? of a return

---@class luacuda.Step
---@field program luacuda.Program
---@field fn function
---@field prototype luacuda.Prototype
---@field state table<integer|"top", any> registers' types
---@field at integer
---@field site string the file and line, as a C string
local Step = {}
Step.__index = Step

---@param register integer
---@param of luacuda.Type
---@return string? variable
function Step.variable(register, of)
  return types.in_c(of) and ("r%d_%s"):format(register, types.in_c(of))
end

---@param register integer
---@return luacuda.Value
function Step:register(register)
  local of = self.state[register] or types.mixed
  return { type = of, text = Step.variable(register, of) }
end

---@param index integer
---@return luacuda.Value
function Step:constant(index)
  return constant(self.prototype.constants[index])
end

---@param first integer
---@param count integer -1 for all up to the top
---@return luacuda.Value[]
function Step:registers(first, count)
  local values = {}
  for register = first, count < 0 and self.state.top - 1 or first + count - 1 do
    values[#values + 1] = self:register(register)
  end
  return values
end

---@param register integer
---@param given luacuda.Value
---@param skip integer?
---@return luacuda.Exit[]
function Step:set(register, given, skip)
  return { { to = self.at + 1 + (skip or 0), sets = { [register] = given } } }
end

--- The jump that follows is taken if the truth is `wanted`.
---@param truth string|boolean
---@param wanted boolean
---@param sets table<integer, luacuda.Value>?
---@return luacuda.Exit[]
function Step:branch(truth, wanted, sets)
  local taken, skipped = { to = self.at + 1, sets = sets }, { to = self.at + 2 }
  if type(truth) == "boolean" then
    return { truth == wanted and taken or skipped }
  end
  taken.condition = wanted and truth or "!(" .. truth .. ")"
  return { taken, skipped }
end

---@param instruction luacuda.Instruction
---@return luacuda.Value[] results
---@return string? statement
function Step:call(instruction)
  local callee, arguments = self:register(instruction.a).type, self:registers(instruction.a + 1, instruction.b - 1)
  local fn = callee.value
  if builtins[fn] then
    return builtins[fn](arguments, self.site, self.program)
  elseif type(fn) ~= "function" then
    check.fail("cannot call %s; a kernel calls math.*, its helpers, and cu.index and its kin", types.describe(callee))
  elseif debug.getinfo(fn, "S").what == "C" then
    check.fail(fn == print and "print cannot be compiled; debug with k:interpret"
      or fn == math.random and "math.random cannot be compiled; pass in an array from cu.rand"
      or "this function is not written in Lua and cannot be compiled; use math.*, a helper, or a numeric for")
  end
  return self.program:call(fn, arguments)
end

---@type table<string, fun(step: luacuda.Step, i: luacuda.Instruction): luacuda.Exit[]>
local OPS = {}

function OPS.MOVE(step, i) return step:set(i.a, step:register(i.b)) end
function OPS.LOADI(step, i) return step:set(i.a, constant(i.bx - 0xffff)) end
function OPS.LOADF(step, i) return step:set(i.a, constant(i.bx - 65535.0)) end
function OPS.LOADK(step, i) return step:set(i.a, step:constant(i.bx)) end
function OPS.LOADFALSE(step, i) return step:set(i.a, constant(false)) end
function OPS.LFALSESKIP(step, i) return step:set(i.a, constant(false), 1) end
function OPS.LOADTRUE(step, i) return step:set(i.a, constant(true)) end
function OPS.GETUPVAL(step, i) return step:set(i.a, step.program:capture(step.fn, i.b + 1)) end
function OPS.JMP(step, i) return { { to = step.at + 1 + i.jump } } end
function OPS.CLOSE(step) return { { to = step.at + 1 } } end
function OPS.TEST(step, i) return step:branch(operators.truth(step:register(i.a)), i.k) end
function OPS.TESTSET(step, i)
  return step:branch(operators.truth(step:register(i.b)), i.k, { [i.a] = step:register(i.b) })
end
function OPS.RETURN(step, i) return { { results = step:registers(i.a, i.b - 1) } } end
function OPS.RETURN1(step, i) return { { results = step:registers(i.a, 1) } } end
function OPS.RETURN0() return { { results = {} } } end

function OPS.LOADNIL(step, i)
  local sets = {}
  for register = i.a, i.a + i.b do
    sets[register] = constant(nil)
  end
  return { { to = step.at + 1, sets = sets } }
end

function OPS.GETTABUP(step, i)
  local name = debug.getupvalue(step.fn, i.b + 1)
  local found = access.get(step.program, step.program:capture(step.fn, i.b + 1), step:constant(i.c), step.site)
  if name == "_ENV" and found.type.kind == "nil" then
    check.fail("unknown global '%s'; declare it local, or pass it as an argument", step.prototype.constants[i.c])
  end
  return step:set(i.a, found)
end

for suffix,
  key in pairs({ TABLE = Step.register, I = function(_, index) return constant(index) end, FIELD = Step.constant }) do
  OPS["GET" .. suffix] = function(step, i)
    return step:set(i.a, access.get(step.program, step:register(i.b), key(step, i.c), step.site))
  end
  OPS["SET" .. suffix] = function(step, i)
    local given = i.k and step:constant(i.c) or step:register(i.c)
    return { { to = step.at + 1,
      code = access.put(step.program, step:register(i.a), key(step, i.b), given, step.site) } }
  end
end

-- Each is followed by its metamethod's instruction, which numbers skip.
for op in ("ADD SUB MUL MOD POW DIV IDIV BAND BOR BXOR SHL SHR"):gmatch("%S+") do
  for suffix,
    right in pairs({ [""] = Step.register, K = Step.constant, I = function(_, c) return constant(c - 127) end }) do
    OPS[op .. suffix] = function(step, i)
      local a, b = step:register(i.b), right(step, i.c)
      if op .. suffix == "SHLI" then
        a, b = b, a
      end
      return step:set(i.a, operators.binary(op, a, b, step.site), 1)
    end
  end
end

for op in ("UNM BNOT NOT LEN"):gmatch("%S+") do
  OPS[op] = function(step, i) return step:set(i.a, operators.unary(op, step:register(i.b), step.site)) end
end

for op, symbol in pairs(
  { EQ = "==", LT = "<", LE = "<=", EQK = "==", EQI = "==", LTI = "<", LEI = "<=", GTI = "<", GEI = "<=" }) do
  OPS[op] = function(step, i)
    local a = step:register(i.a)
    local b = op == "EQK" and step:constant(i.b) or #op == 3 and constant(i.b - 127) or step:register(i.b)
    return step:branch(op:find("^G") and operators.compare(symbol, b, a) or not op:find("^G")
      and operators.compare(symbol, a, b), i.k)
  end
end

function OPS.CALL(step, i)
  local results, code = step:call(i)
  local sets, count = {}, i.c == 0 and #results or i.c - 1
  for n = 1, count do
    sets[i.a + n - 1] = results[n] or constant(nil)
  end
  return { { to = step.at + 1, code = code, sets = sets, top = i.a + count } }
end

function OPS.TAILCALL(step, i)
  local results, code = step:call(i)
  return { { code = code, results = results } }
end

-- An integer loop keeps the count of turns left where a float one keeps its limit, as Lua's does.
function OPS.FORPREP(step, i)
  local first, limit, by = table.unpack(step:registers(i.a, 3))
  local of = operators.widen(types.int, first, by)
  local sets, runs
  if of == types.int then
    local last = operators.number(limit).type.kind == "int" and limit.text
      or ("lc_limit(%s, %s)"):format(limit.text, by.text)
    runs = ("lc_step(c, %s > 0, %s < 0, %s) ? %s <= %s : %s >= %s"):format(by.text, by.text, step.site, first.text,
      last, first.text, last)
    runs = ("(%s) && %s == %s"):format(runs, limit.text, limit.text)
    sets = { value(of, "%s", first.text), value(of, "lc_turns(%s, %s, %s)", first.text, last, by.text),
      value(of, "%s", by.text) }
  else
    local x, last, stride
    of, x, last, stride = operators.widen(of, first, limit, by)
    runs = ("lc_step(c, %s > 0, %s < 0, %s) ? !(%s < %s) : !(%s < %s)"):format(stride, stride, step.site, last, x, x,
      last)
    sets = { value(of, "%s", x), value(of, "%s", last), value(of, "%s", stride) }
  end
  sets = { [i.a] = sets[1], [i.a + 1] = sets[2], [i.a + 2] = sets[3], [i.a + 3] = sets[1] }
  return { { to = step.at + 1, condition = runs, sets = sets }, { to = step.at + i.bx + 2 } }
end

function OPS.FORLOOP(step, i)
  local index, limit, by = table.unpack(step:registers(i.a, 3))
  local advanced = operators.binary("ADD", index, by, step.site)
  local again = { to = step.at + 1 - i.bx, sets = { [i.a] = advanced, [i.a + 3] = advanced } }
  if advanced.type == types.int then
    again.condition, again.sets[i.a + 1] = limit.text .. " != 0", operators.binary("SUB", limit, constant(1), step.site)
  else
    again.condition = ("%s > 0 ? %s <= %s : %s <= %s"):format(by.text, advanced.text, limit.text, limit.text,
      advanced.text)
  end
  return { again, { to = step.at + 1 } }
end

local REFUSED = {
  NEWTABLE = "a kernel cannot make a table; use locals, or pass an array",
  CONCAT = "a kernel has no strings; use numbers, and debug with k:interpret",
  CLOSURE = "a kernel cannot define a function; define the helper outside it",
  SETUPVAL = "a kernel cannot assign a captured variable; write to an array, with cu.atomic_add if it is shared",
  SETTABUP = "a kernel cannot assign a global or a table's field; declare it local, or write to an array",
  SELF = "a kernel cannot call methods; write a[i][j], #a or math.sqrt(x)",
  TFORPREP = "a kernel has no generic for; write for i = 1, #a do",
  VARARGPREP = "a kernel cannot take '...'; name its parameters",
}

---@return luacuda.Exit[]
function Step:exits()
  local instruction = self.prototype.code[self.at]
  local op = OPS[instruction.op]
    or check.fail("%s", REFUSED[instruction.op] or ("a kernel cannot use " .. instruction.op))
  return op(self, instruction)
end

return Step
