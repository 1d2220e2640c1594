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
---@field registers integer
---@field code luacuda.Instruction[]
---@field constants table<integer, any> from 0
---@field locals { name: string, register: integer, first: integer, last: integer }[] by place in `code`

local HEADER, HEADER_BYTES = "\27Lua\x54\0", 32 -- with the count of upvalues
local MOST_INSTRUCTIONS, DEEPEST = 8192, 200

---@class luacuda.Reader
---@field bytes string
---@field at integer
local Reader = {}
Reader.__index = Reader

---@return any never
local function damaged()
  check.fail("the function's bytecode is damaged")
end

---@param format string for string.unpack
---@return any
function Reader:take(format)
  if self.at + string.packsize(format) > #self.bytes + 1 then
    damaged()
  end
  local value
  value, self.at = string.unpack(format, self.bytes, self.at)
  return value
end

--- Seven bits a byte, of which the last has its high bit set.
---@return integer
function Reader:count()
  local value, byte = 0, 0
  while byte < 0x80 do
    byte = self:take("B")
    value = value < 1 << 23 and value << 7 | byte & 0x7f or damaged()
  end
  return value
end

---@return string
function Reader:text()
  return self:take("c" .. math.max(self:count() - 1, 0))
end

--- By the constant's tag.
---@type table<integer, fun(reader: luacuda.Reader): any>
local CONSTANTS = {
  [0] = function() end,
  [1] = function() return false end,
  [17] = function() return true end,
  [3] = function(reader) return reader:take("j") end,
  [19] = function(reader) return reader:take("n") end,
  [4] = Reader.text,
  [20] = Reader.text,
}

---@return luacuda.Instruction[]
function Reader:code()
  local code, count = {}, self:count()
  if count > MOST_INSTRUCTIONS then
    check.fail("the function is too long: it has %d instructions, and the limit is %d", count, MOST_INSTRUCTIONS)
  end
  for i = 1, count do
    local word = self:take("I4")
    code[i] = {
      op = OPCODES[(word & 0x7f) + 1] or damaged(),
      a = word >> 7 & 0xff,
      k = word >> 15 & 1 == 1,
      b = word >> 16 & 0xff,
      c = word >> 24,
      bx = word >> 15,
      jump = (word >> 7) - 0xffffff,
    }
  end
  return code
end

---@param code luacuda.Instruction[]
---@param line integer where the function starts
function Reader:add_lines(code, line)
  local steps, absolute = {}, {}
  for i = 1, self:count() do
    steps[i] = self:take("b")
  end
  for _ = 1, self:count() do
    local place = self:count() + 1
    absolute[place] = self:count()
  end
  for i, instruction in ipairs(code) do
    line = absolute[i] or line + (steps[i] or 0)
    instruction.line = line
  end
end

---@return table[]
function Reader:locals()
  local locals, in_scope = {}, {}
  for i = 1, self:count() do
    local variable = { name = self:text(), first = self:count() + 1, last = self:count() }
    while in_scope[1] and in_scope[#in_scope].last < variable.first do
      table.remove(in_scope)
    end
    variable.register = #in_scope
    locals[i], in_scope[#in_scope + 1] = variable, variable
  end
  return locals
end

---@param depth integer
---@return luacuda.Prototype
function Reader:prototype(depth)
  self:text() -- its file
  local first_line = depth <= DEEPEST and self:count() or damaged()
  self:count() -- its last line
  local parameters, registers = self:take("Bx"), self:take("B")
  local code, constants = self:code(), {}
  for i = 0, self:count() - 1 do
    constants[i] = (CONSTANTS[self:take("B")] or damaged)(self)
  end
  for _ = 1, self:count() do
    self:take("c3") -- where an upvalue comes from
  end
  for _ = 1, self:count() do
    self:prototype(depth + 1)
  end
  self:add_lines(code, first_line)
  local locals = self:locals()
  for _ = 1, self:count() do
    self:text() -- an upvalue's name
  end
  return { parameters = parameters, registers = registers, code = code, constants = constants, locals = locals }
end

local bytecode = {}

---@param bytes string from string.dump
---@return luacuda.Prototype
function bytecode.parse(bytes)
  if bytes:sub(1, #HEADER) ~= HEADER then
    check.fail("only Lua 5.4's bytecode can be compiled")
  end
  return setmetatable({ bytes = bytes, at = HEADER_BYTES + 1 }, Reader):prototype(1)
end

return bytecode
