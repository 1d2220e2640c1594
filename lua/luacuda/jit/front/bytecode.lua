--- Reads a function's bytecode, as string.dump gives it.
local Reader = require("luacuda.jit.front.dump.reader")
local check = require("luacuda.check")

---@class luacuda.Instruction
---@field op string
---@field a integer
---@field b integer
---@field c integer
---@field k boolean
---@field bx integer
---@field jump integer
---@field line integer

--- Where a numeric for keeps each of its values, counted from its first register.
---@alias luacuda.ForRegisters { counter: integer, limit: integer, step: integer, variable: integer }

---@class luacuda.Prototype
---@field parameters integer
---@field registers integer
---@field code luacuda.Instruction[]
---@field constants table<integer, any> from 0
---@field locals { name: string, register: integer, first: integer, last: integer }[] by place in `code`
---@field for_registers luacuda.ForRegisters

local SIGNATURE = "\27Lua"

--- By the header's bytes for the version and the format.
---@type table<string, luacuda.DumpFormat>
local FORMATS = {
  ["\x54\0"] = require("luacuda.jit.front.dump.lua54"),
  ["\x55\0"] = require("luacuda.jit.front.dump.lua55"),
}

local bytecode = {}

---@param bytes string from string.dump
---@return luacuda.Prototype
function bytecode.parse(bytes)
  local format = FORMATS[bytes:match("^" .. SIGNATURE .. "(..)")]
  if not format then
    check.fail("only the bytecode of Lua 5.4 and 5.5 can be compiled")
  end
  return Reader.new(bytes, format):prototype()
end

return bytecode
