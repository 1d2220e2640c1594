--- How Lua 5.4 dumps a function.
local FOR_REGISTERS = { counter = 0, limit = 1, step = 2, variable = 3 }

local format = { header_bytes = 32, last_byte_mark = 0x80 }

format.opcodes = [[MOVE LOADI LOADF LOADK LOADKX LOADFALSE LFALSESKIP LOADTRUE LOADNIL GETUPVAL SETUPVAL GETTABUP
  GETTABLE GETI GETFIELD SETTABUP SETTABLE SETI SETFIELD NEWTABLE SELF ADDI ADDK SUBK MULK MODK POWK DIVK IDIVK BANDK
  BORK BXORK SHRI SHLI ADD SUB MUL MOD POW DIV IDIV BAND BOR BXOR SHL SHR MMBIN MMBINI MMBINK UNM BNOT NOT LEN CONCAT
  CLOSE TBC JMP EQ LT LE EQK EQI LTI LEI GTI GEI TEST TESTSET CALL TAILCALL RETURN RETURN0 RETURN1 FORLOOP FORPREP
  TFORPREP TFORCALL TFORLOOP SETLIST CLOSURE VARARG VARARGPREP EXTRAARG]]

---@param reader luacuda.Reader
---@return string
function format.text(reader)
  return reader:take("c" .. math.max(reader:count() - 1, 0))
end

---@param reader luacuda.Reader
---@return integer
function format.integer(reader)
  return reader:take("j")
end

---@param reader luacuda.Reader
---@return luacuda.Prototype
function format.prototype(reader)
  local prototype = { for_registers = FOR_REGISTERS }
  reader:text() -- its file
  local first_line = reader:count()
  reader:count() -- its last line
  prototype.parameters = reader:take("Bx")
  prototype.registers = reader:take("B")
  prototype.code = reader:code(reader:count())
  prototype.constants = reader:constants()
  reader:skip_upvalues()
  reader:skip_inner_functions()
  reader:add_lines(prototype.code, first_line, reader.count)
  prototype.locals = reader:locals()
  reader:skip_upvalue_names()
  return prototype
end

return format
