--- Reads a function's Lua 5.4 bytecode, as string.dump gives it.
local check = require("luacuda.check")

local OPCODES = {}
for name in ([[MOVE LOADI LOADF LOADK LOADKX LOADFALSE LFALSESKIP LOADTRUE LOADNIL GETUPVAL SETUPVAL GETTABUP GETTABLE
  GETI GETFIELD SETTABUP SETTABLE SETI SETFIELD NEWTABLE SELF ADDI ADDK SUBK MULK MODK POWK DIVK IDIVK BANDK BORK
  BXORK SHRI SHLI ADD SUB MUL MOD POW DIV IDIV BAND BOR BXOR SHL SHR MMBIN MMBINI MMBINK UNM BNOT NOT LEN CONCAT
  CLOSE TBC JMP EQ LT LE EQK EQI LTI LEI GTI GEI TEST TESTSET CALL TAILCALL RETURN RETURN0 RETURN1 FORLOOP FORPREP
  TFORPREP TFORCALL TFORLOOP SETLIST CLOSURE VARARG VARARGPREP EXTRAARG]]):gmatch("%S+") do
  OPCODES[#OPCODES + 1] = name
end

---@class luacuda.Instruction
---@field op string
---@field a integer
---@field b integer
---@field c integer
---@field k boolean
---@field bx integer
---@field jump integer
---@field line integer

---@class luacuda.Prototype
---@field parameters integer
---@field code luacuda.Instruction[]
---@field constants table<integer, any> from 0
---@field locals { name: string, register: integer, first: integer, last: integer }[] by place in `code`

---@param bytes string
---@return luacuda.Prototype
local function parse(bytes)
  local at = 33 -- after the header and the count of upvalues
  local function take(format)
    local value
    value, at = string.unpack(format, bytes, at)
    return value
  end
  local function count()
    local value, byte = 0, 0
    while byte < 0x80 do
      byte = take("B")
      value = value << 7 | byte & 0x7f
    end
    return value
  end
  local function text()
    return take("c" .. math.max(count() - 1, 0))
  end
  local CONSTANTS = { [1] = function() return false end, [17] = function() return true end, [0] = function() end,
    [3] = function() return take("j") end, [19] = function() return take("n") end, [4] = text, [20] = text }

  local function read_locals(prototype)
    for i = 1, count() do
      local variable = { name = text(), first = count() + 1, last = count(), register = 0 }
      for _, earlier in ipairs(prototype.locals) do
        variable.register = variable.register + (earlier.last >= variable.first and 1 or 0)
      end
      prototype.locals[i] = variable
    end
  end

  local function read_lines(prototype, line)
    local steps, absolute = {}, {}
    for i = 1, count() do
      steps[i] = take("b")
    end
    for _ = 1, count() do
      local place = count() + 1
      absolute[place] = count()
    end
    for i, instruction in ipairs(prototype.code) do
      line = absolute[i] or line + (steps[i] or 0)
      instruction.line = line
    end
  end

  local function read_function()
    local _, first_line = text(), count()
    count()
    local prototype = { parameters = take("Bxx"), code = {}, constants = {}, locals = {} }
    for i = 1, count() do
      local word = take("I4")
      prototype.code[i] = { op = OPCODES[(word & 0x7f) + 1], a = word >> 7 & 0xff, k = word >> 15 & 1 == 1,
        b = word >> 16 & 0xff, c = word >> 24, bx = word >> 15, jump = (word >> 7) - 0xffffff }
    end
    for i = 0, count() - 1 do
      prototype.constants[i] = CONSTANTS[take("B")]()
    end
    take("c" .. 3 * count()) -- where its upvalues come from
    for _ = 1, count() do
      read_function()
    end
    read_lines(prototype, first_line)
    read_locals(prototype)
    for _ = 1, count() do
      text()
    end
    return prototype
  end
  return read_function()
end

---@param fn function written in Lua
---@return luacuda.Prototype
return function(fn)
  local bytes = string.dump(fn)
  if bytes:sub(1, 6) ~= "\27Lua\x54\0" then
    check.fail("only Lua 5.4's bytecode can be compiled")
  end
  return parse(bytes)
end
