--- A place in a dump, and the parts of one that every version of Lua writes alike.
local check = require("luacuda.check")

local MOST_INSTRUCTIONS, DEEPEST, LARGEST_COUNT = 8192, 200, 1 << 30

--- What one version of Lua writes in its own way.
---@class luacuda.DumpFormat
---@field header_bytes integer with the count of upvalues
---@field opcodes string their names, in order
---@field last_byte_mark integer the high bit of the byte that ends a number
---@field text fun(reader: luacuda.Reader): string
---@field integer fun(reader: luacuda.Reader): integer
---@field prototype fun(reader: luacuda.Reader): luacuda.Prototype

---@class luacuda.Reader
---@field texts string[] those read so far, for a format that writes each once
---@field private bytes string
---@field private at integer
---@field private format luacuda.DumpFormat
---@field private opcodes string[]
---@field private depth integer
local Reader = {}
Reader.__index = Reader

---@param bytes string
---@param format luacuda.DumpFormat
---@return luacuda.Reader
function Reader.new(bytes, format)
  local opcodes = {}
  for name in format.opcodes:gmatch("%S+") do
    opcodes[#opcodes + 1] = name
  end
  local reader = { bytes = bytes, at = format.header_bytes + 1, format = format, opcodes = opcodes }
  reader.texts, reader.depth = {}, 0
  return setmetatable(reader, Reader)
end

---@return any never
function Reader.damaged()
  check.fail("the function's bytecode is damaged")
end

---@param layout string for string.unpack
---@return any
function Reader:take(layout)
  if self.at + string.packsize(layout) > #self.bytes + 1 then
    Reader.damaged()
  end
  local value
  value, self.at = string.unpack(layout, self.bytes, self.at)
  return value
end

---@param size integer
function Reader:align(size)
  self.at = self.at + (1 - self.at) % size
end

--- Up to 64 bits, seven a byte, the highest first.
---@return integer
function Reader:unsigned()
  local value = 0
  repeat
    local byte = self:take("B")
    value = value >> 57 == 0 and value << 7 | byte & 0x7f or Reader.damaged()
  until byte & 0x80 == self.format.last_byte_mark
  return value
end

---@return integer
function Reader:count()
  local count = self:unsigned()
  return math.ult(count, LARGEST_COUNT) and count or Reader.damaged()
end

---@return string
function Reader:text()
  return self.format.text(self)
end

---@return integer
function Reader:integer()
  return self.format.integer(self)
end

---@param count integer
---@return luacuda.Instruction[]
function Reader:code(count)
  if count > MOST_INSTRUCTIONS then
    check.fail("the function is too long: it has %d instructions, and the limit is %d", count, MOST_INSTRUCTIONS)
  end
  local code = {}
  for i = 1, count do
    local word = self:take("I4")
    code[i] = {
      op = self.opcodes[(word & 0x7f) + 1] or Reader.damaged(),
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

--- By the constant's tag.
---@type table<integer, fun(reader: luacuda.Reader): any>
local CONSTANTS = {
  [0] = function() end,
  [1] = function() return false end,
  [17] = function() return true end,
  [3] = Reader.integer,
  [19] = function(reader) return reader:take("n") end,
  [4] = Reader.text,
  [20] = Reader.text,
}

---@return table<integer, any> from 0
function Reader:constants()
  local constants = {}
  for i = 0, self:count() - 1 do
    constants[i] = (CONSTANTS[self:take("B")] or Reader.damaged)(self)
  end
  return constants
end

function Reader:skip_upvalues()
  for _ = 1, self:count() do
    self:take("c3")
  end
end

function Reader:skip_upvalue_names()
  for _ = 1, self:count() do
    self:text()
  end
end

function Reader:skip_inner_functions()
  for _ = 1, self:count() do
    self:prototype()
  end
end

---@param code luacuda.Instruction[]
---@param line integer where the function starts
---@param read_number fun(reader: luacuda.Reader): integer for the places and lines that are written in full
function Reader:add_lines(code, line, read_number)
  local steps, absolute = {}, {}
  for i = 1, self:count() do
    steps[i] = self:take("b")
  end
  for _ = 1, self:count() do
    local place = read_number(self) + 1
    absolute[place] = read_number(self)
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

---@return luacuda.Prototype
function Reader:prototype()
  self.depth = self.depth < DEEPEST and self.depth + 1 or Reader.damaged()
  local prototype = self.format.prototype(self)
  self.depth = self.depth - 1
  return prototype
end

return Reader
