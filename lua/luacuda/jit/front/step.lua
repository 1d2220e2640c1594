--- What each instruction does. A handler takes the walk, whose `state` it changes, and says where control goes.
local access = require("luacuda.jit.front.access")
local check = require("luacuda.check")
local for_loop = require("luacuda.jit.front.for_loop")
local operators = require("luacuda.jit.front.operators")
local types = require("luacuda.jit.front.types")
local values = require("luacuda.jit.front.values")

local SHORT_BIAS, LONG_BIAS = 127, 0xffff -- of signed operands

---@alias luacuda.Operand fun(walk: luacuda.Walk, field: integer): luacuda.Value

---@type luacuda.Operand
local function register(walk, field)
  return walk.state[field] or values.VARIOUS
end

---@type luacuda.Operand
local function constant(walk, field)
  return values.constant(walk.ir, walk.prototype.constants[field])
end

---@type luacuda.Operand
local function immediate(walk, field)
  return values.constant(walk.ir, field)
end

---@type luacuda.Operand
local function signed(walk, field)
  return immediate(walk, field - SHORT_BIAS)
end

---@param walk luacuda.Walk
---@param first integer
---@param count integer -1 for all up to the top
---@return luacuda.Value[]
local function registers(walk, first, count)
  local list = {}
  for field = first, count < 0 and walk.state.top - 1 or first + count - 1 do
    list[#list + 1] = register(walk, field)
  end
  return list
end

--- Sets a register and goes on, past `skipped` instructions.
---@param walk luacuda.Walk
---@param field integer
---@param value luacuda.Value
---@param skipped integer?
local function set(walk, field, value, skipped)
  walk.state[field] = value
  walk:go(walk.at + 1 + (skipped or 0))
end

--- The jump that follows is taken if the truth is `wanted`.
---@param walk luacuda.Walk
---@param truth luacuda.Node|boolean
---@param wanted boolean
---@param sets table<integer, luacuda.Value>? registers, if it is taken
local function test(walk, truth, wanted, sets)
  local taken = walk.at + 2 + walk.prototype.code[walk.at + 1].jump
  if type(truth) == "boolean" then
    walk:choose(truth == wanted, taken, sets or {}, walk.at + 2)
  else
    walk:choose(wanted and truth or walk.ir:negation(truth), taken, sets or {}, walk.at + 2)
  end
end

---@type table<string, fun(walk: luacuda.Walk, i: luacuda.Instruction)>
local OPS = {}

function OPS.MOVE(walk, i) set(walk, i.a, register(walk, i.b)) end
function OPS.LOADI(walk, i) set(walk, i.a, immediate(walk, i.bx - LONG_BIAS)) end
function OPS.LOADF(walk, i) set(walk, i.a, values.constant(walk.ir, i.bx - LONG_BIAS + 0.0)) end
function OPS.LOADK(walk, i) set(walk, i.a, constant(walk, i.bx)) end
function OPS.LOADFALSE(walk, i) set(walk, i.a, values.constant(walk.ir, false)) end
function OPS.LFALSESKIP(walk, i) set(walk, i.a, values.constant(walk.ir, false), 1) end
function OPS.LOADTRUE(walk, i) set(walk, i.a, values.constant(walk.ir, true)) end
function OPS.GETUPVAL(walk, i) set(walk, i.a, walk.program:capture(walk.fn, i.b + 1)) end
function OPS.JMP(walk, i) walk:go(walk.at + 1 + i.jump) end
function OPS.CLOSE(walk) walk:go(walk.at + 1) end
function OPS.TEST(walk, i) test(walk, operators.truth(register(walk, i.a)), i.k) end
function OPS.RETURN(walk, i) walk:finish(registers(walk, i.a, i.b - 1)) end
function OPS.RETURN1(walk, i) walk:finish(registers(walk, i.a, 1)) end
function OPS.RETURN0(walk) walk:finish({}) end
function OPS.LEN(walk, i) set(walk, i.a, access.length(walk.ir, register(walk, i.b))) end
function OPS.UNM(walk, i) set(walk, i.a, operators.apply(walk.ir, "NEG", register(walk, i.b))) end
function OPS.BNOT(walk, i) set(walk, i.a, operators.apply(walk.ir, "BNOT", register(walk, i.b))) end
function OPS.NEWTABLE(walk, i) set(walk, i.a, { type = types.list, items = {} }, 1) end

function OPS.SETLIST(walk, i)
  set(walk, i.a, { type = types.list, items = registers(walk, i.a + 1, i.b > 0 and i.b or -1) }, i.k and 1 or 0)
end

function OPS.TESTSET(walk, i)
  local value = register(walk, i.b)
  test(walk, operators.truth(value), i.k, { [i.a] = value })
end

function OPS.NOT(walk, i)
  local truth = operators.truth(register(walk, i.b))
  if type(truth) == "boolean" then
    truth = walk.ir:boolean(truth)
  end
  set(walk, i.a, values.bool(walk.ir:negation(truth)))
end

function OPS.LOADNIL(walk, i)
  for field = i.a, i.a + i.b do
    walk.state[field] = values.NIL
  end
  walk:go(walk.at + 1)
end

function OPS.GETTABUP(walk, i)
  local found = access.get(walk.program, walk.program:capture(walk.fn, i.b + 1), constant(walk, i.c))
  if found == values.NIL and debug.getupvalue(walk.fn, i.b + 1) == "_ENV" then
    check.fail("unknown global '%s'; declare it local, or pass it as an argument", walk.prototype.constants[i.c])
  end
  set(walk, i.a, found)
end

for suffix, key in pairs({ TABLE = register, I = immediate, FIELD = constant }) do
  OPS["GET" .. suffix] = function(walk, i)
    set(walk, i.a, access.get(walk.program, register(walk, i.b), key(walk, i.c)))
  end
  OPS["SET" .. suffix] = function(walk, i)
    access.put(walk.program, register(walk, i.a), key(walk, i.b), (i.k and constant or register)(walk, i.c))
    walk:go(walk.at + 1)
  end
end

-- Each is followed by its metamethod's instruction, which numbers skip.
for op in ("ADD SUB MUL MOD POW DIV IDIV BAND BOR BXOR SHL SHR"):gmatch("%S+") do
  for suffix, right in pairs({ [""] = register, K = constant, I = signed }) do
    OPS[op .. suffix] = function(walk, i)
      set(walk, i.a, operators.apply(walk.ir, op, register(walk, i.b), right(walk, i.c)), 1)
    end
  end
end

function OPS.SHLI(walk, i)
  set(walk, i.a, operators.apply(walk.ir, "SHL", signed(walk, i.c), register(walk, i.b)), 1)
end

for op, right in pairs({ EQ = register, EQK = constant, EQI = signed }) do
  OPS[op] = function(walk, i)
    test(walk, operators.equal(walk.ir, register(walk, i.a), right(walk, i.b)), i.k)
  end
end

for op, comparison in pairs({ LT = "lt", LE = "le" }) do
  OPS[op] = function(walk, i)
    test(walk, operators.order(walk.ir, comparison, register(walk, i.a), register(walk, i.b)), i.k)
  end
  OPS[op .. "I"] = function(walk, i)
    test(walk, operators.order(walk.ir, comparison, register(walk, i.a), signed(walk, i.b)), i.k)
  end
  OPS[op:gsub("L", "G") .. "I"] = function(walk, i)
    test(walk, operators.order(walk.ir, comparison, signed(walk, i.b), register(walk, i.a)), i.k)
  end
end

---@param walk luacuda.Walk
---@param i luacuda.Instruction
---@return luacuda.Value[]
local function call(walk, i)
  return walk.program:call(register(walk, i.a), registers(walk, i.a + 1, i.b - 1))
end

function OPS.CALL(walk, i)
  local results, state = call(walk, i), walk.state
  state.top = i.a + (i.c == 0 and #results or i.c - 1)
  for field = i.a, math.max(state.top, walk.prototype.registers) - 1 do
    state[field] = field < state.top and (results[field - i.a + 1] or values.NIL) or nil
  end
  walk:go(walk.at + 1)
end

function OPS.TAILCALL(walk, i)
  walk:finish(call(walk, i))
end

--- What the for loop whose registers start at `first` keeps.
---@param walk luacuda.Walk
---@param first integer
---@return luacuda.Value counter
---@return luacuda.Value limit
---@return luacuda.Value step
local function loop_values(walk, first)
  local at = walk.prototype.for_registers
  return register(walk, first + at.counter), register(walk, first + at.limit), register(walk, first + at.step)
end

function OPS.FORPREP(walk, i)
  local kept, runs = for_loop.prepare(walk.ir, table.unpack(registers(walk, i.a, 3)))
  local at = walk.prototype.for_registers
  local sets = { [i.a + at.variable] = values.VARIOUS }
  sets[i.a + at.counter], sets[i.a + at.limit], sets[i.a + at.step] = table.unpack(kept)
  walk:choose(runs, walk.at + 0.5, sets, walk.at + i.bx + 2)
end

--- No instruction of Lua's: it stands half a place after FORPREP, and starts each turn.
function OPS.FORTURN(walk, i)
  local counter, limit, step = loop_values(walk, i.a)
  for_loop.begin_turn(walk.ir, counter, limit, step)
  walk.state[i.a + walk.prototype.for_registers.variable] = counter
  walk:go(math.ceil(walk.at))
end

function OPS.FORLOOP(walk, i)
  local following, goes_on = for_loop.advance(walk.ir, loop_values(walk, i.a))
  local sets = { [i.a + walk.prototype.for_registers.counter] = following }
  walk:choose(goes_on, walk.at + 0.5 - i.bx, sets, walk.at + 1)
end

local REFUSED = {
  CONCAT = "a kernel has no strings; use numbers, and debug with k:interpret",
  CLOSURE = "a kernel cannot define a function; define the helper outside it",
  SETUPVAL = "a kernel cannot assign a captured variable; write to an array, with cu.atomic_add if it is shared",
  SETTABUP = "a kernel cannot assign a global or a table's field; declare it local, or write to an array",
  ERRNNIL = "a kernel cannot define a global; declare it local",
  SELF = "a kernel cannot call methods; write a[i][j], #a or math.sqrt(x)",
  TFORPREP = "a kernel has no generic for; write for i = 1, #a do",
  VARARGPREP = "a kernel cannot take '...'; name its parameters",
}

---@param walk luacuda.Walk
---@param instruction luacuda.Instruction
return function(walk, instruction)
  local op = instruction.op
  local handler = OPS[op]
  if not handler then
    check.fail("%s", REFUSED[op] or ("a kernel cannot use " .. op))
  end
  handler(walk, instruction)
end
