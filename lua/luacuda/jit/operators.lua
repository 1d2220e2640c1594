--- Lua's operators as C. Each takes and gives values: a type, and the C expression for it.
local check = require("luacuda.check")
local types = require("luacuda.jit.types")

---@class luacuda.Value
---@field type luacuda.Type
---@field text string?

local operators = {}

---@param of luacuda.Type
---@param format string
---@param ... any
---@return luacuda.Value
function operators.value(of, format, ...)
  return { type = of, text = "(" .. format:format(...) .. ")" }
end

local value = operators.value

---@param constant any
---@return luacuda.Value
function operators.constant(constant)
  if type(constant) == "boolean" then
    return value(types.bool, "%s", constant)
  elseif type(constant) ~= "number" then
    return { type = constant == nil and types["nil"] or types.make({ kind = "static", value = constant }) }
  end
  local of = types.make({ kind = types.of_scalar(constant).kind, value = constant })
  -- By its bits, which no locale and no rounding can change.
  local bits = string.unpack("j", string.pack(of.kind == "int" and "j" or "n", constant))
  return value(of, of.kind == "int" and "(int64_t)0x%xULL" or "lc_real(0x%xULL)", bits)
end

---@param given luacuda.Value?
---@return luacuda.Value
function operators.number(given)
  if not (given and types.is_number(given.type)) then
    check.fail("want a number, got %s", given and types.describe(given.type) or "nothing")
  end
  return given --[[@as luacuda.Value]]
end

--- The widest of the operands' types and `least`, and then each operand's text in that type.
---@param least luacuda.Type
---@param ... luacuda.Value
---@return luacuda.Type
---@return string ...
function operators.widen(least, ...)
  local operands, texts = { ... }, {}
  for i = 1, math.max(select("#", ...), 1) do
    least = types.join(least, types.plain(operators.number(operands[i]).type))
  end
  for i, operand in ipairs(operands) do
    texts[i] = ("(%s)%s"):format(types.in_c(least), operand.text)
  end
  return least, table.unpack(texts)
end

--- A float is accepted, when it runs, if it has an integer's value.
---@param given luacuda.Value?
---@param site string
---@return string
function operators.integer(given, site)
  given = operators.number(given)
  return given.type.kind == "int" and given.text or ("lc_whole(c, %s, %s)"):format(given.text, site)
end

--- The name of a function of the C library, or of runtime.lua, for a float type.
---@param name string
---@param of luacuda.Type
---@return string
function operators.for_float(name, of)
  return of.kind == "f32" and name .. "f" or name
end

local WRAPPING = { ADD = "+", SUB = "-", MUL = "*" }
local BITWISE = { BAND = "%s & %s", BOR = "%s | %s", BXOR = "%s ^ %s", SHL = "lc_shift(%s, %s)",
  SHR = "lc_shift(%s, (int64_t)(0 - (uint64_t)%s))" }

---@param op string an opcode
---@param left luacuda.Value
---@param right luacuda.Value
---@param site string
---@return luacuda.Value
function operators.binary(op, left, right, site)
  if BITWISE[op] then
    return value(types.int, BITWISE[op], operators.integer(left, site), operators.integer(right, site))
  end
  local of, a, b = operators.widen((op == "DIV" or op == "POW") and types.weak or types.int, left, right)
  if of == types.int then
    return WRAPPING[op] and value(of, "(int64_t)((uint64_t)%s %s (uint64_t)%s)", a, WRAPPING[op], b)
      or value(of, "lc_%s(c, %s, %s, %s)", op == "MOD" and "modulo" or "divide", a, b, site)
  elseif op == "IDIV" then
    return value(of, "%s(%s / %s)", operators.for_float("floor", of), a, b)
  elseif op == "MOD" or op == "POW" then
    return value(of, "%s(%s, %s)", operators.for_float(op == "MOD" and "lc_fmod" or "lc_pow", of), a, b)
  end
  return value(of, "%s %s %s", a, WRAPPING[op] or "/", b)
end

---@param given luacuda.Value
---@return string|boolean truth a boolean if it is known while compiling
function operators.truth(given)
  if given.type.unset or given.type.kind == "mixed" then
    check.fail("a value that may be nil or of several kinds cannot be tested; keep a boolean beside it")
  end
  return given.type.kind == "bool" and given.text or given.type.kind ~= "nil"
end

---@param op string an opcode
---@param operand luacuda.Value
---@param site string
---@return luacuda.Value
function operators.unary(op, operand, site)
  if op == "NOT" then
    return value(types.bool, "!%s", operators.truth(operand))
  elseif op == "BNOT" then
    return value(types.int, "~%s", operators.integer(operand, site))
  elseif op == "LEN" and (operand.type.ndim or 0) > 0 then
    return operand.type.kind == "shape" and operators.constant(operand.type.ndim)
      or value(types.int, "%s.n[0]", operand.text)
  elseif op == "LEN" then
    check.fail("# takes an array with a dimension, got %s", types.describe(operand.type))
  end
  local of, text = operators.widen(types.int, operand)
  return value(of, of == types.int and "(int64_t)(0 - (uint64_t)%s)" or "-%s", text)
end

--- As in Lua, an integer and a float compare exactly.
---@param symbol "=="|"<"|"<="
---@param left luacuda.Value
---@param right luacuda.Value
---@return string|boolean
function operators.compare(symbol, left, right)
  local a, b = left.type, right.type
  if symbol == "==" and not (types.is_number(a) and types.is_number(b)) then
    operators.truth(left)
    operators.truth(right)
    if a.kind == b.kind and a.ndim then
      check.fail("arrays cannot be compared; compare their elements")
    end
    return a.kind == "bool" and b.kind == "bool" and ("%s == %s"):format(left.text, right.text) or a == b
  end
  local of, x, y = operators.widen(types.int, left, right)
  local whole = of ~= types.int and (a.kind == "int" and a or b.kind == "int" and b)
  if whole and not (whole.value and whole.value > -(1 << 24) and whole.value < 1 << 24) then
    return whole == a and ("lc_order(%s, %s) %s 0"):format(left.text, right.text, symbol)
      or ("0 %s lc_order(%s, %s)"):format(symbol, right.text, left.text)
  end
  return ("%s %s %s"):format(x, symbol, y)
end

return operators
