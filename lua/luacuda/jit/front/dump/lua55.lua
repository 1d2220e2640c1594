--- How Lua 5.5 dumps a function.
local FOR_REGISTERS = { limit = 0, step = 1, counter = 2, variable = 2 } -- the variable is read-only, so it counts
local WORD_BYTES = 4

local format = { header_bytes = 41, last_byte_mark = 0 }

format.opcodes = [[MOVE LOADI LOADF LOADK LOADKX LOADFALSE LFALSESKIP LOADTRUE LOADNIL GETUPVAL SETUPVAL GETTABUP
  GETTABLE GETI GETFIELD SETTABUP SETTABLE SETI SETFIELD NEWTABLE SELF ADDI ADDK SUBK MULK MODK POWK DIVK IDIVK BANDK
  BORK BXORK SHLI SHRI ADD SUB MUL MOD POW DIV IDIV BAND BOR BXOR SHL SHR MMBIN MMBINI MMBINK UNM BNOT NOT LEN CONCAT
  CLOSE TBC JMP EQ LT LE EQK EQI LTI LEI GTI GEI TEST TESTSET CALL TAILCALL RETURN RETURN0 RETURN1 FORLOOP FORPREP
  TFORPREP TFORCALL TFORLOOP SETLIST CLOSURE VARARG GETVARG ERRNNIL VARARGPREP EXTRAARG]]

--- A text is written once, and after that its number.
---@param reader luacuda.Reader
---@return string
function format.text(reader)
  local size = reader:count()
  if size == 0 then
    local number = reader:count()
    return number == 0 and "" or reader.texts[number] or reader.damaged()
  end
  local text = reader:take(("c%dx"):format(size - 1))
  table.insert(reader.texts, text)
  return text
end

--- The lowest bit is the sign.
---@param reader luacuda.Reader
---@return integer
function format.integer(reader)
  local coded = reader:unsigned()
  return coded & 1 == 0 and coded >> 1 or ~(coded >> 1)
end

---@param reader luacuda.Reader
---@return integer
local function read_word(reader)
  reader:align(WORD_BYTES)
  return reader:take("i4")
end

---@param reader luacuda.Reader
---@return luacuda.Instruction[]
local function read_code(reader)
  local count = reader:count()
  reader:align(WORD_BYTES)
  local code = reader:code(count)
  for _, instruction in ipairs(code) do
    if instruction.op == "SETLIST" or instruction.op == "NEWTABLE" then -- they give two bits of b to c
      instruction.c = instruction.c << 2 | instruction.b >> 6
      instruction.b = instruction.b & 0x3f
    end
  end
  return code
end

---@param reader luacuda.Reader
---@return luacuda.Prototype
function format.prototype(reader)
  local prototype = { for_registers = FOR_REGISTERS }
  local first_line = reader:count()
  reader:count() -- its last line
  prototype.parameters = reader:take("Bx")
  prototype.registers = reader:take("B")
  prototype.code = read_code(reader)
  prototype.constants = reader:constants()
  reader:skip_upvalues()
  reader:skip_inner_functions()
  reader:text() -- its file
  reader:add_lines(prototype.code, first_line, read_word)
  prototype.locals = reader:locals()
  reader:skip_upvalue_names()
  return prototype
end

return format
