--- The types of a kernel's Lua values, and how two of them join. Equal types are the same table.
local types = {}

--- A Lua float is weak: it takes its partner's width.
---@alias luacuda.Width "weak"|"f32"|"f64"

--- An "either" is an integer on some paths and a float on others. A "list" is a table that the kernel made, a "static"
--- any other value that exists only while compiling, and "various" what nothing can use.
---@class luacuda.Type
---@field kind "int"|"float"|"either"|"complex"|"bool"|"nil"|"array"|"shape"|"list"|"static"|"various"
---@field width luacuda.Width?
---@field value any a static's
---@field dtype string?
---@field ndim integer?
---@field is_huge boolean? an array whose offsets may not fit 32 bits
---@field unset boolean? it may be nil

local RANKS = { weak = 1, f32 = 2, f64 = 3 }
local NUMBERS = { int = true, float = true, either = true, complex = true }
local known = setmetatable({}, { __mode = "v" })

---@param fields luacuda.Type
---@return luacuda.Type
function types.make(fields)
  local identity = type(fields.value) == "string" and "=" .. fields.value or ("%p"):format(fields.value)
  local key = ("%s %s %s %s %s %s %s"):format(fields.kind, fields.width, fields.dtype, fields.ndim, fields.is_huge,
    fields.unset, identity)
  local found = known[key] or fields
  known[key] = found
  return found
end

for _, kind in ipairs({ "int", "bool", "nil", "list", "various" }) do
  types[kind] = types.make({ kind = kind })
end

--- types.float[width] and the like.
for _, kind in ipairs({ "float", "either", "complex" }) do
  types[kind] = {}
  for width in pairs(RANKS) do
    types[kind][width] = types.make({ kind = kind, width = width })
  end
end

--- Complex ones too.
---@param of luacuda.Type
---@return boolean
function types.is_number(of)
  return NUMBERS[of.kind] ~= nil
end

---@param a luacuda.Width?
---@param b luacuda.Width?
---@return luacuda.Width?
function types.wider(a, b)
  return (RANKS[a] or 0) >= (RANKS[b] or 0) and a or b
end

---@param width luacuda.Width?
---@return luacuda.IrType
function types.in_ir(width)
  return width == "f32" and "f32" or "f64"
end

--- The types of a value's nodes; values.lua says what they are.
---@param of luacuda.Type
---@return luacuda.IrType[]
function types.of_nodes(of)
  local float = types.in_ir(of.width)
  local by_kind = { int = { "i64" }, bool = { "bool" }, float = { float }, complex = { float, float },
    either = { float, "bool", "i64" }, array = { "ptr", "i64" } }
  local nodes = by_kind[of.kind] or {}
  for _ = 1, (of.ndim or 0) * (of.kind == "array" and 2 or 1) do
    nodes[#nodes + 1] = "i64"
  end
  return nodes
end

---@param a luacuda.Type
---@param b luacuda.Type
---@return luacuda.Type
function types.join(a, b)
  if a == b then
    return a == types.list and types.various or a -- only values that differ are joined, and a list has no nodes
  end
  local unset = a.unset or b.unset or a.kind == "nil" or b.kind == "nil" or nil
  a, b = a.kind == "nil" and b or a, b.kind == "nil" and a or b
  if types.is_number(a) and types.is_number(b) then
    local is_complex = a.kind == "complex" or b.kind == "complex"
    local kind = is_complex and "complex" or a.kind == b.kind and a.kind or "either"
    return types.make({ kind = kind, width = types.wider(a.width, b.width), unset = unset })
  elseif a.kind == "bool" and b.kind == "bool" then
    return types.bool -- an unset one reads as false, as nil does
  elseif a.kind == "array" and b.kind == "array" and a.dtype == b.dtype and a.ndim == b.ndim and not unset then
    return a.is_huge and a or b
  end
  return types.various
end

local DESCRIPTIONS = {
  bool = "a boolean",
  array = "an array",
  shape = "a shape",
  complex = "a complex number",
  list = "a table (a kernel cannot make a table, but for a shape; use locals, or cu.private)",
  various = "a value that is of different kinds on different paths (give each kind its own local)",
  ["nil"] = "nil",
}

---@param of luacuda.Type
---@return string
function types.describe(of)
  return DESCRIPTIONS[of.kind] or of.kind == "static" and "a " .. type(of.value) or "a number"
end

return types
