--- Elements and complex numbers as text, in any locale.
local c_locale = require("luacuda.c_locale")
local check = require("luacuda.check")
local core = require("luacuda.core")

local is_complex = core.functions.is_complex

local DIGITS = { float16 = 4, bfloat16 = 3, float32 = 7, float64 = 8, complex64 = 7, complex128 = 8 }
local LUAS_DIGITS = 14

local number_text = {}

---@param value number
---@param digits integer
---@return string
local function float_text(value, digits)
  if value ~= value then
    return "nan"
  end
  local text = c_locale.number("%." .. digits .. "g", value)
  return text:find("^-?%d+$") and text .. ".0" or text
end

---@param z luacuda.Complex
---@param digits integer
---@return string
local function complex_text(z, digits)
  local imaginary = float_text(z.imag, digits)
  local sign = imaginary:find("^-") and "" or "+"
  return float_text(z.real, digits) .. sign .. imaginary .. "i"
end

--- With the digits that its dtype has.
---@param value any
---@param dtype string
---@return string
function number_text.of_element(value, dtype)
  if is_complex(value) then
    return complex_text(value, DIGITS[dtype])
  elseif math.type(value) == "float" then
    return float_text(value, DIGITS[dtype])
  elseif dtype == "uint64" and value < 0 then
    local tens = (value >> 1) // 5
    return ("%d%d"):format(tens, value - tens * 10)
  end
  return tostring(value)
end

--- A complex number's __tostring.
---@param z luacuda.Complex
---@return string
function number_text.of_complex(z)
  check.arguments("tostring", check.that, is_complex(z), "argument 1", "a complex number", z)
  return complex_text(z, LUAS_DIGITS)
end

--- Its __concat: it joins strings as Lua's own numbers do.
---@param ... any the two operands
---@return string
function number_text.concat(...)
  local operands = { ... }
  for i = 1, 2 do
    local value = operands[i]
    local is_plain = type(value) == "string" or type(value) == "number"
    check.arguments("concat", check.that, is_plain or is_complex(value), "each operand", "a string or a number", value)
    operands[i] = is_plain and value or tostring(value)
  end
  return operands[1] .. operands[2]
end

return number_text
